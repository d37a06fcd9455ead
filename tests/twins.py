"""Slow, obvious versions of the Gaussian arithmetic, and random models to compare on."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from pylid.gmm.model import Gmms


def random_gmms(mixtures, gaussians, dimension, seed=0, spread=1.0):
    rng = np.random.default_rng(seed)
    shape = (mixtures, gaussians, dimension)
    weights = rng.dirichlet(np.full(gaussians, 5), mixtures)
    return Gmms(weights, spread * rng.standard_normal(shape), rng.uniform(0.5, 1.5, shape))


def draw(gmms, mixture, count, seed=0):
    rng = np.random.default_rng(seed)
    weights = gmms.weights[mixture].astype(float)
    chosen = rng.choice(gmms.gaussians, count, p=weights / weights.sum())
    return rng.normal(gmms.means[mixture, chosen], np.sqrt(gmms.variances[mixture, chosen])).astype(
        np.float32
    )


def densities(means, variances, frames):
    """(frames, gaussians) log densities, unweighted."""
    return norm.logpdf(frames[:, None].astype(float), means, np.sqrt(variances, dtype=float)).sum(axis=2)


def weighted_densities(gmms, mixture, frames):
    return densities(gmms.means[mixture], gmms.variances[mixture], frames) + np.log(gmms.weights[mixture])


def log_likelihoods(gmms, frames):
    return np.array([logsumexp(weighted_densities(gmms, each, frames), axis=1) for each in range(len(gmms))])


def posteriors(gmms, mixture, frames):
    joint = weighted_densities(gmms, mixture, frames)
    return np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
