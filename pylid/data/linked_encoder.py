"""Whisper in the models of pylid 0.1, which name a checkpoint and do not hold it. They run it in float32."""

import functools
import os
import threading
from dataclasses import dataclass
from pathlib import Path

from pylid.data.checkpoint import WEIGHTS, address, download, in_hub_cache, open_tensors, sha256_of
from pylid.errors import PylidError
from pylid.frontend.encoder import EncoderFeatures
from pylid.frontend.whisper_encoder import WhisperEncoder
from pylid.nets.linear import Linear32
from pylid.nets.whisper import Whisper
from pylid.nets.whisper_padding import with_silence
from pylid.nets.whisper_weights import build_whisper
from pylid.progress import log

FOLDER_VARIABLE = "PYLID_PRETRAINED"  # names one more folder in which a model looks for its weights
WIDEST_CHECKED = 768  # whisper-small
_loading = threading.Lock()


@dataclass(frozen=True)
class Checkpoint:
    name: str  # on the hub, or the absolute path of a folder
    sha256: str  # of its weights file
    revision: str = "main"  # on the hub


@dataclass(frozen=True)
class Encoder:
    """The weights are read when they are first needed."""

    checkpoint: Checkpoint
    layers: tuple[int, ...]  # from 1
    widths: tuple[int, ...]  # of the parts of a row
    wide: bool = False  # whether it takes 16 kHz, and not the telephone band

    @property
    def dimension(self) -> int:
        return sum(self.widths)

    def load(self) -> EncoderFeatures:
        with _loading:  # one copy, however many models and threads ask for it
            whisper = _load(self.checkpoint)
        try:
            encoder = WhisperEncoder(whisper, self.checkpoint.sha256, self.layers, self.wide)
            if encoder.widths == self.widths:
                return EncoderFeatures(encoder, pooled=True)
        except ValueError:
            pass
        raise PylidError(f"{self.checkpoint.name}: does not fit the model; copy the model again")


@functools.lru_cache(maxsize=2)
def _load(checkpoint: Checkpoint) -> Whisper:
    tensors, architecture = open_tensors([_locate(checkpoint)])
    if architecture.width > WIDEST_CHECKED:
        log(
            f"warning: the model runs {checkpoint.name} with a stand-in for the padding that was never checked for it, "
            "and that misleads large-v3-turbo; train the model again"
        )
    return with_silence(build_whisper(tensors, architecture, Linear32))


def _locate(checkpoint: Checkpoint) -> Path:
    """A file with the checkpoint's hash. It is downloaded only if no usual place has any file."""
    name, revision = checkpoint.name, checkpoint.revision
    on_hub = not Path(name).is_absolute()
    places = [Path(in_hub_cache(name, revision) if on_hub else name, WEIGHTS)]
    if folder := os.environ.get(FOLDER_VARIABLE):
        places.append(Path(folder, WEIGHTS))
    source = f"fetch {address(name, revision)}" if on_hub else f"copy the {WEIGHTS} that training read"
    remedy = f"{source} (SHA-256 {checkpoint.sha256}) into a folder, and set {FOLDER_VARIABLE} to that folder"
    found = [path for path in places if path.is_file()]
    if on_hub and not found:
        found = [download(name, WEIGHTS, revision, remedy)]
    if not found:
        raise PylidError(f"{places[-1]}: is missing; {remedy}")
    for path in found:
        if sha256_of([path]) == checkpoint.sha256:
            return path
    raise PylidError(f"{found[-1]}: is not the file that the model was trained with; {remedy}")
