"""A GMM a language, perhaps behind an HLDA transform: the systems ml, map, mmi, mce and hlda."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pylid.additive import Additive
from pylid.arrays import check_shapes
from pylid.errors import PylidError
from pylid.gmm.likelihood import checked_frames
from pylid.gmm.mmi import MmiStats
from pylid.gmm.model import Gmms, Stats, blend, stack
from pylid.gmm.posteriors import Mixtures
from pylid.native.matmul import Packed, matmul, pack

FEATURES = "feats"  # the papers' cepstra
POOLED = ("_all",)  # the languages of a background model; no label begins so


class Projection:
    """Applies a (rows, dimension) transform, if there is one."""

    def __init__(self, transform: np.ndarray | None) -> None:
        self._packed: Packed | None = None if transform is None else pack(transform.T)

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        if self._packed is None or not len(frames):
            return frames
        return matmul(checked_frames(frames, self._packed.panels.shape[1]), self._packed)


@dataclass(frozen=True)
class GmmSystem:
    languages: tuple[str, ...]
    gmms: Gmms
    transform: np.ndarray | None = None
    features: str = FEATURES
    subscores = 1

    def __post_init__(self) -> None:
        if len(self.languages) != len(self.gmms):
            raise ValueError("the languages and their GMMs do not fit each other")
        if self.transform is not None:
            check_shapes(self, transform=(self.gmms.dimension, "features"))

    @property
    def dimension(self) -> int:
        return self.gmms.dimension if self.transform is None else self.transform.shape[1]

    @property
    def feature_names(self) -> tuple[str, ...]:
        return (self.features,)

    @functools.cached_property
    def project(self) -> Projection:
        return Projection(self.transform)

    @functools.cached_property
    def mixtures(self) -> Mixtures:
        return Mixtures(self.gmms)

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        return self.mixtures.mean_log_likelihoods(self.project(features[self.features]))[None]

    def keeping(self, places: Sequence[int]) -> "GmmSystem":
        return self.for_languages(tuple(self.languages[place] for place in places))

    def for_languages(self, languages: tuple[str, ...]) -> "GmmSystem":
        """Priors for MAP. A language that the model lacks starts from a blend of those that it has."""
        parts = [
            self.gmms.select([self.languages.index(name)]) if name in self.languages else blend(self.gmms)
            for name in languages
        ]
        return GmmSystem(languages, stack(parts), self.transform, self.features)

    def check_fits(self, languages: tuple[str, ...], stats: Stats) -> None:
        if (languages, stats.sums.shape) != (self.languages, self.gmms.means.shape):
            raise PylidError("the statistics were gathered with another model; give that one")


@dataclass(frozen=True)
class GmmStats(Additive):
    languages: tuple[str, ...]
    stats: Stats
    features: str = FEATURES


@dataclass(frozen=True)
class DiscriminativeStats(Additive):
    languages: tuple[str, ...]
    stats: MmiStats
    dev_scores: dict[str, np.ndarray]  # by job: a row a segment, of its label and then its scores
