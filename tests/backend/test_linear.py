import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from pylid.backend.linear import RANK, VARIANCE_FLOOR, Moments, fit_linear, with_prior


def random_moments(dimension, seed=0, clips=(20.0, 20.0, 20.0)):
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(dimension, dimension)) * rng.uniform(0.5, 2, dimension)
    return Moments(np.array(clips), rng.normal(5, 1, (len(clips), dimension)), mixing.T @ mixing)


def test_scores_are_gaussian_log_likelihoods():
    moments, vector = random_moments(12), np.linspace(0, 9, 12)
    variances = moments.covariance.diagonal()
    shrunk = 0.7 * moments.covariance + 0.3 * np.diag(variances + VARIANCE_FLOOR * variances.mean())
    expected = np.array([multivariate_normal(mean, shrunk).logpdf(vector) for mean in moments.means])
    scores = fit_linear(moments, 0.3).score(vector)
    assert_allclose(scores - scores.mean(), expected - expected.mean(), atol=1e-5)


def test_a_language_with_few_clips_is_not_scored_down():
    rng, clips = np.random.default_rng(0), np.array([5.0, 500.0])
    means = rng.normal(size=(2, 400)) / np.sqrt(clips)[:, None]  # both are truly zero
    few, many = fit_linear(Moments(clips, means, np.eye(400)), 0.4).score(np.zeros(400))
    assert abs(few - many) < 8  # uncorrected, it is 40


def test_the_stored_covariance_keeps_the_variances_and_the_main_directions():
    small, large = random_moments(20), random_moments(2 * RANK)
    assert_allclose(fit_linear(small, 0.4).covariance(), small.covariance, atol=0.05)
    stored = fit_linear(large, 0.4).covariance()
    assert_allclose(stored.diagonal(), large.covariance.diagonal())
    assert np.linalg.norm(stored - large.covariance) < 0.2 * np.linalg.norm(large.covariance)


def test_a_single_example_a_language_is_enough():
    means = np.eye(3, 8)
    classifier = fit_linear(Moments(np.ones(3), means, np.zeros((8, 8))), 0.4)
    assert [classifier.score(mean).argmax() for mean in means] == [0, 1, 2]


def test_the_prior_follows_the_channel_and_leaves_a_new_language_alone():
    prior = random_moments(6, clips=(90.0, 30.0, 0.0))
    new = random_moments(6, seed=1, clips=(10.0, 10.0, 10.0))
    new.means[:2] = prior.means[:2] + 3
    pooled = with_prior(new, prior)
    assert_allclose(pooled.means, new.means)
    assert_allclose(pooled.covariance, 0.8 * prior.covariance + 0.2 * new.covariance)
    assert pooled.clips.tolist() == [100, 40, 10]
