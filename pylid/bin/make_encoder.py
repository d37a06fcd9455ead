"""Write the front end of the pretrained system: a Whisper checkpoint in 8 bits, which is fetched if need be.

CHECKPOINT is a model on Hugging Face, or a folder with its safetensors files.

Example:
  pylid make-encoder --bandwidth=telephone openai/whisper-base exp/encoder/final.mdl
"""

from argparse import Namespace
from pathlib import Path

from pylid.data import store
from pylid.data.builtin import PROBES
from pylid.data.checkpoint import find_weights, open_tensors, sha256_of
from pylid.errors import PylidError
from pylid.frontend.encoder import EncoderFeatures
from pylid.frontend.speech import SPEECH_RMS
from pylid.frontend.whisper_encoder import WhisperEncoder, default_layers
from pylid.io.audio import Source, read_audio
from pylid.nets.linear import Linear8
from pylid.nets.whisper_padding import fastest_faithful
from pylid.nets.whisper_weights import build_whisper
from pylid.options import Parser
from pylid.progress import log
from pylid.rates import WIDE_RATE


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


def make_encoder(
    checkpoint: str, layers: tuple[int, ...] = (), wide: bool = False, decoder: bool = True
) -> WhisperEncoder:
    files = find_weights(checkpoint)
    tensors, architecture = open_tensors(files)
    depth = architecture.encoder_layers
    layers = tuple(sorted(set(layers))) or default_layers(depth)
    if not 1 <= layers[0] <= layers[-1] <= depth:
        raise PylidError(f"{checkpoint}: has {depth} encoder layers; choose among 1 to {depth}")
    probes = [read_audio(Source(str(path)), WIDE_RATE) for path in sorted(PROBES.glob("*.ogg"))]
    probes = [probe * (SPEECH_RMS / probe.std()) for probe in probes]
    whisper = fastest_faithful(build_whisper(tensors, architecture, Linear8), probes)
    if not decoder:
        whisper = whisper.up_to(layers[-1])
    return WhisperEncoder(whisper, sha256_of(files), layers, wide, Path(checkpoint).name)


def run(args: Namespace) -> None:
    encoder = make_encoder(args.checkpoint, args.layers, args.bandwidth == "wide", args.decoder)
    store.save(args.extractor, EncoderFeatures(encoder, pooled=True))
    read = ", ".join(map(str, encoder.layers))
    log(f"{args.checkpoint}, layers {read}, {args.bandwidth} band: {sum(encoder.widths)} values")
    if not encoder.whisper.silence:
        log(
            f"it is slower than most: 1 in {encoder.whisper.padding_step} of its padding's tokens runs with each clip"
        )
