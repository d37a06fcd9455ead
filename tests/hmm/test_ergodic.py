import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from pylid.hmm.ergodic import Ergodic, TransitionAccumulator, estimate_transitions
from pylid.systems.ergodic import ErgodicSystem, as_ergodic
from pylid.systems.gmm import GmmSystem
from tests.twins import densities, draw, random_gmms


def random_model(states, dimension, spread=1.0):
    transitions = np.random.default_rng(1).dirichlet(np.ones(states), (2, states))
    return Ergodic(random_gmms(2, states, dimension, spread=spread), transitions)


def every_path(model, language, frames):
    """Each sequence of states, and its log probability."""
    emissions = densities(model.gmms.means[language], model.gmms.variances[language], frames)
    paths = np.array(list(itertools.product(range(model.gmms.gaussians), repeat=len(frames))))
    moves = np.log(model.transitions[language, paths[:, :-1], paths[:, 1:]]).sum(axis=1)
    return paths, np.log(model.gmms.weights[language, paths[:, 0]]) + moves + emissions[
        range(len(frames)), paths
    ].sum(axis=1)


@pytest.mark.parametrize("with_hlda", [False, True])
@pytest.mark.parametrize(("viterbi", "combine"), [(True, np.max), (False, logsumexp)])
@pytest.mark.parametrize(("states", "length"), [(1, 3), (3, 1), (3, 7), (70, 2)])
def test_both_evaluations_match_brute_force(states, length, viterbi, combine, with_hlda):
    model, rng = random_model(states, 3), np.random.default_rng(0)
    transform = rng.normal(0, 0.5, (3, 5)).astype(np.float32) if with_hlda else None
    system = ErgodicSystem.of(GmmSystem(("a", "b"), model.gmms, transform), model.transitions, viterbi)
    frames = rng.standard_normal((length, 5 if with_hlda else 3)).astype(np.float32)
    seen = frames @ transform.T if with_hlda else frames
    expected = [combine(every_path(system.hmms, language, seen)[1]) / length for language in (0, 1)]
    np.testing.assert_allclose(system.score({"feats": frames})[0], expected, atol=1e-3)


def test_untrained_transitions_give_the_gmms_scores():
    system = GmmSystem(("a", "b"), random_gmms(2, 20, 6))
    frames = draw(system.gmms, 0, 500)
    full = as_ergodic(system).hmms.log_likelihoods(frames, viterbi=False) / len(frames)
    np.testing.assert_allclose(full, system.score({"feats": frames})[0], atol=1e-3)


@pytest.mark.parametrize("viterbi", [True, False])
def test_the_beam_moves_a_score_by_under_two_thousandths_a_frame(viterbi):
    model = random_model(128, 20, spread=0.6)
    frames = draw(model.gmms, 0, 600)
    pruned, exact = model.log_likelihoods(frames, viterbi), model.log_likelihoods(frames, viterbi, beam=0)
    assert abs(pruned - exact).max() < 2e-3 * len(frames)


def test_transition_counts_match_brute_force():
    model = random_model(3, 2)
    frames, accumulator = draw(model.gmms, 1, 6), TransitionAccumulator(model, beam=0)
    accumulator.add(1, frames)
    paths, logs = every_path(model, 1, frames)
    expected = np.zeros((3, 3))
    np.add.at(expected, (paths[:, :-1], paths[:, 1:]), np.exp(logs - logsumexp(logs))[:, None])
    np.testing.assert_allclose(accumulator.stats().counts[1], expected, atol=1e-4)
    assert accumulator.stats().log_likelihood == pytest.approx(logsumexp(logs), abs=1e-3)


def test_training_recovers_the_transitions():
    truth, rng, states = random_model(4, 6, spread=2.0), np.random.default_rng(0), [0]
    for _ in range(12000):
        states.append(rng.choice(4, p=truth.transitions[0, states[-1]]))
    frames = rng.normal(truth.gmms.means[0, states], np.sqrt(truth.gmms.variances[0, states]))
    model = Ergodic(truth.gmms, np.full((2, 4, 4), 0.25))
    for _ in range(3):
        accumulator = TransitionAccumulator(model)
        accumulator.add(0, frames)
        model = Ergodic(
            truth.gmms, estimate_transitions(accumulator.stats().counts, truth.gmms.weights[:, None], 1.0)
        )
    np.testing.assert_allclose(model.transitions[0], truth.transitions[0], atol=0.04)
    np.testing.assert_allclose(
        model.transitions[1, 2], truth.gmms.weights[1], atol=1e-6
    )  # unseen: the weights
