"""Smoothed n-grams of phones, one model a language.

A language's model is its counts on top of a background model of all the languages, and the background backs
off to the language's own shorter n-grams. So every estimate is a distribution, and a phone string that one
language happens not to have seen costs it little.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.arrays import check_shapes

PHONE_BITS, LANGUAGE_SHIFT = 8, 24  # a key holds a language, then up to three phones
GRAM_MASK = (1 << LANGUAGE_SHIFT) - 1
MAX_ORDER = 3
MOST_GRAMS = 16_384  # of one order: the commonest are kept
BACK_OFF = 30.0  # counts with which the background follows the shorter n-gram


@dataclass(frozen=True)
class Counts:
    """Sparse counts that add up."""

    keys: np.ndarray
    counts: np.ndarray

    def __post_init__(self) -> None:
        check_shapes(self, keys=("grams",), counts=("grams",))

    @classmethod
    def of(cls, keys: np.ndarray, counts: np.ndarray | None = None) -> "Counts":
        unique, places = np.unique(keys, return_inverse=True)
        totals = np.bincount(places, counts)
        return cls(*(each.astype(np.min_scalar_type(int(each.max(initial=0)))) for each in (unique, totals)))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts.of(np.r_[self.keys, other.keys], np.r_[self.counts, other.counts])

    def split(self) -> tuple[np.ndarray, np.ndarray]:
        """Each key's language and n-gram."""
        keys = self.keys.astype(np.int64)
        return keys >> LANGUAGE_SHIFT, keys & GRAM_MASK


def trigram_keys(phones: np.ndarray, language: int = 0) -> np.ndarray:
    """One for each phone. A clip starts as if after silence."""
    padded = np.r_[0, 0, phones].astype(np.int64)
    return (
        language << LANGUAGE_SHIFT | padded[:-2] << 2 * PHONE_BITS | padded[1:-1] << PHONE_BITS | padded[2:]
    )


def _last_phones(grams: np.ndarray, order: int) -> np.ndarray:
    return grams & (1 << order * PHONE_BITS) - 1


def _commonest(counts: Counts) -> Counts:
    _, places = np.unique(counts.split()[1], return_inverse=True)
    kept = np.isin(places, np.argsort(-np.bincount(places, counts.counts), kind="stable")[:MOST_GRAMS])
    return Counts(counts.keys[kept], counts.counts[kept])


class _Table:
    """Each language's count of an n-gram or of a history."""

    def __init__(self, grams: np.ndarray, owners: np.ndarray, counts: np.ndarray, languages: int) -> None:
        unique, places = np.unique(grams, return_inverse=True)
        self._grams = np.r_[unique, GRAM_MASK + 1]
        cells = np.bincount(places * languages + owners, counts, len(self._grams) * languages)
        self._counts = cells.reshape(-1, languages)

    def __getitem__(self, grams: np.ndarray) -> np.ndarray:
        places = self._grams.searchsorted(grams)
        return self._counts[np.where(self._grams[places] == grams, places, -1)]


@dataclass(frozen=True)
class Ngrams:
    phones: int
    languages: int
    orders: tuple[Counts, ...]  # unigrams first
    smoothing: float  # the background's weight, in counts a history

    def __post_init__(self) -> None:
        last_keys = (int(each.keys.max()) for each in self.orders if len(each.keys))
        if any(key >> LANGUAGE_SHIFT >= self.languages for key in last_keys):
            raise ValueError("the n-grams do not fit their languages")

    @classmethod
    def empty(cls, phones: int, order: int, smoothing: float) -> "Ngrams":
        return cls(phones, 0, (Counts.of(np.zeros(0, int)),) * order, smoothing)

    def for_languages(self, places: Sequence[int], languages: int) -> "Ngrams":
        """Its languages at those places among more."""
        orders = []
        for counts in self.orders:
            owners, grams = counts.split()
            orders.append(Counts.of(np.array(places, int)[owners] << LANGUAGE_SHIFT | grams, counts.counts))
        return replace(self, languages=languages, orders=tuple(orders))

    def keeping(self, places: Sequence[int]) -> "Ngrams":
        """Only the languages at those places, which are in order."""
        orders = []
        for counts in self.orders:
            owners, grams = counts.split()
            kept = np.isin(owners, places)
            keys = np.searchsorted(places, owners[kept]) << LANGUAGE_SHIFT | grams[kept]
            orders.append(Counts.of(keys, counts.counts[kept]))
        return replace(self, languages=len(places), orders=tuple(orders))

    def with_counts(self, trigrams: Counts) -> "Ngrams":
        owners, grams = trigrams.split()
        orders = (
            counts + Counts.of(owners << LANGUAGE_SHIFT | _last_phones(grams, order), trigrams.counts)
            for order, counts in enumerate(self.orders, 1)
        )
        return replace(self, orders=tuple(map(_commonest, orders)))

    @functools.cached_property
    def _tables(self) -> list[list[_Table]]:
        return [
            [_Table(each, owners, counts.counts, self.languages) for each in (grams, grams >> PHONE_BITS)]
            for counts in self.orders
            for owners, grams in [counts.split()]
        ]

    def log_probabilities(self, phones: np.ndarray) -> np.ndarray:
        """(orders, phones, languages): of each phone, after those before it."""
        trigrams, estimates = trigram_keys(phones), [np.full((len(phones), self.languages), 1 / self.phones)]
        for order, (gram_table, history_table) in enumerate(self._tables, 1):
            grams = _last_phones(trigrams, order)
            counts, histories = gram_table[grams], history_table[grams >> PHONE_BITS]
            pooled_counts = counts.sum(axis=1, keepdims=True)
            pooled_histories = histories.sum(axis=1, keepdims=True)
            background = (pooled_counts + BACK_OFF * estimates[-1]) / (pooled_histories + BACK_OFF)
            estimates.append((counts + self.smoothing * background) / (histories + self.smoothing))
        return np.log(estimates[1:])
