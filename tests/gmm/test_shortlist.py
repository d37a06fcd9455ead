from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp

from pylid.gmm.mmi import Criterion, MmiAccumulator, extended_baum_welch
from pylid.gmm.model import Gmms
from pylid.gmm.posteriors import Mixtures
from pylid.gmm.shortlist import list_length, saves_time
from pylid.hmm.ergodic import Ergodic
from tests.twins import densities, draw, random_gmms, weighted_densities


def adapted(languages, gaussians, dimension, shortlist):
    """Mixtures that have each moved a little from one background model."""
    background = random_gmms(1, gaussians, dimension, spread=0.6).select([0] * languages)
    moves = random_gmms(languages, gaussians, dimension, seed=1, spread=0.15)
    gmms = Gmms(moves.weights, background.means + moves.means, background.variances, shortlist=shortlist)
    assert saves_time(gmms)
    return gmms


@given(
    st.sampled_from([7, 16, 17, 35]),
    st.integers(100, 200),
    st.integers(1, 45),
    st.integers(1, 20),
    st.integers(1, 500),
)
def test_the_listed_gaussians_are_the_selectors_best_and_are_scored_exactly(
    languages, gaussians, dimension, shortlist, length
):
    gmms = adapted(languages, gaussians, dimension, shortlist)
    frames = draw(gmms, 0, length)
    count, block = next(Mixtures(gmms).blocks(frames))
    frames = frames[:count]
    means = gmms.means.mean(axis=0)
    variances = gmms.variances.mean(axis=0) + gmms.means.var(axis=0)
    selector = densities(means, variances, frames) + np.log(gmms.weights.mean(axis=0))
    joint = weighted_densities(gmms, languages - 1, frames)
    for t in range(0, count, 7):
        used = block.values[:languages, t].any(axis=0)
        listed = block.gaussians[t, used]
        assert 1 <= len({*listed}) == len(listed) <= shortlist
        # The threshold is found to a quarter of a nat, and never lies more than 32 under the best.
        cut_off = max(np.sort(selector[t])[-shortlist], selector[t].max() - 32)
        assert np.delete(selector[t], listed).max() < cut_off + 0.26
        total = logsumexp(joint[t, listed])
        assert block.log_likelihoods[t, languages - 1] == pytest.approx(total, abs=1e-3)
        np.testing.assert_allclose(
            block.values[languages - 1, t, used], np.exp(joint[t, listed] - total), atol=1e-3
        )


@pytest.fixture(scope="module")
def listed_and_exact():
    gmms = adapted(12, 256, 42, list_length(256))
    return gmms, replace(gmms, shortlist=0)


def test_a_shortlist_moves_a_score_by_under_a_hundredth_a_frame(listed_and_exact):
    frames = draw(listed_and_exact[0], 3, 1000)
    transitions = np.random.default_rng(0).dirichlet(np.full(256, 2), (12, 256))
    for score in (
        lambda gmms: Mixtures(gmms).mean_log_likelihoods(frames),
        lambda gmms: Ergodic(gmms, transitions).log_likelihoods(frames, viterbi=True) / len(frames),
        lambda gmms: Ergodic(gmms, transitions).log_likelihoods(frames, viterbi=False) / len(frames),
    ):
        listed, exact = map(score, listed_and_exact)
        assert 0 < abs(listed - exact).max() < 0.01


def test_a_shortlist_changes_mmis_step_by_under_five_per_cent(listed_and_exact):
    def step(gmms):
        accumulator = MmiAccumulator(gmms, Criterion())
        for clip in range(48):
            accumulator.add(clip % 12, draw(gmms, clip % 12, 400, seed=clip))
        return extended_baum_welch(gmms, accumulator.stats(), inertia=10).means - gmms.means

    listed, exact = map(step, listed_and_exact)
    assert 0 < np.linalg.norm(listed - exact) < 0.05 * np.linalg.norm(exact)


def test_equal_gaussians_and_wild_frames_still_get_a_score():
    same = adapted(12, 120, 5, 16)
    same = replace(same, weights=np.full((12, 120), 1 / 120), means=np.zeros_like(same.means))
    same = replace(same, variances=np.ones_like(same.means))
    frames = np.array([[0.0] * 5, [1e3] * 5, [-1e8] * 5, [1e17] * 5])
    assert np.isfinite(Mixtures(same).mean_log_likelihoods(frames)).all()


def test_few_languages_are_scored_exactly():
    gmms = random_gmms(3, 256, 10)
    frames = draw(gmms, 0, 100)
    listed, exact = (
        Mixtures(each).mean_log_likelihoods(frames) for each in (replace(gmms, shortlist=32), gmms)
    )
    assert (listed == exact).all()
