"""Whisper's weights: a model.safetensors in transformers' layout, in a folder or from Hugging Face.

Weights that are already in the hub's cache are found without its client, which is slow to import.
"""

import functools
import hashlib
import importlib
import os
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pylid.arrays import is_finite
from pylid.errors import PylidError
from pylid.frontend.encoder import EncoderFeatures
from pylid.frontend.whisper_encoder import WhisperEncoder, default_layers
from pylid.nets.whisper import Whisper
from pylid.nets.whisper_shapes import architecture_of

WEIGHTS = "model.safetensors"
FOLDER_VARIABLE = "PYLID_PRETRAINED"  # names one more folder in which a trained model looks for its weights
_loading = threading.Lock()


@dataclass(frozen=True)
class Checkpoint:
    name: str  # on the hub, or the absolute path of a folder
    sha256: str  # of its weights file
    revision: str = "main"  # on the hub


@dataclass(frozen=True)
class Encoder:
    """How a model uses Whisper. The weights stay in their own file, and are read when they are first needed."""

    checkpoint: Checkpoint
    layers: tuple[int, ...]  # from 1
    widths: tuple[int, ...]  # of the parts of a row
    wide: bool = False  # whether it takes 16 kHz, and not the telephone band

    @property
    def dimension(self) -> int:
        return sum(self.widths)

    def load(self) -> EncoderFeatures:
        if make_encoder(self.checkpoint, self.layers, self.wide) != self:
            raise PylidError(f"{self.checkpoint.name}: does not fit the model; copy the model again")
        encoder = WhisperEncoder(
            load_whisper(self.checkpoint), self.checkpoint.sha256, self.layers, self.wide
        )
        return EncoderFeatures(encoder, pooled=True)


def make_encoder(checkpoint: Checkpoint, layers: tuple[int, ...] = (), wide: bool = False) -> Encoder:
    whisper = load_whisper(checkpoint)
    depth = whisper.architecture.encoder_layers
    layers = tuple(sorted(set(layers))) or default_layers(depth)
    if not 1 <= layers[0] <= layers[-1] <= depth:
        raise PylidError(f"{checkpoint.name}: has {depth} encoder layers; choose among 1 to {depth}")
    return Encoder(checkpoint, layers, WhisperEncoder(whisper, checkpoint.sha256, layers, wide).widths, wide)


def find_checkpoint(name: str) -> Checkpoint:
    """Pin down what a user named: a folder, its weights file or a model on the hub, which is fetched."""
    place = Path(name).expanduser()
    folder = place.parent if place.name == WEIGHTS else place
    if (folder / WEIGHTS).is_file():
        return Checkpoint(str(folder.resolve()), _sha256(folder / WEIGHTS))
    if place.exists() or place.is_absolute() or name.startswith(".") or name.count("/") != 1:
        raise PylidError(
            f"{name}: is no folder with a {WEIGHTS}; give one, or a name such as openai/whisper-base"
        )
    remedy = f"check the name, or fetch {_address(name, 'main')} into a folder and give that folder"
    path = _in_hub_cache(name, "main")
    if not path.is_file():
        path = _download(name, "main", remedy)
    return Checkpoint(name, _sha256(path), path.parent.name)


def load_whisper(checkpoint: Checkpoint) -> Whisper:
    """One copy, however many models and threads ask for it."""
    with _loading:
        return _load(checkpoint)


@functools.lru_cache(maxsize=2)
def _load(checkpoint: Checkpoint) -> Whisper:
    path = locate(checkpoint)
    safetensors = _extra("safetensors")

    def read(name: str) -> np.ndarray:
        # Opened anew each time, or the mapped file would stay in memory beside its packed copy.
        with safetensors.safe_open(path, "numpy") as file:
            tensor = file.get_tensor(f"model.{name}")
        if tensor.dtype.kind != "f":
            raise ValueError(f"{name} holds {tensor.dtype}")
        tensor = tensor.astype(np.float32, copy=False)
        if not is_finite(tensor):
            raise PylidError(f"{path}: {name} holds NaN, infinite or absurdly large values; copy it again")
        return tensor

    try:
        with safetensors.safe_open(path, "numpy") as file:
            shapes = {name.removeprefix("model."): file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118
        return Whisper(read, architecture_of(shapes))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise PylidError(
            f"{path}: is no multilingual Whisper in float32 or float16 ({error}); "
            "give one such as openai/whisper-base"
        ) from None


def locate(checkpoint: Checkpoint) -> Path:
    """A file with the checkpoint's hash. It is downloaded only if no usual place has any file."""
    name, revision = checkpoint.name, checkpoint.revision
    on_hub = not Path(name).is_absolute()
    places = [_in_hub_cache(name, revision) if on_hub else Path(name, WEIGHTS)]
    if folder := os.environ.get(FOLDER_VARIABLE):
        places.append(Path(folder, WEIGHTS))
    source = f"fetch {_address(name, revision)}" if on_hub else f"copy the {WEIGHTS} that training read"
    remedy = f"{source} (SHA-256 {checkpoint.sha256}) into a folder, and set {FOLDER_VARIABLE} to that folder"
    found = [path for path in places if path.is_file()]
    if on_hub and not found:
        found = [_download(name, revision, remedy)]
    if not found:
        raise PylidError(f"{places[-1]}: is missing; {remedy}")
    for path in found:
        if _sha256(path) == checkpoint.sha256:
            return path
    raise PylidError(f"{found[-1]}: is not the file that the model was trained with; {remedy}")


def _in_hub_cache(name: str, revision: str) -> Path:
    """The file's place in the hub's documented cache layout."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = os.path.expanduser(os.environ.get("HF_HUB_CACHE") or Path(home, "hub"))  # noqa: PTH111  (never raises)
    repository = Path(cache, "models--" + name.replace("/", "--"))
    branch = repository / "refs" / revision
    commit = branch.read_text().strip() if branch.is_file() else revision
    return repository / "snapshots" / commit / WEIGHTS


def _download(name: str, revision: str, remedy: str) -> Path:
    hub = _extra("huggingface_hub")
    try:
        return Path(hub.hf_hub_download(name, WEIGHTS, revision=revision))
    except Exception as error:  # the client passes on the errors of whichever HTTP library it uses
        raise PylidError(f"{name}: could not be downloaded ({type(error).__name__}); {remedy}") from None


def _address(name: str, revision: str) -> str:
    return f"https://huggingface.co/{name}/resolve/{revision}/{WEIGHTS}"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _extra(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise PylidError(
            f"the pretrained system needs {module}; run `pip install safetensors huggingface_hub`"
        ) from None
