"""A trainable spoken language identifier: `pylid.load("exp/final.lid").identify("call.wav")`."""

import importlib
import os

from pylid.errors import PylidError

TYPE_CHECKING = False  # importing `typing` would slow the start of every program
if TYPE_CHECKING:
    from pylid.identifier.identification import Identification
    from pylid.identifier.model import Model
    from pylid.identifier.stream import Stream
    from pylid.identifier.timeline import Span

__all__ = ["Identification", "Model", "PylidError", "Span", "Stream", "load"]
__version__ = "0.5.0"
_HOMES = {"Identification": "identification", "Model": "model", "Span": "timeline", "Stream": "stream"}


def load(path: str | os.PathLike[str]) -> "Model":
    """Open a model that the recipe exported, or a Whisper checkpoint by its name or folder.

    Raises PylidError if it is neither.
    """
    from pylid.data import store
    from pylid.identifier.model import Model

    if not isinstance(path, str | os.PathLike):
        raise PylidError(f"the model is {path!r:.60}; give the path of its file")
    if not os.path.isfile(path) or os.fspath(path).endswith((".safetensors", ".json")):  # noqa: PTH113
        from pylid.data.checkpoint import is_checkpoint
        from pylid.data.untrained import untrained_model

        if is_checkpoint(path):
            return untrained_model(os.fspath(path))
    return store.load(path, Model)


def __getattr__(name: str) -> type:
    if name not in _HOMES:
        raise AttributeError(f"module 'pylid' has no attribute {name!r}")
    return getattr(importlib.import_module("pylid.identifier." + _HOMES[name]), name)
