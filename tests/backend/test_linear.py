import numpy as np
from numpy.testing import assert_allclose

from pylid.backend.linear import RANK, VARIANCE_FLOOR, Moments, fit_linear, with_prior


def random_moments(dimension, seed=0, clips=(20.0, 20.0, 20.0)):
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(dimension, dimension)) * rng.uniform(0.5, 2, dimension)
    return Moments(np.array(clips), rng.normal(5, 1, (len(clips), dimension)), mixing.T @ mixing)


def test_a_score_is_the_whitened_vectors_reach_along_the_languages_mean():
    moments, vector, centre = random_moments(12), np.linspace(0, 9, 12), np.full(12, 4.0)
    variances = moments.covariance.diagonal()
    shrunk = 0.7 * moments.covariance + 0.3 * np.diag(variances + VARIANCE_FLOOR * variances.mean())
    whiten = np.linalg.inv(np.linalg.cholesky(shrunk))
    means = [whiten @ (mean - centre) for mean in moments.means]
    expected = [whiten @ (vector - centre) @ mean / np.linalg.norm(mean) for mean in means]
    assert_allclose(fit_linear(moments, 0.3, centre).score(vector), expected, atol=1e-4)


def test_speech_that_noise_draws_to_the_centre_keeps_its_language():
    means = np.random.default_rng(0).normal(size=(3, 400)) * [[0.3], [1], [3]]
    classifier = fit_linear(Moments(np.ones(3), means, np.eye(400)), 0.4, np.zeros(400))
    assert [classifier.score(0.2 * mean).argmax() for mean in means] == [0, 1, 2]


def test_an_ignored_shift_changes_no_score():
    moments = random_moments(40)
    shift = moments.means[0] - moments.means[1]
    plain, ignoring = (fit_linear(moments, 0.4, ignored=each) for each in (None, 1000 * shift[None]))
    assert np.abs(ignoring.weights @ shift).max() < 0.01 * np.abs(plain.weights @ shift).max()


def test_the_stored_covariance_keeps_the_variances_and_the_main_directions():
    small, large = random_moments(20), random_moments(2 * RANK)
    assert_allclose(fit_linear(small, 0.4).covariance(), small.covariance, atol=0.05)
    stored = fit_linear(large, 0.4).covariance()
    assert_allclose(stored.diagonal(), large.covariance.diagonal(), rtol=1e-5)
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
