"""A quick likeness of the linear systems, from the clips' own pooled rows. It is for work that needs many fits.

Clips become unit vectors, and a language is the direction of the sum of its clips.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.backend.whitening import spread_of, unit
from pylid.systems.background import Background, background_share
from pylid.systems.pretrained import split_row
from pylid.systems.verifier import RIVALS, Verifier

RANK = 224


class View(NamedTuple):
    """One encoder's pooled rows."""

    features: str
    widths: Sequence[int]
    background: Background | None


@dataclass(frozen=True)
class Sketch:
    """Its methods take an array of rows for each of its views."""

    views: Sequence[Verifier]

    @classmethod
    def fit(
        cls,
        languages: tuple[str, ...],
        views: Sequence[View],
        rows: Sequence[np.ndarray],
        labels: np.ndarray,
        voices: int,
    ) -> "Sketch":
        members = np.equal.outer(np.arange(len(languages)), labels).astype(np.float32)
        verifiers = []
        for view, own in zip(views, rows, strict=True):
            means = members @ own / members.sum(axis=1, keepdims=True).clip(1)
            spreads = [spread_of(part) for part in split_row(own - means[labels], view.widths)[:-1]]
            means, share = means[:, : sum(view.widths[:-1])], background_share(voices)
            verifiers.append(
                Verifier.of_means(languages, view.features, means, spreads, view.background, share, RANK)
            )
        return cls(verifiers)

    def directions(self, rows: Sequence[np.ndarray]) -> np.ndarray:
        """Each part of each view counts equally."""
        parts = [
            view.directions(own) * np.float32(np.sqrt(len(view.whiteners)))
            for view, own in zip(self.views, rows, strict=True)
        ]
        return unit(np.hstack(parts))

    def rivals(self, directions: np.ndarray) -> np.ndarray:
        """Each clip's cosine with the nearest languages of the backgrounds; 0 without any."""
        ends = np.cumsum([len(view.centre) for view in self.views])[:-1]
        nearest = [
            np.sort(unit(own) @ view.other_directions.T, axis=1)[:, -RIVALS:].mean(axis=1)
            for view, own in zip(self.views, np.split(directions, ends, axis=1), strict=True)
            if len(view.others)
        ]
        return np.mean(nearest, axis=0) if nearest else np.zeros(len(directions))


def language_sums(directions: np.ndarray, labels: np.ndarray, languages: int) -> np.ndarray:
    """A label outside the languages counts for none."""
    return np.equal.outer(np.arange(languages), labels).astype(np.float32) @ directions
