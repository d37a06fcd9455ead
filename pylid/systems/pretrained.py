"""The systems `bn-linear` and `pretrained`: a linear classifier on each part of an encoder's pooled row.

Whisper's row ends in its language logits, and these give one more opinion.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from pylid.additive import Additive
from pylid.arrays import check_shapes
from pylid.backend.linear import LinearClassifier, Moments, fit_linear, with_prior
from pylid.backend.posteriors import log_posteriors
from pylid.errors import PylidError

FEATURES = "encoder"
BATCH_ROWS = 256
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


@dataclass(frozen=True)
class PretrainedStats(Additive):
    languages: tuple[str, ...]
    encoder: tuple[str | int, ...]
    clips: np.ndarray  # (languages,)
    rows: np.ndarray  # (languages,): a clip gives one for each window and each excerpt
    sums: np.ndarray  # (languages, columns), with Whisper's posteriors in the place of its logits
    products: dict[str, np.ndarray]  # for each part but the logits, by its number
    features: str = FEATURES


def accumulate(
    clips: Iterable[tuple[int, np.ndarray]],
    languages: tuple[str, ...],
    encoder: tuple[str | int, ...],
    widths: Sequence[int],
    features: str = FEATURES,
) -> PretrainedStats:
    """The statistics of clips, each the number of its language and its rows."""
    count = len(languages)
    products = {str(number): np.zeros((width, width)) for number, width in enumerate(widths[:-1])}
    sums = np.zeros((count, sum(widths)))
    stats = PretrainedStats(languages, encoder, np.zeros(count), np.zeros(count), sums, products, features)
    labelled = ((language, not n, row) for language, rows in clips for n, row in enumerate(rows))
    while batch := list(islice(labelled, BATCH_ROWS)):
        labels, is_first, rows = map(np.array, zip(*batch, strict=True))
        *parts, logits = split_row(rows.astype(float), widths)
        np.add.at(stats.clips, labels, is_first)
        np.add.at(stats.rows, labels, 1)
        np.add.at(
            stats.sums, labels, np.hstack([*parts, np.exp(log_posteriors(logits)) if widths[-1] else logits])
        )
        for product, part in zip(products.values(), parts, strict=True):
            product += part.T @ part
    return stats


def _moments(stats: PretrainedStats) -> tuple[list[Moments], np.ndarray]:
    """Each part's moments, counted in clips, and Whisper's mean answers."""
    widths = [len(product) for product in stats.products.values()]
    *sums, answers = split_row(stats.sums, [*widths, stats.sums.shape[1] - sum(widths)])
    moments = []
    for part, product in zip(sums, stats.products.values(), strict=True):
        means = part / stats.rows[:, None]
        covariance = (product - part.T @ means) / stats.rows.sum()
        moments.append(Moments(stats.clips, means, covariance))
    return moments, answers / stats.rows[:, None]


def estimate(stats: PretrainedStats, shrinkage: float) -> PretrainedSystem:
    moments, answers = _moments(stats)
    classifiers = tuple(fit_linear(part, shrinkage) for part in moments)
    return PretrainedSystem(stats.languages, stats.encoder, stats.clips, classifiers, answers, stats.features)


def adapt(prior: PretrainedSystem, stats: PretrainedStats, shrinkage: float, tau: float) -> PretrainedSystem:
    """Move to the channel of the statistics, and add their new languages.

    The prior counts as the clips that it learnt from, up to `tau` a language.
    """
    if prior.encoder != stats.encoder:
        raise PylidError(
            "the initial model was trained on another encoder; use its checkpoint, layers and bandwidth"
        )
    if missing := sorted({*prior.languages} - {*stats.languages}):
        raise PylidError(
            f"the data has no {', '.join(missing)}; give some clips of every language of the initial model"
        )
    places = np.equal.outer(stats.languages, prior.languages).astype(float)  # a new language gets zeros
    old = places @ np.minimum(prior.clips, tau)
    moments, answers = _moments(stats)
    classifiers = tuple(
        fit_linear(with_prior(new, Moments(old, places @ each.means, each.covariance())), shrinkage)
        for new, each in zip(moments, prior.classifiers, strict=True)
    )
    clips = old + stats.clips
    answers = (old[:, None] * (places @ prior.answers) + stats.clips[:, None] * answers) / clips[:, None]
    return PretrainedSystem(stats.languages, stats.encoder, clips, classifiers, answers, stats.features)
