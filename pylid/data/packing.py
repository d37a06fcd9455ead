"""From a checkpoint to Whisper in 8 bits, with the fastest stand-in for its padding that it bears."""

from pathlib import Path

from pylid.data.builtin import PROBES
from pylid.data.checkpoint import find_weights, open_tensors, sha256_of
from pylid.errors import PylidError
from pylid.frontend.speech import SPEECH_RMS
from pylid.frontend.whisper_encoder import WhisperEncoder, default_layers
from pylid.io.audio import Source, read_audio
from pylid.nets.linear import Linear8
from pylid.nets.whisper_padding import fastest_faithful
from pylid.nets.whisper_weights import build_whisper
from pylid.rates import WIDE_RATE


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
