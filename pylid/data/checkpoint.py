"""A Whisper checkpoint in transformers' layout, in a folder or from Hugging Face: one safetensors file, or shards.

Weights that are already in the hub's cache are found without its client, which is slow to import.
"""

import hashlib
import importlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pylid.arrays import is_finite
from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.nets.whisper_shapes import Architecture, architecture_of
from pylid.nets.whisper_weights import Tensors

WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
FLOAT_TYPES = "F16", "BF16", "F32", "F64"
# A mistyped path must not be sent to the hub, so only what is plainly a Whisper's name is.
HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]*whisper[\w.-]*(?<!\.lid)(?<!\.mdl)", re.IGNORECASE)


def is_checkpoint(name: PathLike) -> bool:
    path = Path(name)
    if path.is_dir():
        if not ((path / WEIGHTS).exists() or (path / SHARD_INDEX).exists()):
            raise PylidError(
                f"{path}: is a folder with no {WEIGHTS}; give a model's file, such as exp/final.lid"
            )
        return True
    is_local = path.exists() or (path.parent.is_dir() and path.parent.name != "openai")
    return path.name in (WEIGHTS, SHARD_INDEX) or bool(not is_local and HUB_NAME.fullmatch(os.fspath(name)))


def find_weights(name: str) -> list[Path]:
    """The files of what a user named: a folder, a file in it, or a model on the hub, which is fetched."""
    place = Path(os.path.expanduser(name))  # noqa: PTH111  (never raises)
    folder = place.parent if place.name in (WEIGHTS, SHARD_INDEX) else place
    if files := _weights_in(folder):
        return files
    if place.exists() or place.is_absolute() or name.startswith(".") or name.count("/") != 1:
        raise PylidError(
            f"{name}: is no folder with a {WEIGHTS}; give one, or a name such as openai/whisper-base"
        )
    files = _weights_in(in_hub_cache(name, "main"))
    if files and all(path.is_file() for path in files):
        return files
    remedy = f"check the name, or fetch {address(name, 'main')} into a folder and give that folder"
    try:
        return [download(name, WEIGHTS, "main", remedy)]
    except PylidError as first_error:
        try:
            index = download(name, SHARD_INDEX, "main", remedy)
        except PylidError:
            raise first_error from None
    return [download(name, shard.name, index.parent.name, remedy) for shard in _shards(index)]


def _weights_in(folder: Path) -> list[Path]:
    if (folder / WEIGHTS).is_file():
        return [folder / WEIGHTS]
    return _shards(folder / SHARD_INDEX) if (folder / SHARD_INDEX).is_file() else []


def _shards(index: Path) -> list[Path]:
    try:
        return sorted(
            {index.with_name(name) for name in json.loads(index.read_bytes())["weight_map"].values()}
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise PylidError(
            f"{index}: does not list shards in its own folder; copy the checkpoint again"
        ) from None


def open_tensors(files: Sequence[Path]) -> tuple[Tensors, Architecture]:
    """A reader of the tensors, after their shapes and types are checked."""
    safetensors, places, shapes = _extra("safetensors"), {}, {}
    path = files[0]
    try:
        for path in files:
            if not path.is_file():
                raise PylidError(f"{path}: is missing; copy every shard of the checkpoint")
            with safetensors.safe_open(path, "numpy") as file:
                for key in file.keys():  # noqa: SIM118
                    name, header = key.removeprefix("model."), file.get_slice(key)
                    if name.endswith((".weight", ".bias")) and header.get_dtype() not in FLOAT_TYPES:
                        raise ValueError(f"{name} holds {header.get_dtype()}")
                    if header.get_dtype() == "BF16":
                        _extra("ml_dtypes")  # gives NumPy that type
                    places[name], shapes[name] = (path, key), header.get_shape()
        architecture = architecture_of(shapes)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise PylidError(
            f"{path}: is no multilingual Whisper in floating point ({error}); give one such as openai/whisper-base"
        ) from None

    def read(name: str) -> np.ndarray:
        path, key = places[name]
        # Opened anew each time, or the mapped file would stay in memory beside its packed copy.
        with safetensors.safe_open(path, "numpy") as file:
            tensor = file.get_tensor(key).astype(np.float32, copy=False)
        if not is_finite(tensor):
            raise PylidError(f"{path}: {name} holds NaN, infinite or absurdly large values; copy it again")
        return tensor

    return read, architecture


def sha256_of(files: Sequence[Path]) -> str:
    """Of their bytes, end to end."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def in_hub_cache(name: str, revision: str) -> Path:
    """The model's folder in the hub's documented cache layout."""
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    cache = os.path.expanduser(os.environ.get("HF_HUB_CACHE") or Path(home, "hub"))  # noqa: PTH111  (never raises)
    repository = Path(cache, "models--" + name.replace("/", "--"))
    branch = repository / "refs" / revision
    return repository / "snapshots" / (branch.read_text().strip() if branch.is_file() else revision)


def download(name: str, file: str, revision: str, remedy: str) -> Path:
    hub = _extra("huggingface_hub")
    try:
        return Path(hub.hf_hub_download(name, file, revision=revision))
    except Exception as error:  # the client passes on the errors of whichever HTTP library it uses
        raise PylidError(f"{name}: could not be downloaded ({type(error).__name__}); {remedy}") from None


def address(name: str, revision: str) -> str:
    return f"https://huggingface.co/{name}/resolve/{revision}/{WEIGHTS}"


def _extra(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        raise PylidError(
            f"reading a checkpoint needs {module}; run `pip install safetensors huggingface_hub ml_dtypes`"
        ) from None
