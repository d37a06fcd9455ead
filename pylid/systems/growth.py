"""Moves a linear system to a sample's channel and adds its new languages, with no audio of the languages that it lacks.

The danger is that the sample's languages come to own its microphone. So nothing that they have in common is
credited to them:

- The shift that the old languages in the sample show is given to every language, and its direction is ignored from
  then on. A poor channel also draws each language towards the centre, so the part along their own line is left out.
- Languages lie at much the same distance from the centre. As far as the new ones' common offset is longer than that,
  it is taken for the channel, and is likewise removed and ignored.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pylid.backend.linear import RANK, LinearClassifier
from pylid.backend.posteriors import log_posteriors
from pylid.backend.whitening import Spread, Whitener, mixed, spread_of, unit
from pylid.systems.background import Background
from pylid.systems.pretrained import FEATURES, PretrainedSystem, split_row

SHRINKAGE, BUILT_IN_SHRINKAGE = 0.4, 0.15  # of the covariance, with Whisper and with the built-in network
BACKGROUND_SHARE = 0.25  # of the covariance
RELEVANCE = 100  # the most clips a language that the old covariance counts as
FARTHEST = 1.5  # of a language's squared distance from the centre, over the usual one
MOST_LOST = 0.3  # of a new mean's squared length
MOST_ROWS = 2000  # for the covariance


@dataclass(frozen=True)
class Sample:
    """Labelled clips as one encoder's pooled rows."""

    languages: np.ndarray  # of each clip
    speakers: np.ndarray
    rows: np.ndarray  # (clips, versions, columns): the clip itself, and then any excerpts

    def only(self, clips: np.ndarray) -> "Sample":
        return Sample(self.languages[clips], self.speakers[clips], self.rows[clips])

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def shares(self, language: str) -> np.ndarray:
        """Of each clip in that language's mean. A speaker counts by the square root of their clips."""
        is_own = self.languages == language
        _, speaker, counts = np.unique(self.speakers[is_own], return_inverse=True, return_counts=True)
        shares = np.zeros(len(is_own), np.float32)
        shares[is_own] = counts[speaker] ** -0.5
        return shares / shares.sum()

    def squared_error(self, shares: np.ndarray, residuals: np.ndarray) -> float:
        """Of a mean, from how its speakers differ; or from how its clips do, if it has only one."""
        clips = np.flatnonzero(shares)
        speakers = self.speakers[clips] if len({*self.speakers[clips]}) > 1 else clips
        by_speaker = np.equal.outer(np.unique(speakers), speakers) * shares[clips]
        concentration = (by_speaker.sum(axis=1) ** 2).sum()
        return float(((by_speaker @ residuals[clips]) ** 2).sum() / max(1 - concentration, 1e-3))


class _Layout(NamedTuple):
    """The sample's languages: first those that the system has, at `places`, and then the new ones."""

    places: list[int]
    shares: np.ndarray  # (its languages, clips)
    labels: np.ndarray  # for each clip, its row of `shares`


def grown(system: PretrainedSystem, sample: Sample, background: Background | None) -> PretrainedSystem:
    heard = sorted({*sample.languages.tolist()}, key=lambda name: (name not in system.languages, name))
    places = [system.languages.index(name) for name in heard if name in system.languages]
    new, shares = heard[len(places) :], np.array([sample.shares(name) for name in heard])
    layout = _Layout(places, shares, np.array([heard.index(name) for name in sample.languages]))
    *parts, logits = split_row(sample.rows, system.widths)
    stored = zip(background.spreads, background.centres, strict=True) if background else [None] * len(parts)
    classifiers = tuple(
        _grown_part(system, classifier, replace(sample, rows=rows), layout, its)
        for classifier, rows, its in zip(system.classifiers, parts, stored, strict=True)
    )
    answers = np.exp(log_posteriors(logits.astype(float))) if logits.size else logits
    joined = replace(
        system,
        languages=(*system.languages, *new),
        clips=np.r_[system.clips, (shares[len(places) :] > 0).sum(axis=1)],
        classifiers=classifiers,
        answers=np.vstack([system.answers, shares[len(places) :] @ answers.mean(axis=1)]),
        added=(*system.added, *new),
    )
    return joined.keeping(np.argsort(joined.languages).tolist())


def _grown_part(
    system: PretrainedSystem,
    old: LinearClassifier,
    sample: Sample,
    layout: _Layout,
    background: tuple[Spread, np.ndarray] | None,
) -> LinearClassifier:
    """`background` is its spread and its centre."""
    means = layout.shares @ sample.rows.mean(axis=1)
    residuals = sample.rows - means[layout.labels, None]
    rows = residuals.reshape(-1, residuals.shape[2])
    ours = len(residuals) / (len(residuals) + np.minimum(system.clips, RELEVANCE).sum())
    stored = BACKGROUND_SHARE if background else 0.0
    spreads = [
        ((1 - stored) * (1 - ours), Spread(old.deviations, old.factors)),
        ((1 - stored) * ours, spread_of(rows[:: -(-len(rows) // MOST_ROWS)])),
        *([(stored, background[0])] if background else []),
    ]
    spread, shrinkage = (
        mixed(spreads, 2 * RANK),
        SHRINKAGE if system.features == FEATURES else BUILT_IN_SHRINKAGE,
    )
    whiten, centre, known = Whitener.of(spread, shrinkage), old.means.mean(axis=0), len(layout.places)
    scattered = whiten(residuals.mean(axis=1))
    errors = np.array([sample.squared_error(each, scattered) for each in layout.shares])

    shift, new = np.zeros_like(centre), means[known:]
    if known:
        shift = _shift(means[:known], old.means[layout.places], errors[:known], centre, whiten)
    excess = _excess(new - shift, errors[known:], old.means, whiten) if len(new) else 0 * shift
    spread = _ignoring(spread, np.array([shift, excess]))
    means, centre = (
        np.vstack([old.means + shift, new - excess]),
        (background[1] if background else centre) + shift,
    )

    whiten = Whitener.of(spread, shrinkage)
    whitened = whiten(means - centre)
    # The error in a new mean turns its direction, so its own speech would reach less far than the old languages' does.
    lost = np.r_[np.zeros(len(old.means)), errors[known:]] / ((whitened**2).sum(axis=1) + 1e-12)
    weights = whiten.weights_for(
        unit(whitened) / np.sqrt(1 - lost.clip(0, MOST_LOST), dtype=np.float32)[:, None]
    )
    now = LinearClassifier(weights, -weights @ centre, means, spread.deviations, spread.factors[:, -RANK:])
    return now.as_far_apart_as(old, range(len(old.means)))  # since the calibration is kept


def _shift(
    now: np.ndarray, before: np.ndarray, errors: np.ndarray, centre: np.ndarray, whiten: Whitener
) -> np.ndarray:
    """What some languages' means have in common in their moves, as far as that is more than their errors."""
    shift, own = (now - before).mean(axis=0), before.mean(axis=0) - centre
    moved, along = whiten(np.array([shift, own]))
    shift = shift - own * (moved @ along) / (along @ along + 1e-6)
    return shift * max(0.0, 1 - errors.mean() / len(errors) / ((whiten(shift) ** 2).sum() + 1e-12))


def _excess(new: np.ndarray, errors: np.ndarray, old: np.ndarray, whiten: Whitener) -> np.ndarray:
    """The part of the new means' common offset that is too long to be that of so many languages."""
    centre = old.mean(axis=0)
    offset = new.mean(axis=0) - centre
    usual = (whiten(old - centre) ** 2).sum() / (len(old) - 1)
    expected = FARTHEST * usual * (1 / len(new) + 1 / len(old))
    found = (whiten(offset) ** 2).sum() - errors.mean() / len(new)
    return offset * float(1 - expected / max(found, expected, 1e-12))


def _ignoring(spread: Spread, shifts: np.ndarray) -> Spread:
    """The covariance of speech that may or may not have come by those shifts."""
    deviations = np.sqrt(spread.deviations**2 + (shifts**2).sum(axis=0))
    factors = np.hstack([spread.factors * spread.deviations[:, None], shifts.T]) / deviations[:, None]
    return Spread(deviations, factors.astype(np.float16))
