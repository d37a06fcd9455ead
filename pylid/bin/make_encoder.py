"""Write the front end of the pretrained system, first fetching its Whisper checkpoint if need be.

CHECKPOINT is a model on Hugging Face, or a folder with its model.safetensors.

Example:
  pylid make-encoder --bandwidth=telephone openai/whisper-base exp/encoder/final.mdl
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.checkpoint import find_checkpoint, make_encoder
from pylid.options import Parser
from pylid.progress import log


def layers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.replace(",", " ").split()))


def add_arguments(parser: Parser) -> None:
    parser.option("--bandwidth", "telephone", "8 or 16 kHz", choices=("telephone", "wide"))
    parser.option("--layers", "", "to read, such as 3,4; by default at 1/2 and 2/3 of the depth", type=layers)
    for name in ("checkpoint", "extractor"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    encoder = make_encoder(find_checkpoint(args.checkpoint), args.layers, args.bandwidth == "wide")
    store.save(args.extractor, encoder)
    read = ", ".join(map(str, encoder.layers))
    log(f"{encoder.checkpoint.name}, layers {read}, {args.bandwidth} band: {sum(encoder.widths)} values")
