import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.errors import PylidError
from pylid.gmm.accumulate import Accumulator
from pylid.gmm.likelihood import frame_log_likelihoods
from pylid.gmm.ml import automatic_size, grow, map_update, ml_update
from pylid.gmm.model import Gmms
from tests.twins import draw, log_likelihoods, posteriors, random_gmms


def statistics(gmms, frames, mixture=0, weights=None, **options):
    accumulator = Accumulator(gmms, **options)
    accumulator.add(mixture, frames, weights)
    return accumulator.stats()


@given(st.integers(1, 3), st.integers(1, 140), st.integers(1, 60), st.integers(0, 400))
def test_likelihoods_match_the_twin(mixtures, gaussians, dimension, count):
    gmms = random_gmms(mixtures, gaussians, dimension)
    frames = draw(gmms, 0, count)
    np.testing.assert_allclose(frame_log_likelihoods(gmms, frames), log_likelihoods(gmms, frames), atol=2e-4)


def test_a_frame_far_from_every_gaussian_stays_finite():
    gmms, frames = random_gmms(1, 5, 4), np.full((1, 4), 1e4, np.float32)
    np.testing.assert_allclose(frame_log_likelihoods(gmms, frames), log_likelihoods(gmms, frames), rtol=1e-5)


def test_features_of_another_size_are_refused():
    with pytest.raises(PylidError, match="5 dimensions and the model 4"):
        frame_log_likelihoods(random_gmms(1, 2, 4), np.zeros((3, 5)))


@given(st.integers(1, 140), st.integers(1, 40), st.integers(1, 400))
def test_statistics_match_the_twin(gaussians, dimension, count):
    gmms = random_gmms(2, gaussians, dimension, spread=0.5)
    frames, weights = draw(gmms, 1, count), np.random.default_rng(0).random(count)
    stats, gamma = (
        statistics(gmms, frames, 1, weights, min_posterior=0),
        posteriors(gmms, 1, frames) * weights[:, None],
    )
    for ours, twin in [
        (stats.counts, gamma.sum(axis=0)),
        (stats.sums, gamma.T @ frames),
        (stats.squares, gamma.T @ frames**2),
    ]:
        np.testing.assert_allclose(ours[1], twin, atol=1e-3, rtol=1e-4)
        assert not ours[0].any()
    assert stats.objective == pytest.approx(weights @ log_likelihoods(gmms, frames)[1], rel=1e-5)


def test_pruning_moves_no_mean_by_more_than_a_hundredth_of_a_deviation():
    gmms = random_gmms(1, 128, 56, spread=0.4)
    frames = draw(gmms, 0, 30000)
    pruned, exact = (ml_update(statistics(gmms, frames, **each), 0.01) for each in ({}, {"min_posterior": 0}))
    assert abs(pruned.means - exact.means).max() < 0.01
    np.testing.assert_allclose(pruned.variances, exact.variances, rtol=0.01)


def test_statistics_of_parts_add_up():
    gmms = random_gmms(1, 8, 5)
    frames = draw(gmms, 0, 20000)
    whole, parts = statistics(gmms, frames), statistics(gmms, frames[:777]) + statistics(gmms, frames[777:])
    np.testing.assert_allclose(parts.squares, whole.squares, rtol=1e-5)
    assert parts.objective_per_frame == pytest.approx(whole.objective_per_frame)
    with pytest.raises(ValueError, match="counts"):
        whole + statistics(random_gmms(1, 1, 5), frames)


@pytest.mark.parametrize("seed", range(4))
def test_em_never_lowers_the_objective(seed):
    frames, gmms = draw(random_gmms(1, 12, 6, seed), 0, 4000), random_gmms(1, 16, 6, seed + 10, spread=0.5)
    objectives = []
    for _ in range(25):
        objectives.append(log_likelihoods(gmms, frames).mean())
        gmms = ml_update(statistics(gmms, frames), 0.2)
    assert (np.diff(objectives) > -1e-6).all()
    assert objectives[-1] > objectives[0] + 1


@pytest.mark.parametrize("gaussians", [4, 6])
def test_splitting_fits_as_well_as_the_true_mixture(gaussians):
    truth = random_gmms(1, 4, 8, spread=2.0)
    frames = draw(truth, 0, 8000)
    grown = ml_update(grow(frames, gaussians, 0.001), 0.001)
    for _ in range(20):
        grown = ml_update(statistics(grown, frames), 0.001)
    assert grown.gaussians == gaussians
    assert log_likelihoods(grown, frames).mean() > log_likelihoods(truth, frames).mean() - 0.05


def test_constant_features_and_idle_gaussians_give_a_usable_model():
    frames = np.c_[np.zeros(200), np.repeat([0.0, 1.0], 100)].astype(np.float32)
    gmms = ml_update(grow(frames, 16, 0.01), 0.01)
    assert gmms.gaussians == 16
    assert gmms.variances[..., 1].min() >= 0.01 * 0.25 * 0.999
    assert np.isfinite(frame_log_likelihoods(gmms, frames)).all()


def test_map_lies_between_the_prior_and_the_data():
    prior = Gmms(np.full((1, 2), 0.5), np.array([[[0.0], [100.0]]]), np.ones((1, 2, 1)))
    adapted = map_update(prior, statistics(prior, np.full((48, 1), 2.0)), tau=16)
    np.testing.assert_allclose(adapted.means.ravel(), [1.5, 100])
    np.testing.assert_allclose(adapted.weights.ravel(), [0.8, 0.2])
    np.testing.assert_allclose(adapted.variances.ravel(), [(48 * 0.5**2 + 64) / (48 + 64), 1], rtol=1e-6)


@pytest.mark.parametrize(("minutes", "own", "shared"), [(0.1, 4, 16), (8, 256, 256), (6000, 2048, 256)])
def test_sizes_follow_the_amount_of_speech(minutes, own, shared):
    frames = [int(minutes * 6000)] * 3
    assert (automatic_size(frames, shared=False), automatic_size(frames, shared=True)) == (own, shared)
