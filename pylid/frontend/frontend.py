"""A model's whole front end: an end-pointer, and an extractor for each name of features, such as `feats`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from pylid.errors import PylidError
from pylid.frontend.echo import without_echo
from pylid.frontend.encoder import EncoderFeatures, Encoding
from pylid.frontend.speech import Speech, select_speech

# Raise this when the same settings would give other features, and keep the old way for old models.
ALGORITHM_VERSION = 1


@runtime_checkable
class Endpointer(Protocol):
    def detect(self, samples: np.ndarray) -> np.ndarray:
        """A flag for each of Kaldi's frames of 8 kHz samples: whether it is speech."""


class Sound(NamedTuple):
    """A clip's samples, before end-pointing."""

    samples: np.ndarray  # at 8 kHz
    wide: np.ndarray | None = None  # at 16 kHz, if the model needs that
    other: np.ndarray | None = None  # at 8 kHz, if the clip is one side of a call and this is the other

    def voiced(self, endpointer: Endpointer) -> np.ndarray:
        voiced = endpointer.detect(self.samples)
        return voiced if self.other is None else without_echo(voiced, self.samples, self.other)

    def speech(self, endpointer: Endpointer) -> Speech:
        return select_speech(self.samples, self.voiced(endpointer), self.wide)


class Extractor(Protocol):
    @property
    def wide(self) -> bool:
        """Whether it needs the speech at 16 kHz too."""

    def extract(self, speech: Speech) -> np.ndarray:
        """A float32 matrix, with no rows for no speech."""


class DeferredExtractor(Protocol):
    """Stands in a model for an extractor whose weights are kept outside it. `pylid.data` supplies these."""

    @property
    def wide(self) -> bool: ...

    def load(self) -> Extractor: ...


class Features(Mapping[str, np.ndarray]):
    """One trial's matrices by name, each made when a system first asks for it."""

    def __init__(self, make: Callable[[str], np.ndarray]) -> None:
        self._make = make
        self._made: dict[str, np.ndarray] = {}

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._made)

    def __len__(self) -> int:
        return len(self._made)


@dataclass(frozen=True)
class Frontend:
    endpointer: Endpointer
    extractors: dict[str, Extractor | DeferredExtractor]
    algorithm: int = ALGORITHM_VERSION

    def __post_init__(self) -> None:
        if self.algorithm > ALGORITHM_VERSION:
            raise PylidError(f"its front end (version {self.algorithm}) is from a newer pylid; upgrade pylid")

    @property
    def wide(self) -> bool:
        return any(extractor.wide for extractor in self.extractors.values())

    def speech(self, samples: np.ndarray, wide: np.ndarray | None = None) -> Speech:
        return Sound(samples, wide).speech(self.endpointer)


def extract_features(extractor_of: Callable[[str], Extractor], speech: Speech) -> Features:
    """Extractors that share an encoder share its forward pass."""
    encodings: dict[tuple[str | int, ...], Encoding] = {}

    def make(name: str) -> np.ndarray:
        extractor = extractor_of(name)
        if not isinstance(extractor, EncoderFeatures):
            return extractor.extract(speech)
        identity = extractor.encoder.identity
        if identity not in encodings:
            encodings[identity] = extractor.encoder.encode(speech)
        return extractor.select(encodings[identity])

    return Features(make)
