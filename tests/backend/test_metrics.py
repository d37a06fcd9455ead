import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import norm

from pylid.backend.metrics import OUT_OF_SET, Detector, Evaluation, best_scale, calibration_error, limits_of
from pylid.backend.posteriors import log_likelihood_ratios


def calibrated_trials(count, languages=4, distance=1.5, seed=0):
    """Unit Gaussians about the corners of a simplex, and their true log-likelihoods."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % languages
    return distance * (rng.standard_normal((count, languages)) + distance * np.eye(languages)[labels]), labels


@given(st.lists(st.floats(-500, 500), min_size=2, max_size=6))
def test_ratios_are_against_the_mean_of_the_others(scores):
    twin = [own - logsumexp(np.delete(scores, at), b=1 / (len(scores) - 1)) for at, own in enumerate(scores)]
    np.testing.assert_allclose(log_likelihood_ratios(np.array(scores)), twin, atol=1e-9)


def test_eer_of_two_gaussians_and_of_ties():
    is_target = np.arange(40000) % 4 == 0
    ratios = np.random.default_rng(0).standard_normal(40000) + 2 * is_target
    assert Detector(ratios, is_target).eer(np.ones(40000)) == pytest.approx(norm.cdf(-1), abs=0.005)
    assert Detector(np.zeros(40000), is_target).eer(np.ones(40000)) == pytest.approx(0.5)
    assert Detector(is_target * 1.0, is_target).eer(np.ones(40000)) == 0


@pytest.mark.parametrize("open_prior", [0.0, 0.2])
def test_cavg_is_lre07s(open_prior):
    scores, labels = calibrated_trials(203, 5)
    scores, labels = scores[:, :4], np.where(labels == 4, OUT_OF_SET, labels)
    accepted, costs = log_likelihood_ratios(scores) > 0, []
    for target in range(4):
        others = sum(
            (0.5 - open_prior) / 3 * accepted[labels == other, target].mean()
            for other in range(4)
            if other != target
        )
        out_of_set = open_prior * accepted[labels == OUT_OF_SET, target].mean()
        costs.append(0.5 * (1 - accepted[labels == target, target].mean()) + others + out_of_set)
    evaluation = Evaluation(scores, labels)
    assert (evaluation.open_set_cavg() if open_prior else evaluation.measures().cavg) == pytest.approx(
        np.mean(costs)
    )
    assert evaluation.measures() == Evaluation(scores[labels >= 0], labels[labels >= 0]).measures()


def test_a_clip_with_no_speech_is_wrong_even_in_the_first_language():
    measures = Evaluation(np.zeros((8, 4)), np.array([0, 0, 0, 0, 0, 1, 2, 3])).measures()
    assert measures == pytest.approx((1, 0.5, 0.5, 2))


def test_cllr_weighs_languages_equally_and_error_weighs_clips():
    scores = np.log([[0.8, 0.2]] * 4)
    measures = Evaluation(scores, np.array([0, 0, 0, 1])).measures()
    assert (measures.error, measures.cllr) == pytest.approx((0.25, -np.log2(0.8 * 0.2) / 2))


def test_intervals_count_speakers_not_clips():
    scores, labels = calibrated_trials(200)
    copied = Evaluation(np.repeat(scores, 9, axis=0), np.repeat(labels, 9))
    error = copied.measures().error
    low, high = limits_of(copied.resampled(np.repeat(np.arange(200), 9)))
    assert low.error < error < high.error
    assert high.error - low.error == pytest.approx(2 * 1.96 * np.sqrt(error * (1 - error) / 200), rel=0.2)


def test_true_likelihoods_are_calibrated():
    scores, labels = calibrated_trials(20000)
    assert calibration_error(scores, labels) < 0.01 < 0.1 < calibration_error(3 * scores, labels)
    assert best_scale(scores / 50, labels) == pytest.approx(50, rel=0.05)
