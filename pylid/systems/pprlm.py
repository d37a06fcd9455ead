"""The system `pprlm`: recognisers turn speech into tokens, and each language has models of those tokens."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.additive import Additive
from pylid.backend.ridge import Ridge
from pylid.errors import PylidError
from pylid.hmm import expected
from pylid.hmm.ngrams import Counts, Ngrams, trigram_keys
from pylid.hmm.recogniser import Recogniser
from pylid.systems.examples import Examples, fit_examples, segments
from pylid.systems.ppr import FEATURES, check_has_languages, recognise_once

HELD_CLIPS = 500  # whose n-grams are counted at once


@dataclass(frozen=True)
class Tokeniser:
    recogniser: Recogniser
    ngrams: Ngrams  # of its best path
    discriminative: bool  # whether its expected counts are classified too
    classifier: Ridge | None = None  # once trained

    def __post_init__(self) -> None:
        fits = not self.classifier or self.classifier.widths == expected.part_widths(self.recogniser)
        if not fits or self.ngrams.phones != len(self.recogniser.phones):
            raise ValueError("a tokeniser's models do not fit its recogniser")


@dataclass(frozen=True)
class PprlmSystem:
    languages: tuple[str, ...]  # none before training
    tokenisers: tuple[Tokeniser, ...]
    feature_names = (FEATURES,)

    def __post_init__(self) -> None:
        counts = {each.ngrams.languages for each in self.tokenisers}
        counts |= {len(each.classifier.bias) for each in self.tokenisers if each.classifier}
        kinds = {(each.recogniser.gmms.dimension, len(each.ngrams.orders)) for each in self.tokenisers}
        if counts != {len(self.languages)} or len(kinds) != 1:
            raise ValueError("the tokenisers do not fit their languages or each other")

    @property
    def dimension(self) -> int:
        return self.tokenisers[0].recogniser.gmms.dimension

    @property
    def subscores(self) -> int:
        return len(self.tokenisers[0].ngrams.orders) + sum(bool(each.classifier) for each in self.tokenisers)

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """A subscore for each order of n-gram, averaged over the tokenisers, and then one for each classifier."""
        frames, ngrams, classified = features[FEATURES], [], []
        for each in self.tokenisers:
            ngrams.append(
                each.ngrams.log_probabilities(recognise_once(each.recogniser, frames).phones).sum(axis=1)
            )
            if each.classifier:
                vectors = (expected.supervector(each.recogniser, segment) for segment in segments(frames))
                classified.append(np.mean([each.classifier.score(vector) for vector in vectors], axis=0))
        return np.vstack([np.mean(ngrams, axis=0) / len(frames), *classified])

    def keeping(self, places: Sequence[int]) -> "PprlmSystem":
        tokenisers = tuple(
            replace(
                each,
                ngrams=each.ngrams.keeping(places),
                classifier=each.classifier and each.classifier.keeping(places),
            )
            for each in self.tokenisers
        )
        return PprlmSystem(tuple(self.languages[place] for place in places), tokenisers)


@dataclass(frozen=True)
class TokenStats(Additive):
    languages: tuple[str, ...]
    trigrams: dict[str, Counts]  # by the tokeniser's number
    examples: dict[str, Examples]  # by job


class TokenAccumulator:
    def __init__(self, system: PprlmSystem, languages: tuple[str, ...]) -> None:
        check_has_languages(languages, system.languages)
        self._languages = languages
        self._tokenisers = {str(number): each for number, each in enumerate(system.tokenisers)}
        self._trigrams = dict.fromkeys(self._tokenisers, Counts.of(np.zeros(0, int)))
        self._held: dict[str, list[np.ndarray]] = defaultdict(list)
        self._vectors: dict[str, list[np.ndarray]] = defaultdict(list)
        self._segments: list[tuple[int, int]] = []

    def count(self, language: int, frames: np.ndarray) -> None:
        for name, tokeniser in self._tokenisers.items():
            self._held[name].append(trigram_keys(tokeniser.recogniser.recognise(frames).phones, language))
            if len(self._held[name]) == HELD_CLIPS:
                self._flush(name)

    def _flush(self, name: str) -> None:
        self._trigrams[name] += Counts.of(np.concatenate(self._held.pop(name)))

    def add_example(self, language: int, segment: np.ndarray) -> None:
        self._segments.append((language, len(segment)))
        for name, tokeniser in self._tokenisers.items():
            if tokeniser.discriminative:
                self._vectors[name].append(expected.supervector(tokeniser.recogniser, segment))

    def stats(self, job: str) -> TokenStats:
        for name in list(self._held):
            self._flush(name)
        labels, frames = np.array(self._segments, int).reshape(-1, 2).T
        vectors = {name: np.array(self._vectors.pop(name)) for name in list(self._vectors)}
        return TokenStats(self._languages, self._trigrams, {job: Examples(labels, frames, vectors)})


def estimate(system: PprlmSystem, stats: TokenStats, penalty: float) -> PprlmSystem:
    """Add to what the system knows: nothing yet, or another channel, or fewer languages."""
    batches = [batch for batch in stats.examples.values() if len(batch.labels)]
    if (
        len(stats.trigrams) != len(system.tokenisers)
        or not {*system.languages} <= {*stats.languages}
        or not batches
    ):
        raise PylidError(
            "the statistics do not fit the model; give every job's, and the model that they used"
        )
    places, count = [stats.languages.index(language) for language in system.languages], len(stats.languages)
    trained = []
    for number, each in enumerate(system.tokenisers):
        ngrams = each.ngrams.for_languages(places, count).with_counts(stats.trigrams[str(number)])
        classifier = None
        if each.discriminative:
            prior = each.classifier.for_languages(places, count) if each.classifier else None
            widths = expected.part_widths(each.recogniser)
            (classifier,) = fit_examples(prior, batches, str(number), widths, count, penalty)
        trained.append(replace(each, ngrams=ngrams, classifier=classifier))
    return PprlmSystem(stats.languages, tuple(trained))
