"""Models and statistics on disk: a zip of one JSON tree and its arrays. No pickle.

The tree names each dataclass and its fields, so those names are the format. A new field needs a default
that keeps older files' meaning; any other change needs a higher FORMAT_VERSION and a migration.

Loading refuses numbers that are not finite, in any type. Each type checks its shapes in `__post_init__`.
"""

import dataclasses
import functools
import hashlib
import importlib
import json
import math
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, TypeVar, cast

import numpy as np

from pylid import __version__
from pylid.data.array_zip import ArrayZip, write_zip
from pylid.errors import PylidError
from pylid.files import PathLike, atomic_write

Stored = TypeVar("Stored")
Arrays = dict[tuple[Any, ...], tuple[str, np.ndarray]]
FORMAT_VERSION = 1
INDEX = "index.json"
# All that a file may hold, and the module of each.
TYPES = {
    "Background": "systems.background",
    "BottleneckEncoder": "frontend.bottleneck",
    "Calibration": "backend.calibration",
    "Cascade": "backend.cascade",
    "Cepstral": "frontend.cepstral",
    "Checkpoint": "data.linked_encoder",
    "CheckpointSystem": "systems.checkpoint",
    "ConvBlock": "nets.convnet",
    "ConvNet": "nets.convnet",
    "Counts": "hmm.ngrams",
    "Decoder": "nets.whisper",
    "DecoderLayer": "nets.whisper",
    "DiscriminativeStats": "systems.gmm",
    "Encoder": "data.linked_encoder",
    "EncoderFeatures": "frontend.encoder",
    "EncoderLayer": "nets.whisper",
    "EnergyEndpointer": "frontend.endpoint",
    "ErgodicSystem": "systems.ergodic",
    "Examples": "systems.examples",
    "FeedForward": "nets.whisper",
    "FoldedStats": "systems.pretrained_training",
    "Folds": "systems.folds",
    "Frontend": "frontend.frontend",
    "FullStats": "gmm.hlda",
    "GmmStats": "systems.gmm",
    "GmmSystem": "systems.gmm",
    "Gmms": "gmm.model",
    "Linear8": "nets.linear",
    "LinearClassifier": "backend.linear",
    "Microphone": "corpora.microphones",
    "Microphones": "corpora.microphones",
    "MmiStats": "gmm.mmi",
    "Model": "identifier.model",
    "Network": "backend.network",
    "Ngrams": "hmm.ngrams",
    "PathStats": "hmm.training",
    "PhoneEndpointer": "frontend.phone_endpoint",
    "PhoneStats": "systems.ppr",
    "PprSystem": "systems.ppr",
    "PprlmSystem": "systems.pprlm",
    "PretrainedStats": "systems.pretrained_training",
    "PretrainedSystem": "systems.pretrained",
    "QuadraticStats": "systems.quadratic",
    "QuadraticSystem": "systems.quadratic",
    "Recogniser": "hmm.recogniser",
    "Remainder": "systems.checkpoint",
    "Ridge": "backend.ridge",
    "Silence": "nets.whisper",
    "SpeechDetector": "frontend.detector",
    "Spread": "backend.whitening",
    "Stats": "gmm.model",
    "TokenStats": "systems.pprlm",
    "Tokeniser": "systems.pprlm",
    "TransitionCounts": "hmm.ergodic",
    "UnknownDetector": "backend.unknown",
    "Verifier": "systems.verifier",
    "Vtln": "frontend.vtln",
    "Whisper": "nets.whisper",
    "WhisperEncoder": "frontend.whisper_encoder",
    "Whitener": "backend.whitening",
}


class _NewerError(Exception):
    pass


def save(path: PathLike, value: Any) -> None:
    with atomic_write(path) as file:
        write(file, value)


def write(file: BinaryIO, value: Any) -> None:
    arrays: Arrays = {}
    index = {
        "format": "pylid",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "value": _encode(value, arrays),
    }
    write_zip(file, {INDEX: json.dumps(index)}, dict(arrays.values()))


def _encode(value: Any, arrays: Arrays) -> Any:
    if isinstance(value, np.ndarray):  # an array that several systems share is stored once
        array = np.asarray(value, order="C")
        identity = array.shape, array.dtype, hashlib.sha256(array.data).digest()
        return {"array": arrays.setdefault(identity, (f"{len(arrays)}.npy", array))[0]}
    if dataclasses.is_dataclass(value):
        name = type(value).__name__
        if name not in TYPES:
            raise TypeError(f"{name} is not among the stored types")
        fields = {
            field.name: _encode(getattr(value, field.name), arrays) for field in dataclasses.fields(value)
        }
        return {"type": name, "fields": fields}
    if isinstance(value, dict):
        return {"items": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def load(path: PathLike, kind: type[Stored], *other_kinds: type) -> Stored:
    """What `save` wrote, which must be of a kind that is named."""
    name = os.fspath(path)
    with open(name, "rb") as file:  # noqa: PTH123
        if file.read(2) != b"PK":
            raise PylidError(
                f"{name}: is not a pylid model or statistics file; give one that the recipe wrote"
            )
        try:
            archive = ArrayZip(file)
            index = json.loads(archive.member(INDEX).tobytes())
            if index["version"] > FORMAT_VERSION:
                raise _NewerError
            value = _decode(index["value"], functools.cache(archive.array))
        except _NewerError:
            raise PylidError(
                f"{name}: was written by a newer pylid than this one ({__version__}); upgrade pylid"
            ) from None
        except PylidError as error:
            raise PylidError(f"{name}: {error}") from None
        except Exception as error:  # zipfile, json and the dataclasses each have their own ways to object
            cause = " ".join(str(error).split())[:100]
            raise PylidError(
                f"{name}: is damaged or cut short ({cause}); copy it again, or train it again"
            ) from None
    if not isinstance(value, (kind, *other_kinds)):
        wanted = kind.__name__
        hint = ", such as exp/final.lid" if wanted == "Model" else ""
        raise PylidError(f"{name}: holds a {type(value).__name__}; give a {wanted}{hint}")
    return cast(Stored, value)


def load_with(path: PathLike, method: str, expected: str) -> Any:
    """A part of any type that has this method."""
    value = load(path, object)
    if not hasattr(value, method):
        raise PylidError(f"{path}: holds a {type(value).__name__}; give {expected}")
    return value


def load_extractor(path: PathLike) -> Any:
    """A front end from stage 2, without any weights that are kept outside it."""
    value = load(path, object)
    if not is_extractor(value):
        raise PylidError(f"{path}: holds a {type(value).__name__}; give a front end from stage 2")
    return value


def is_extractor(value: Any) -> bool:
    return hasattr(value, "extract") or hasattr(value, "load")


def load_sum(paths: Sequence[str], kind: type[Stored]) -> Stored:
    return add_files(paths, lambda path: load(path, kind))


def add_files(paths: Sequence[str], read: Callable[[str], Stored]) -> Stored:
    """The sum of the jobs' statistics, with one file in memory at a time."""
    total = read(paths[0])
    for path in paths[1:]:
        try:
            total = operator.add(total, read(path))
        except ValueError as error:
            remedy = "gather both with one model"
            raise PylidError(f"{path} cannot be added to {paths[0]}: {error}; {remedy}") from None
    return total


def _decode(tree: Any, read_array: Any) -> Any:
    if isinstance(tree, list):
        return tuple(_decode(item, read_array) for item in tree)
    if isinstance(tree, float) and not math.isfinite(tree):
        raise ValueError(f"it holds the number {tree}")
    if not isinstance(tree, dict):
        return tree
    if "array" in tree:
        return read_array(tree["array"])
    if "items" in tree:
        return {key: _decode(item, read_array) for key, item in tree["items"].items()}
    if tree["type"] not in TYPES:
        raise _NewerError
    kind = getattr(importlib.import_module("pylid." + TYPES[tree["type"]]), tree["type"])
    if tree["fields"].keys() - {field.name for field in dataclasses.fields(kind)}:
        raise _NewerError
    return kind(**{key: _decode(item, read_array) for key, item in tree["fields"].items()})
