"""Timoshenko's unsupervised adaptation, for the languages themselves: label clips, learn from the surest, repeat."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pylid.backend.whitening import unit
from pylid.systems.sketch import Sketch, language_sums

NO_LABEL = -1
RIVAL_WEIGHT = (
    0.7  # a background's means come from more speakers than a thin corpus's, and so lie nearer to any clip
)
LEAST_LEAD = 0.01  # in cosine
MOSTLY_OURS = 0.62  # where no labels can check the result, this share of the clips must get a language
COPY_COSINE, COPY_LEAD = 0.75, 0.25
FEW_CLIPS, BATCH_CLIPS = 10, 2000
FEWEST_WINDOWS, AGREEMENT = 4, 0.7  # of a long clip, and the share of them that must be in its language


class Round(NamedTuple):
    cosines: np.ndarray  # (clips, languages)
    labels: np.ndarray  # NO_LABEL for a clip that it is not sure of

    @property
    def is_mostly_ours(self) -> bool:
        return bool(np.mean(self.labels != NO_LABEL) >= MOSTLY_OURS)


def self_train(sketch: Sketch, known: np.ndarray, clips: np.ndarray, count: int) -> list[Round]:
    """`known` has the sum of each language's labelled directions, and `clips` the unlabelled ones.

    Each round takes a larger share of the clips that lean to each language, so that no mix of languages is assumed.
    """
    rounds, labels, sums = [], np.full(len(clips), NO_LABEL), known
    for number in range(1, count + 1):
        moved = _without_channel(clips, unit(sums))
        cosines = _cosines_left_out(moved, labels, known)
        second, best = np.sort(cosines, axis=1)[:, -2:].T
        leads = best - np.maximum(second, RIVAL_WEIGHT * sketch.rivals(moved))
        labels = _surest(cosines.argmax(axis=1), leads, min(number / max(count - 1, 1), 1))
        sums = known + language_sums(clips, labels, len(known))
        rounds.append(Round(cosines, labels))
    return rounds


def _without_channel(clips: np.ndarray, languages: np.ndarray) -> np.ndarray:
    """What all the clips share besides their languages would go to whichever language took most of them."""
    cosines = clips @ languages.T
    explained = np.bincount(cosines.argmax(axis=1), cosines.max(axis=1), len(languages)) @ languages
    return unit(clips - np.float32((clips.sum(axis=0) - explained) / len(clips)))


def _cosines_left_out(clips: np.ndarray, labels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """With each language's sum less the clip itself, which would otherwise confirm its own label."""
    sums, own = (
        known + language_sums(clips, labels, len(known)),
        np.equal.outer(labels, np.arange(len(known))),
    )
    products = clips @ sums.T
    return (products - own) / np.sqrt(((sums**2).sum(axis=1) - own * (2 * products - 1)).clip(1e-12))


def _surest(answers: np.ndarray, leads: np.ndarray, share: float) -> np.ndarray:
    labels = np.full(len(answers), NO_LABEL)
    for language in np.unique(answers):
        own = np.flatnonzero(answers == language)
        own = own[np.argsort(-leads[own], kind="stable")][: math.ceil(share * len(own))]
        labels[own[leads[own] > LEAST_LEAD]] = language
    return labels


def copies_among(clips: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Flags of the clips that are one of those others, saved another way: it is far nearer than the next few."""
    cosines = np.sort(clips @ others.T, axis=1)[:, -4:]
    return (cosines[:, -1] > COPY_COSINE) & (cosines[:, -1] - cosines[:, 0] * (len(others) > 1) > COPY_LEAD)


def near_copies(clips: np.ndarray, batches: Iterable[np.ndarray]) -> np.ndarray:
    """`copies_among` any of several batches of directions."""
    # A channel of their own makes all clips look alike.
    centre = clips.mean(axis=0) * (len(clips) > FEW_CLIPS)
    flags, moved = np.zeros(len(clips), bool), unit(clips - centre)
    for others in batches:
        flags |= copies_among(moved, unit(others - centre))
    return flags


def changes_language(sketch: Sketch, sums: np.ndarray, windows: np.ndarray, label: int) -> bool:
    """Whether too many of a long clip's pooled rows, in the sketch's first view, are nearer to another language."""
    if len(windows) < FEWEST_WINDOWS:
        return False
    view = sketch.views[0]
    answers = (view.directions(windows) @ unit(sums[:, : len(view.centre)]).T).argmax(axis=1)
    return bool(np.mean(answers == label) < AGREEMENT)
