import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.identifier.turns import Transitions, best_path, estimated, turn_posteriors, with_penalty


def drawn(seed, windows=5, languages=3):
    random = np.random.default_rng(seed)
    rates = random.uniform(0.01, 0.9, windows)
    return random.normal(0, 2, (windows, languages)), Transitions(
        1 - rates, rates, random.dirichlet([2] * languages)
    )


def stories(scores, transitions):
    """Every choice of languages and of where turns begin, with its probability."""
    (windows, languages), (stay, turn, shares) = scores.shape, transitions
    for path in np.ndindex((languages,) * windows):
        for begins in np.ndindex((2,) * (windows - 1)):
            steps = (
                turn[t] * shares[path[t]] if is_new else stay[t] * (path[t] == path[t - 1])
                for t, is_new in enumerate(begins, 1)
            )
            prior = shares[path[0]] * np.prod(list(steps))
            yield path, (1, *begins), prior * np.exp(scores[range(windows), path].sum())


@given(seed=st.integers(0, 999))
def test_forward_backward_and_viterbi_agree_with_enumeration(seed):
    scores, transitions = drawn(seed, windows=4)
    begun, by_path = np.zeros_like(scores), {}
    for path, begins, probability in stories(scores, transitions):
        begun[range(len(path)), path] += probability * np.array(begins)
        by_path[path] = by_path.get(path, 0) + probability
    posteriors, evidence = turn_posteriors(np.exp(scores), transitions)
    np.testing.assert_allclose(posteriors, begun / sum(by_path.values()))
    assert evidence == pytest.approx(np.log(sum(by_path.values())))
    assert tuple(best_path(scores, transitions)) == max(by_path, key=by_path.get)


@pytest.mark.parametrize("penalty", [0, 1.5, 1e4])
def test_a_fixed_penalty_gives_the_best_path_under_it(penalty):
    scores = np.random.default_rng(0).normal(0, 2, (7, 3))
    paths = np.array(list(np.ndindex((3,) * 7)))
    totals = scores[range(7), paths].sum(axis=1) - penalty * (np.diff(paths) != 0).sum(axis=1)
    found = best_path(scores, with_penalty(7, np.zeros(3), penalty), may_repeat=False)
    assert list(found) == list(paths[totals.argmax()])


@pytest.mark.parametrize("turn", [1, 5, 400])
def test_the_rate_of_change_is_learnt_from_the_recording(turn):
    random = np.random.default_rng(0)
    truth = random.integers(8, size=400 // turn).repeat(turn)
    # Calibrated, and about four in five are right alone.
    scores = 2.5 * (random.standard_normal((400, 8)) + 2.5 * np.eye(8)[truth])
    transitions = estimated(scores, np.full(400, 0.8), np.zeros(8))
    assert transitions.turn[1] == pytest.approx(1 / turn, abs=0.1)
    right, alone = (
        np.mean(path == truth) for path in (best_path(scores, transitions), scores.argmax(axis=1))
    )
    assert right >= {1: alone - 0.02, 5: alone + 0.1, 400: 1}[turn]
