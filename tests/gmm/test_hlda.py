import numpy as np
import pytest
from scipy.linalg import subspace_angles

from pylid.gmm.hlda import MIN_POSTERIOR, Covariances, FullAccumulator, FullStats, estimate_hlda, update_rows
from tests.twins import draw, posteriors, random_gmms


def stats_of(classes):
    lower = np.tril_indices(classes[0].shape[1])
    triangles = [(frames.T @ frames)[lower] for frames in classes]
    return FullStats(
        np.array([len(each) for each in classes], float), np.sum(classes, axis=1), np.array(triangles)
    )


def planted(seed):
    """Classes of one mean, whose variances differ in two of eight directions. Returns those directions too."""
    rng = np.random.default_rng(seed)
    mixing = rng.standard_normal((8, 8))
    scales = [np.r_[np.exp(rng.normal(0, 0.7, 2)), np.ones(6)] for _ in range(12)]
    return [rng.standard_normal((3000, 8)) * scale @ mixing.T for scale in scales], np.linalg.inv(mixing)[:2]


@pytest.mark.parametrize("dimension", [1, 5, 16, 23])
def test_full_statistics_match_the_twin(dimension):
    gmms = random_gmms(2, 7, dimension, spread=0.5)
    frames, accumulator = draw(gmms, 1, 500), FullAccumulator(gmms)
    accumulator.add(1, frames)
    gamma = posteriors(gmms, 1, frames)
    gamma[gamma < MIN_POSTERIOR] = 0
    rows, columns = np.tril_indices(dimension)
    np.testing.assert_allclose(accumulator.stats().sums[7:], gamma.T @ frames, atol=2e-3)
    np.testing.assert_allclose(
        accumulator.stats().triangles[7:], gamma.T @ (frames[:, rows] * frames[:, columns]), atol=2e-3
    )


@pytest.mark.parametrize("seed", range(4))
def test_finds_a_subspace_that_differs_in_variance_only(seed):
    classes, directions = planted(seed)
    *_, (transform, _) = estimate_hlda(Covariances(stats_of(classes), 1.0), 2)
    assert np.degrees(subspace_angles(transform.T, directions.T).max()) < 5


@pytest.mark.parametrize("kept", [1, 3, 8])
def test_the_objective_is_the_likelihood_and_never_falls(kept):
    classes, _ = planted(0)
    covariances, matrix, objectives = Covariances(stats_of(classes), 1e-9), np.eye(8), []
    for _ in range(15):
        objectives.append(covariances.objective(matrix, kept))
        matrix = update_rows(matrix, kept, covariances)
    assert (np.diff(objectives) > -1e-9).all()
    assert objectives[-1] > objectives[0] + 1
    projected = np.array(classes) @ matrix.T
    spread = (
        np.log(projected.var(axis=1)[:, :kept]).sum(axis=1).mean()
        + np.log(projected.var(axis=(0, 1))[kept:]).sum()
    )
    assert covariances.objective(matrix, kept) == pytest.approx(
        np.linalg.slogdet(matrix)[1] - spread / 2, abs=0.01
    )


def test_classes_with_too_few_frames_are_no_obstacle():
    classes = list(np.random.default_rng(0).standard_normal((30, 2, 6)))
    *_, (transform, objective) = estimate_hlda(Covariances(stats_of(classes), 100.0), 4)
    assert np.linalg.matrix_rank(transform) == 4
    assert np.isfinite(objective)


def test_pruning_turns_the_subspace_by_under_three_degrees():
    gmms, transforms = random_gmms(1, 16, 10, spread=np.r_[[2.0] * 4, [0.1] * 6]), []
    for min_posterior in (MIN_POSTERIOR, 0):
        accumulator = FullAccumulator(gmms, min_posterior)
        accumulator.add(0, draw(gmms, 0, 20000))
        *_, (transform, _) = estimate_hlda(Covariances(accumulator.stats(), 100.0), 4)
        transforms.append(transform.T)
    assert np.degrees(subspace_angles(*transforms).max()) < 3
