"""A Whisper checkpoint as a model. Its 8-bit weights are made once, and kept in the user's cache."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from pylid import __version__
from pylid.backend.calibration import Calibration
from pylid.data import store
from pylid.data.backgrounds import background_for
from pylid.data.checkpoint import find_weights
from pylid.data.endpointers import built_in_endpointer
from pylid.data.packing import make_encoder
from pylid.errors import PylidError, describe
from pylid.frontend.encoder import EncoderFeatures
from pylid.frontend.frontend import Frontend
from pylid.frontend.whisper_encoder import WhisperEncoder
from pylid.identifier.model import Model
from pylid.progress import log
from pylid.systems.checkpoint import FEATURES, NAME, CheckpointSystem

UNKNOWN_BELOW = 0.5  # without a background


def untrained_model(checkpoint: str) -> Model:
    features = EncoderFeatures(_packed(checkpoint), pooled=True)
    background, logits = background_for(features.encoder.identity), features.encoder.widths[-1]
    system = CheckpointSystem.of(features.dimension, background.offsets if background else np.zeros(logits))
    calibration = background and background.calibration
    if not calibration:
        log(
            f"{checkpoint}: pylid has no tables for it, so its probabilities are Whisper's own and not calibrated"
        )
        calibration = Calibration((NAME,), np.array([[1.0, 0, 0]]), np.zeros(logits), 30.0, UNKNOWN_BELOW)
    frontend = Frontend(built_in_endpointer(), {FEATURES: features})
    return Model(system.languages, frontend, {NAME: system}, {}, {NAME: calibration}, NAME)


def _packed(checkpoint: str) -> WhisperEncoder:
    files = [path.resolve() for path in find_weights(checkpoint) if path.exists()]
    state = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    name = hashlib.sha256(repr([__version__, state]).encode()).hexdigest()[:16]
    home = Path(os.path.expanduser(os.environ.get("XDG_CACHE_HOME") or "~/.cache"), "pylid")  # noqa: PTH111  (never raises)
    kept = Path(os.environ.get("PYLID_CACHE") or home, f"whisper-{os.geteuid()}-{name}.mdl")
    with suppress(OSError, PylidError):
        if kept.stat().st_uid == os.geteuid():
            return store.load(kept, WhisperEncoder)
    encoder = make_encoder(checkpoint, wide=True)
    try:
        kept.parent.mkdir(0o755, parents=True, exist_ok=True)
        store.save(kept, encoder)
    except OSError as error:
        log(
            f"warning: {describe(error)}, so every start is slow; set PYLID_CACHE to a folder that you can write"
        )
    return encoder
