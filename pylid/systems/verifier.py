"""The evidence that speech is in a language, and not in some other that the model lacks.

One kind is the cosine with the language's mean, less the cosines with the nearest other languages, between whitened
pooled rows. The second, with Whisper, is the log odds of its own probability mass on that language, over the usual.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.posteriors import log_odds, log_posteriors
from pylid.backend.whitening import Spread, Whitener, mixed, unit
from pylid.systems.background import Background
from pylid.systems.pretrained import PretrainedSystem, split_row

RIVALS = 3  # the nearest other languages that count
SAME_LANGUAGE = 0.7  # a background language with this cosine is one of the model's, under another name
SHRINKAGE, RANK = 0.4, 96
NEIGHBOURS, MOST_STRANGERS = (
    8,
    64,
)  # a user's out-of-set clips become this many means, each of that many clips
MASS_LIMITS = 1e-9, 1 - 1e-4


def verifier_name(scorer: str) -> str:
    """No system's name has a space."""
    return f"{scorer} evidence"


@dataclass(frozen=True)
class Verifier:
    languages: tuple[str, ...]
    features: str
    whiteners: tuple[Whitener, ...]  # for each part of a row but the logits
    centre: np.ndarray  # of those parts
    means: np.ndarray  # (languages, columns), in float16 as are the next two
    others: np.ndarray  # (other languages, columns)
    strangers: np.ndarray  # likewise, from the user's own audio
    mixtures: np.ndarray  # (languages, logits): how much of each of Whisper's languages counts as that one
    masses: np.ndarray  # (languages,): how much of its probability Whisper usually gives each

    def __post_init__(self) -> None:
        count, columns = len(self.languages), sum(len(each.scales) for each in self.whiteners)
        check_shapes(self, centre=(columns,), means=(count, columns), mixtures=(count, "logits"))
        check_shapes(self, others=("others", columns), strangers=("strangers", columns), masses=(count,))

    @classmethod
    def of(cls, system: PretrainedSystem, background: Background | None, rank: int = RANK) -> "Verifier":
        spreads = [Spread(each.deviations, each.factors) for each in system.classifiers]
        means = np.hstack([each.means for each in system.classifiers])
        by_cosines = cls.of_means(system.languages, system.features, means, spreads, background, 0.5, rank)
        return replace(
            by_cosines, mixtures=system.mixtures, masses=(system.answers * system.mixtures).sum(axis=1)
        )

    @classmethod
    def of_means(
        cls,
        languages: tuple[str, ...],
        features: str,
        means: np.ndarray,
        spreads: Sequence[Spread],
        background: Background | None,
        share: float,
        rank: int,
    ) -> "Verifier":
        """With the first kind of evidence alone. The background has that `share` of the covariance."""
        others = means[:0]
        if background:
            spreads = [
                mixed([(1 - share, ours), (share, its)], rank)
                for ours, its in zip(spreads, background.spreads, strict=True)
            ]
            others = background.means[:, : means.shape[1]].astype(np.float32)
        whiteners = tuple(Whitener.of(each, SHRINKAGE) for each in spreads)
        centre, tables = (others if background else means).mean(axis=0), (means, others, means[:0])
        means, others, strangers = (each.astype(np.float16) for each in tables)
        mixtures, masses = np.zeros((len(means), 0)), np.zeros(len(means))
        whole = cls(languages, features, whiteners, centre, means, others, strangers, mixtures, masses)
        if not background:
            return whole
        # Close relatives are the competitors that matter most, so a language that is found by name loses no other.
        codes = [name.casefold() for name in languages]
        unnamed = whole.keeping(np.flatnonzero(~np.isin(codes, background.languages)).tolist())
        return replace(
            whole, others=others[~np.isin(background.languages, codes) & unnamed.is_foreign(others)]
        )

    @property
    def feature_names(self) -> tuple[str, ...]:
        return (self.features,)

    @property
    def dimension(self) -> int:
        return len(self.centre) + self.mixtures.shape[1]

    @property
    def kinds(self) -> int:
        return 1 + bool(self.mixtures.shape[1])

    def directions(self, rows: np.ndarray) -> np.ndarray:
        """Unit vectors whose product is the mean of the parts' cosines."""
        widths = [len(each.scales) for each in self.whiteners]
        parts = split_row(rows[..., : len(self.centre)] - self.centre, widths)
        units = [unit(whiten(part)) for whiten, part in zip(self.whiteners, parts, strict=True)]
        return np.concatenate(units, axis=-1) / np.float32(np.sqrt(len(units)))

    def is_foreign(self, means: np.ndarray) -> np.ndarray:
        return (self.directions(means) @ self.directions(self.means).T).max(axis=1, initial=0) < SAME_LANGUAGE

    def with_strangers(self, rows: np.ndarray) -> "Verifier":
        """From out-of-set clips in any mix of languages. One clip is too noisy to stand for its language."""
        directions = self.directions(rows)
        seeds = directions[:: -(-len(rows) // MOST_STRANGERS)]
        nearest = np.argsort(-seeds @ directions.T, axis=1, kind="stable")[:, :NEIGHBOURS]
        return replace(self, strangers=rows[nearest, : len(self.centre)].mean(axis=1).astype(np.float16))

    def keeping(self, places: Sequence[int]) -> "Verifier":
        """The other languages become strangers."""
        return replace(
            self,
            languages=tuple(self.languages[place] for place in places),
            means=self.means[places],
            strangers=np.vstack([self.strangers, np.delete(self.means, places, axis=0)]),
            mixtures=self.mixtures[places],
            masses=self.masses[places],
        )

    @functools.cached_property
    def _targets(self) -> np.ndarray:
        return self.directions(np.vstack([self.means, self.others, self.strangers]))

    @property
    def other_directions(self) -> np.ndarray:
        return self._targets[len(self.means) :]

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """(kinds, languages), as a system's subscores are."""
        return self.evidence(features[self.features].mean(axis=0, keepdims=True))[0]

    def evidence(self, rows: np.ndarray) -> np.ndarray:
        """(rows, kinds, languages)."""
        cosines, others = np.split(self.directions(rows) @ self._targets.T, [len(self.languages)], axis=1)
        if others.size:
            cosines = cosines - np.sort(others, axis=1)[:, -RIVALS:].mean(axis=1, keepdims=True)
        if self.kinds == 1:
            return cosines[:, None]
        posteriors = np.exp(log_posteriors(rows[:, len(self.centre) :].astype(float)))
        masses, usual = (each.clip(*MASS_LIMITS) for each in (posteriors @ self.mixtures.T, self.masses))
        return np.stack([cosines, log_odds(masses) - log_odds(usual)], axis=1)
