"""Adaptation (Timoshenko, section 3.1): one global, full MLLR matrix, and then MAP."""

from dataclasses import replace

import numpy as np

from pylid.gmm.ml import map_update
from pylid.gmm.model import Gmms, Stats


def _extended(means: np.ndarray) -> np.ndarray:
    return np.concatenate([means, np.ones((*means.shape[:-1], 1))], axis=-1)


def estimate_mllr(gmms: Gmms, stats: Stats, inertia: float) -> np.ndarray:
    """(dimension, dimension + 1): the likeliest [A b] for the means Aμ + b, row by row.

    `inertia` frames, spread over the Gaussians, say that the means are right as they are, so that little
    speech gives a small change.
    """
    means = gmms.means.reshape(-1, gmms.dimension).astype(float)
    prior = inertia / len(means)
    counts, sums = stats.counts.reshape(-1, 1) + prior, stats.sums.reshape(means.shape) + prior * means
    precisions, extended = 1 / gmms.variances.reshape(means.shape), _extended(means)
    rows = np.eye(gmms.dimension, gmms.dimension + 1)
    gradients = ((sums - counts * means) * precisions).T @ extended
    for row, weights, gradient in zip(rows, (counts * precisions).T, gradients, strict=True):
        # Fewer Gaussians than dimensions leave a row open; it then moves as little as it can.
        row += np.linalg.lstsq((extended.T * weights) @ extended, gradient, rcond=1e-10)[0]
    return rows


def adapt_gaussians(gmms: Gmms, stats: Stats, inertia: float, tau: float, means_only: bool) -> Gmms:
    """MAP for the Gaussians that were seen, from where MLLR puts them and leaves the rest.

    The paper moves means only. Noise and codecs change variances and weights too.
    """
    moved = replace(gmms, means=_extended(gmms.means) @ estimate_mllr(gmms, stats, inertia).T)
    adapted = map_update(moved, stats, tau)
    return replace(gmms, means=adapted.means) if means_only else adapted
