"""Write the front end of the pretrained system: a Whisper checkpoint in 8 bits, which is fetched if need be.

CHECKPOINT is a model on Hugging Face, or a folder with its safetensors files.

Example:
  pylid make-encoder --bandwidth=telephone openai/whisper-base exp/encoder/final.mdl
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.packing import make_encoder
from pylid.frontend.encoder import EncoderFeatures
from pylid.options import Parser
from pylid.progress import log


def layers(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.replace(",", " ").split()))


def add_arguments(parser: Parser) -> None:
    parser.option("--bandwidth", "telephone", "8 or 16 kHz", choices=("telephone", "wide"))
    parser.option("--layers", "", "to read, such as 3,4; by default at 1/2 and 2/3 of the depth", type=layers)
    parser.option(
        "--decoder", True, "read the decoder too; without it, nothing runs after the last of --layers"
    )
    for name in ("checkpoint", "extractor"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    encoder = make_encoder(args.checkpoint, args.layers, args.bandwidth == "wide", args.decoder)
    store.save(args.extractor, EncoderFeatures(encoder, pooled=True))
    read = ", ".join(map(str, encoder.layers))
    log(f"{args.checkpoint}, layers {read}, {args.bandwidth} band: {sum(encoder.widths)} values")
    if not encoder.whisper.silence:
        log(
            f"it is slower than most: 1 in {encoder.whisper.padding_step} of its padding's tokens runs with each clip"
        )
