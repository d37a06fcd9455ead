"""Statistics and estimates for the systems `bn-linear` and `pretrained`.

A language's mean comes from its clips as they are. Excerpts and other voices only widen the covariance.
"""

import functools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from pylid.additive import Additive
from pylid.backend.folds import FOLDS
from pylid.backend.linear import Moments, covariance_of, fit_linear, with_prior
from pylid.backend.posteriors import log_posteriors
from pylid.errors import PylidError
from pylid.systems.background import Background, background_share
from pylid.systems.folds import Folds
from pylid.systems.pretrained import FEATURES, PretrainedSystem, split_row

BATCH_ROWS = 512
SHIFT_WEIGHT = 2.5  # a microphone's shift counts as this many standard deviations of its own size
OWN_MICROPHONE = 0.15  # of a language's lead, if other speech gains that much by sounding like its recordings


class Example(NamedTuple):
    language: int
    rows: np.ndarray  # of the clip's windows
    changed: Sequence[np.ndarray] = ()  # rows of its excerpts and other voices
    worth: float = 1.0  # of each window in its language's mean
    voices: float = 1.0  # its share of its speaker's clips


@dataclass(frozen=True)
class PretrainedStats(Additive):
    languages: tuple[str, ...]
    encoder: tuple[str | int, ...]
    clips: np.ndarray  # (languages,)
    rows: np.ndarray  # (languages,): of windows, and of their changed copies
    sums: np.ndarray  # (languages, columns), with Whisper's posteriors in the place of its logits
    products: dict[str, np.ndarray]  # for each part but the logits, by its number
    features: str = FEATURES
    originals: np.ndarray = field(
        default_factory=lambda: np.zeros(0)
    )  # the windows' worth, then weighted sums
    voices: float = 0.0

    @property
    def widths(self) -> list[int]:
        widths = [len(product) for product in self.products.values()]
        return [*widths, self.sums.shape[1] - sum(widths)]


@dataclass(frozen=True)
class FoldedStats(Additive):
    folds: dict[str, PretrainedStats]  # by number
    clips: dict[str, int]  # the fold of each
    # (2, languages, 1 + columns): counts and sums of how rows moved on going to a language's microphone, and from it.
    shifts: np.ndarray


def accumulate(
    examples: Iterable[Example],
    languages: tuple[str, ...],
    encoder: tuple[str | int, ...],
    widths: Sequence[int],
    features: str = FEATURES,
) -> PretrainedStats:
    count, voices = len(languages), 0.0
    products = {str(number): np.zeros((width, width), np.float32) for number, width in enumerate(widths[:-1])}
    clips, counts = np.zeros(count), np.zeros(count)
    sums, originals = np.zeros((count, sum(widths))), np.zeros((count, 1 + sum(widths)))

    def labelled() -> Iterable[tuple[int, np.ndarray]]:
        nonlocal voices
        for each in examples:
            clips[each.language] += 1
            voices += each.voices
            originals[each.language] += each.worth * np.r_[len(each.rows), each.rows.sum(axis=0, dtype=float)]
            yield from ((each.language, row) for row in np.vstack([each.rows, *each.changed]))

    waiting = iter(labelled())
    while batch := list(islice(waiting, BATCH_ROWS)):
        labels, rows = map(np.array, zip(*batch, strict=True))
        *parts, logits = split_row(rows.astype(np.float32), widths)
        members = np.equal.outer(np.arange(count), labels).astype(float)
        counts += members.sum(axis=1)
        sums += members @ np.hstack([*parts, np.exp(log_posteriors(logits)) if widths[-1] else logits])
        for product, part in zip(products.values(), parts, strict=True):
            product += part.T @ part
    return PretrainedStats(languages, encoder, clips, counts, sums, products, features, originals, voices)


@dataclass(frozen=True)
class Estimator:
    shrinkage: float
    background: Background | None = None
    prior: PretrainedSystem | None = (
        None  # to move to the channel of the statistics, and to add their languages to
    )
    relevance: float = 100.0  # the most clips a language that the prior counts as

    def cross_validated(self, stats: FoldedStats) -> tuple[PretrainedSystem, Folds]:
        total = functools.reduce(operator.add, stats.folds.values())
        to, away = stats.shifts[..., 1:] / stats.shifts[..., :1].clip(1)
        ignored = SHIFT_WEIGHT * np.vstack([to, away])
        twins = []
        for fold in range(FOLDS):
            rest = functools.reduce(
                operator.add, (each for name, each in stats.folds.items() if name != str(fold))
            )
            # Only a language with a single clip can be missing.
            twins.append(self.estimate(rest if rest.clips.all() else total, ignored))
        shares = microphone_shares(self.estimate(total), to)
        owners = tuple(
            name for name, share in zip(total.languages, shares, strict=True) if share > OWN_MICROPHONE
        )
        return self.estimate(total, ignored), Folds(tuple(twins), stats.clips, owners)

    def estimate(self, stats: PretrainedStats, ignored: np.ndarray | None = None) -> PretrainedSystem:
        """`ignored` has rows of shifts that should change no score."""
        moments, answers, clips = _moments(stats), _answers(stats), stats.clips
        centres: Sequence[np.ndarray | None] = (
            self.background.centres if self.background else [None] * len(moments)
        )
        if self.prior:
            places = _places(self.prior, stats)
            old = places @ np.minimum(self.prior.clips, self.relevance)
            before = [Moments(old, places @ each.means, each.covariance()) for each in self.prior.classifiers]
            moments = list(map(with_prior, moments, before))
            clips = old + clips
            answers = (old[:, None] * (places @ self.prior.answers) + stats.clips[:, None] * answers) / clips[
                :, None
            ]
        elif self.background:
            share = np.float32(background_share(stats.voices))
            stored = (covariance_of(each.deviations, each.factors) for each in self.background.spreads)
            moments = [
                replace(ours, covariance=(1 - share) * ours.covariance + share * its)
                for ours, its in zip(moments, stored, strict=True)
            ]
        shifts = split_row(np.zeros((0, sum(stats.widths))) if ignored is None else ignored, stats.widths)
        classifiers = [
            fit_linear(part, self.shrinkage, centre, its)
            for part, centre, its in zip(moments, centres, shifts[:-1], strict=True)
        ]
        if self.prior:  # at the prior's scale, so that its calibration still holds
            known = [*map(stats.languages.index, self.prior.languages)]
            classifiers = [
                each.as_far_apart_as(old, known)
                for each, old in zip(classifiers, self.prior.classifiers, strict=True)
            ]
        return PretrainedSystem(
            stats.languages, stats.encoder, clips, tuple(classifiers), answers, stats.features
        )


def _moments(stats: PretrainedStats) -> list[Moments]:
    """Of each part but the logits, counted in clips."""
    means = split_row(stats.originals[:, 1:] / stats.originals[:, :1], stats.widths)[:-1]
    moments = []
    for own, sums, product in zip(
        means, split_row(stats.sums, stats.widths)[:-1], stats.products.values(), strict=True
    ):
        roots = (sums / np.sqrt(stats.rows)[:, None]).astype(np.float32)
        moments.append(Moments(stats.clips, own, (product - roots.T @ roots) / np.float32(stats.rows.sum())))
    return moments


def _answers(stats: PretrainedStats) -> np.ndarray:
    return split_row(stats.sums, stats.widths)[-1] / stats.rows[:, None]


def _places(prior: PretrainedSystem, stats: PretrainedStats) -> np.ndarray:
    """What takes a row for each of the prior's languages to one for each of the statistics'. A new one gets zeros."""
    if prior.encoder != stats.encoder:
        raise PylidError(
            "the initial model was trained on another encoder; use its checkpoint, layers and bandwidth"
        )
    if missing := sorted({*prior.languages} - {*stats.languages}):
        raise PylidError(
            f"the data has no {', '.join(missing)}; give some clips of every language of the initial model"
        )
    return np.equal.outer(stats.languages, prior.languages).astype(float)


def microphone_shares(system: PretrainedSystem, shifts: np.ndarray) -> np.ndarray:
    """For each language, the share of its lead that other speech gains by the shift to its microphone."""
    weights, means = (
        np.hstack([getattr(each, name) for each in system.classifiers]) for name in ("weights", "means")
    )
    count = len(means)
    leads, apart = weights - weights.mean(axis=0), (means - means.mean(axis=0)) * count / (count - 1)
    return (leads * shifts[:, : means.shape[1]]).sum(axis=1) / (leads * apart).sum(axis=1).clip(1e-12)
