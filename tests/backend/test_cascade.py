import numpy as np
import pytest
from scipy.special import softmax

from pylid.backend.cascade import fit_cascade


def calibrated_scores(count, seed):
    """Labels, and the log-likelihoods of a quick system and of a slow one that has its evidence and more."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(8, size=count)
    quick, more = (2.4 * rng.normal(2.4 * np.eye(8)[labels]) for _ in range(2))
    return labels, quick, quick + more


@pytest.mark.parametrize("loss", [0.005, 0.01, 0.03])
def test_new_clips_lose_what_was_stated(loss):
    _, quick, slow = calibrated_scores(3000, 0)
    cascade = fit_cascade(None, quick, slow, np.ones(3000), loss)
    labels, quick, slow = calibrated_scores(100_000, 1)
    is_sure = softmax(quick, axis=1).max(axis=1) >= cascade.threshold
    answers = np.where(is_sure, quick.argmax(axis=1), slow.argmax(axis=1))
    assert np.mean(answers != labels) - np.mean(slow.argmax(axis=1) != labels) == pytest.approx(loss, rel=0.3)
    assert is_sure.mean() == pytest.approx(cascade.share, abs=0.03)


def test_a_quick_system_that_is_as_good_answers_when_as_sure_as_on_dev():
    _, quick, _ = calibrated_scores(100, 0)
    cascade = fit_cascade(None, quick, quick, np.ones(100), 0.0)
    assert (cascade.threshold, cascade.share) == pytest.approx((softmax(quick, axis=1).max(axis=1).min(), 1))
