from collections import Counter

import numpy as np
import pytest

from pylid.backend import ridge
from pylid.backend.metrics import balanced_weights
from pylid.hmm import ngrams
from pylid.hmm.ngrams import BACK_OFF, Counts, Ngrams, trigram_keys

STRINGS = [np.random.default_rng(seed).choice([0, 1, 2, 255], 60) for seed in range(3)]


def trained(strings=STRINGS):
    counts = [Counts.of(trigram_keys(phones, language)) for language, phones in enumerate(strings)]
    return Ngrams.empty(256, 3, 5.0).for_languages([], len(strings)).with_counts(sum(counts[1:], counts[0]))


def slow_probability(gram, language):
    if not gram:
        return 1 / 256
    padded = [(0, 0, *phones) for phones in STRINGS]
    seen = [Counter(each[end - len(gram) : end] for end in range(3, len(each) + 1)) for each in padded]
    counts = [each[gram] for each in seen]
    histories = [sum(count for other, count in each.items() if other[:-1] == gram[:-1]) for each in seen]
    background = (sum(counts) + BACK_OFF * slow_probability(gram[1:], language)) / (sum(histories) + BACK_OFF)
    return (counts[language] + 5 * background) / (histories[language] + 5)


def test_probabilities_match_plain_counting():
    padded = (0, 0, 1, 255, 255, 7, 2, 0)
    wanted = [
        [
            [slow_probability(padded[end - order : end], language) for language in range(3)]
            for end in range(3, 9)
        ]
        for order in (1, 2, 3)
    ]
    np.testing.assert_allclose(np.exp(trained().log_probabilities(np.array(padded[2:]))), wanted)


@pytest.mark.parametrize("most", [10, 1000])
def test_every_estimate_is_a_distribution_even_when_pruned(monkeypatch, most):
    monkeypatch.setattr(ngrams, "MOST_GRAMS", most)
    model = trained()
    assert len(np.unique(model.orders[2].split()[1])) <= most
    totals = sum(np.exp(model.log_probabilities(np.array([1, 2, phone]))[:, -1]) for phone in range(256))
    np.testing.assert_allclose(totals, 1)


def test_adding_a_language_equals_training_with_it():
    added = trained(STRINGS[::2]).for_languages([0, 2], 3).with_counts(Counts.of(trigram_keys(STRINGS[1], 1)))
    np.testing.assert_allclose(added.log_probabilities(STRINGS[0]), trained().log_probabilities(STRINGS[0]))


def test_small_counts_do_not_overflow():
    counts = Counts.of(np.zeros(200, int))
    assert (counts + counts).counts.tolist() == [400]


def test_ridge_regression_matches_the_normal_equations(monkeypatch):
    monkeypatch.setattr(ridge, "BLOCK_COLUMNS", 16)
    rng = np.random.default_rng(0)
    vectors, labels = rng.standard_normal((50, 60)).astype(np.float16), rng.integers(3, size=50)
    worth, batches = rng.uniform(0.2, 1, 50), [vectors[:7], vectors[7:]]
    model, weights = ridge.untrained((40, 20), batches, 3), np.zeros((61, 3))
    parts = np.split(vectors - vectors.mean(axis=0, dtype=float), [40], axis=1)
    inputs = np.c_[
        *(part / np.linalg.norm(part, axis=1, keepdims=True) / 2**0.5 for part in parts), np.ones(50)
    ]
    weighted = inputs.T * 50 * balanced_weights(labels, worth)
    for _ in range(2):  # the second fit has the first as its prior
        (model,) = ridge.fit_ridges(model, batches, labels, worth, 0.5, [labels >= 0])
        weights = np.linalg.solve(
            weighted @ inputs + 0.5 * np.eye(61), weighted @ np.eye(3)[labels] + 0.5 * weights
        )
        np.testing.assert_allclose([model.score(vector) for vector in vectors], inputs @ weights, atol=2e-3)
