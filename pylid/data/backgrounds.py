"""The backgrounds that ship in the package, each for the features of one encoder."""

import hashlib
import os
from pathlib import Path

from pylid.data import store
from pylid.data.builtin import BACKGROUNDS
from pylid.frontend.encoder import EncoderFeatures
from pylid.frontend.frontend import DeferredExtractor, Extractor
from pylid.identifier.parts import with_weights
from pylid.systems.background import Background
from pylid.systems.sketch import View

FOLDER_VARIABLE = "PYLID_BACKGROUNDS"  # names a folder with the user's own


def background_name(identity: tuple[str | int, ...]) -> str:
    """One serves both bandwidths, which are the identity's only flag."""
    features = [part for part in identity if not isinstance(part, bool)]
    return f"{hashlib.sha256(repr(features).encode()).hexdigest()[:12]}.mdl"


def view_of(features: str, extractor: Extractor | DeferredExtractor) -> View | None:
    """None unless it gives pooled rows."""
    extractor = with_weights(extractor)
    if not (isinstance(extractor, EncoderFeatures) and extractor.pooled):
        return None
    return View(features, extractor.encoder.widths, background_for(extractor.encoder.identity))


def background_for(identity: tuple[str | int, ...]) -> Background | None:
    folders = filter(None, [os.environ.get(FOLDER_VARIABLE), BACKGROUNDS])
    files = (Path(folder, background_name(identity)) for folder in folders)
    return next((store.load(file, Background) for file in files if file.exists()), None)
