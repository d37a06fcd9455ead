from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pylid.errors import PylidError
from pylid.systems import quadratic
from pylid.systems.quadratic import accumulate, second_moments

DIMENSION = 8


def segment(language, seed, rows=60):
    """Languages differ only in which two columns go together."""
    rows = np.random.default_rng([language, seed]).standard_normal((rows, DIMENSION), np.float32)
    rows[:, language + 1] += rows[:, 0]
    return rows


def stats_of(languages, seeds, job="1"):
    labelled = [
        (number, seed % 5, segment(int(name), seed))
        for number, name in enumerate(languages)
        for seed in seeds
    ]
    return accumulate(labelled, tuple(languages), DIMENSION, job)


def estimate(*arguments):
    return quadratic.estimate(*arguments)[0]


def named(system, language, rows=60):
    scores = [system.score({"bn": segment(language, seed, rows)})[0] for seed in range(100, 110)]
    return {system.languages[each.argmax()] for each in scores}


@given(st.integers(1, 40))
def test_the_moments_agree_with_their_slow_twin(count):
    rows = segment(0, count, count)
    units = [row / np.linalg.norm(row) for row in rows.astype(float)]
    weights = [1 / sum((row @ other) ** 2 for other in units) for row in units]
    moments = DIMENSION * np.average([np.outer(row, row) for row in units], axis=0, weights=weights)
    assert_allclose(second_moments(rows), moments[np.tril_indices(DIMENSION)], atol=1e-5)
    assert_allclose(rows, segment(0, count, count))


def test_silence_gives_finite_moments():
    assert np.isfinite(second_moments(np.zeros((300, DIMENSION), np.float32))).all()


def test_it_tells_apart_languages_with_equal_means_in_clips_of_any_length():
    system = estimate(stats_of("012", range(20)), 0.3)
    assert [named(system, language, rows) for rows in (100, 1000) for language in range(3)] == [
        *map(set, "012")
    ] * 2


def test_jobs_add_up_to_the_whole():
    parts = stats_of("01", range(5)) + stats_of("01", (), "2") + stats_of("01", range(5, 9), "3")
    weights = [estimate(stats, 0.3).classifier.weights for stats in (parts, stats_of("01", range(9)))]
    assert_allclose(*weights, atol=2e-3)


def test_adapting_adds_a_language_and_needs_the_old_ones():
    prior = estimate(stats_of("02", range(20)), 0.3)
    grown = estimate(stats_of("012", range(20, 30)), 0.3, prior)
    assert [named(grown, language, 200) for language in range(3)] == [*map(set, "012")]
    with pytest.raises(PylidError, match="2"):
        estimate(stats_of("01", range(5)), 0.3, prior)


def test_a_twin_is_the_fit_without_its_fold():
    stats = replace(stats_of("01", range(20)), clips={"clip": 3})
    prior = estimate(stats_of("01", range(30, 33)), 0.3)  # so that all of them have one centre
    twin = quadratic.estimate(stats, 0.3, prior)[1].systems[3]
    wanted = estimate(stats_of("01", [seed for seed in range(20) if seed % 5 != 3]), 0.3, prior)
    assert_allclose(twin.classifier.weights, wanted.classifier.weights, atol=2e-3)
