import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp

from pylid.gmm.mmi import Criterion, MmiAccumulator, extended_baum_welch
from pylid.gmm.model import Gmms
from tests.twins import densities, draw, random_gmms


def clips_of(gmms, lengths=(20, 45, 33, 60)):
    """Language, frames and weight."""
    return [
        (n % len(gmms), draw(gmms, n % len(gmms), length, seed=n), 1 + n % 2)
        for n, length in enumerate(lengths)
    ]


def statistics(gmms, clips, criterion, **options):
    accumulator = MmiAccumulator(gmms, criterion, **options)
    for clip in clips:
        accumulator.add(*clip)
    return accumulator.stats()


def objective(weights, means, variances, clips, criterion):
    total = 0.0
    for language, frames, weight in clips:
        for segment in criterion.segments(frames):
            joint = [
                densities(*each, segment) + np.log(w)
                for w, *each in zip(weights, means, variances, strict=True)
            ]
            own = log_softmax(criterion.scale * logsumexp(joint, axis=2).mean(axis=1))[language]
            total += weight * len(segment) * (own if criterion.criterion == "mmi" else np.exp(own))
    return total


@pytest.mark.parametrize("name", ["mmi", "mce"])
def test_statistics_are_the_gradient_of_the_logged_objective(name):
    gmms, criterion = random_gmms(3, 3, 2, spread=0.4), Criterion(name, scale=2.5, segment_frames=30)
    clips = clips_of(gmms)
    stats = statistics(gmms, clips, criterion, min_weight=0).difference
    means, variances = gmms.means.astype(float), gmms.variances.astype(float)
    assert stats.objective == pytest.approx(
        objective(gmms.weights, means, variances, clips, criterion), rel=1e-4
    )

    n = stats.counts[..., None]
    spread = stats.squares - 2 * means * stats.sums + n * means**2
    gradients = (stats.sums - n * means) / variances, (spread / variances - n) / (2 * variances)
    for which, gradient in enumerate(gradients):
        for index in np.ndindex(means.shape):
            step = np.zeros((2, *means.shape))
            step[which][index] = 1e-5
            up, down = (
                objective(gmms.weights, *([means, variances] + s * step), clips, criterion) for s in (1, -1)
            )
            assert criterion.scale * gradient[index] == pytest.approx((up - down) / 2e-5, rel=2e-3, abs=2e-3)


def test_denominator_counts_share_out_every_frame():
    gmms = random_gmms(3, 70, 5, spread=0.4)
    stats = statistics(gmms, clips_of(gmms), Criterion(), min_weight=0)
    assert stats.denominator_counts.sum() == pytest.approx(stats.difference.frames, rel=1e-4)
    assert stats.difference.counts.sum() == pytest.approx(0, abs=1e-2)


@pytest.mark.parametrize("name", ["mmi", "mce"])
def test_training_raises_the_objective(name):
    clips, gmms = (
        clips_of(random_gmms(3, 8, 6, spread=0.5), [100] * 60),
        random_gmms(1, 4, 6, seed=1).select([0] * 3),
    )
    objectives = []
    for _ in range(8):
        stats = statistics(gmms, clips, Criterion(name, scale=2))
        objectives.append(stats.difference.objective_per_frame)
        gmms = extended_baum_welch(gmms, stats)
    assert (np.diff(objectives) > 0).all()
    assert objectives[-1] > objectives[0] + 0.3


def test_pruning_changes_the_step_by_under_two_per_cent():
    background = random_gmms(1, 64, 30, spread=0.5).select([0] * 4)
    gmms = Gmms(
        background.weights, background.means + random_gmms(4, 64, 30, 1, 0.15).means, background.variances
    )
    clips = clips_of(gmms, [300] * 40)
    pruned, exact = (
        extended_baum_welch(gmms, statistics(gmms, clips, Criterion(), **each))
        for each in ({}, {"min_weight": 0})
    )
    assert np.linalg.norm(pruned.means - exact.means) < 0.02 * np.linalg.norm(exact.means - gmms.means)


def test_a_gaussian_that_saw_nothing_stays_and_variances_stay_positive():
    gmms = random_gmms(2, 3, 2)
    clips = [
        (1 - language, frames, 50.0) for language, frames, _ in clips_of(gmms)
    ]  # labels reversed: large steps
    gmms.means[:, 0] = 1000
    updated = extended_baum_welch(gmms, statistics(gmms, clips, Criterion()), smoothing=0)
    np.testing.assert_allclose(updated.means[:, 0], 1000)
    np.testing.assert_allclose(updated.variances[:, 0], gmms.variances[:, 0], rtol=1e-6)
    assert (updated.variances > 0.1).all()


@pytest.mark.parametrize("length", [0, 1, 149, 449, 450, 451, 750, 10007])
def test_segments_cover_the_clip_and_fit_the_buffers(length):
    sizes = [len(segment) for segment in Criterion(segment_frames=300).segments(np.zeros((length, 1)))]
    assert sum(sizes) == length
    assert all(0 < size <= 450 for size in sizes)


@pytest.mark.parametrize(("name", "weight"), [("mce", 1.0), ("mmi", 0.01)])
def test_competitors_count_among_many_languages_and_at_a_low_weight(name, weight):
    gmms = random_gmms(1, 4, 3).select([0] * 100)
    counts = statistics(gmms, [(0, draw(gmms, 0, 300), weight)], Criterion(name)).difference.counts
    assert counts[1:].sum() == pytest.approx(-counts[0].sum(), rel=1e-3)
