"""The systems `bn-linear` and `pretrained`: a linear classifier on each part of an encoder's pooled row.

Whisper's row ends in its language logits, and these give one more opinion.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.linear import LinearClassifier
from pylid.backend.posteriors import log_posteriors
from pylid.errors import PylidError

FEATURES = "encoder"
# Whisper's mean answer to a language is blurred by the very confusions that its scores already allow for.
SHARPENING = 4
SMALLEST_SHARE = 1e-30
TRUST_IF_ADDED = (
    0.5  # calibration weighed that opinion on languages that Whisper may know better than the added ones
)


def split_row(rows: np.ndarray, widths: Sequence[int]) -> list[np.ndarray]:
    if rows.shape[-1] != sum(widths):
        raise PylidError(
            f"the encoder's features have {rows.shape[-1]} columns, not {sum(widths)}; run again from stage 2"
        )
    return np.split(rows, np.cumsum(widths)[:-1], axis=-1)


@dataclass(frozen=True)
class PretrainedSystem:
    languages: tuple[str, ...]
    encoder: tuple[str | int, ...]  # the identity of the one that it was trained on
    clips: np.ndarray  # (languages,): how many it has learnt from
    classifiers: tuple[LinearClassifier, ...]
    answers: np.ndarray  # (languages, Whisper's languages): Whisper's mean posterior for each of ours
    features: str = FEATURES
    added: tuple[str, ...] = ()  # the languages that it learnt with no audio of their competitors

    @property
    def feature_names(self) -> tuple[str, ...]:
        return (self.features,)

    def __post_init__(self) -> None:
        count = len(self.languages)
        check_shapes(self, clips=(count,), answers=(count, "logits"))
        for classifier in self.classifiers:
            check_shapes(classifier, bias=(count,))

    @property
    def widths(self) -> list[int]:
        return [*(each.weights.shape[1] for each in self.classifiers), self.answers.shape[1]]

    @property
    def dimension(self) -> int:
        return sum(self.widths)

    @property
    def subscores(self) -> int:
        return sum(width > 0 for width in self.widths)

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        *parts, logits = split_row(features[self.features].mean(axis=0, dtype=float), self.widths)
        fitted = [classifier.score(part) for classifier, part in zip(self.classifiers, parts, strict=True)]
        subscores = np.array([*fitted, self._own_opinion(logits)] if len(logits) else fitted)
        return subscores - subscores.mean(axis=1, keepdims=True)

    def _own_opinion(self, logits: np.ndarray) -> np.ndarray:
        """Each of our languages is a mixture of those that Whisper took it for in training.

        So labels need not be Whisper's codes, and dialects and languages that it lacks need no special case.
        """
        likelihoods = np.exp(log_posteriors(logits)) / (self.answers.mean(axis=0) + SMALLEST_SHARE)
        return np.log(self.mixtures @ likelihoods + SMALLEST_SHARE) * (TRUST_IF_ADDED if self.added else 1)

    @functools.cached_property
    def mixtures(self) -> np.ndarray:
        """(languages, Whisper's languages). An added one is not sharpened: no bias was fitted to make up for that."""
        sharpened = self.answers ** np.where(np.isin(self.languages, self.added), 1, SHARPENING)[:, None]
        return sharpened / sharpened.sum(axis=1, keepdims=True)

    def keeping(self, places: Sequence[int]) -> "PretrainedSystem":
        languages = tuple(self.languages[place] for place in places)
        return replace(
            self,
            languages=languages,
            clips=self.clips[places],
            classifiers=tuple(each.keeping(places) for each in self.classifiers),
            answers=self.answers[places],
            added=tuple(name for name in self.added if name in languages),
        )
