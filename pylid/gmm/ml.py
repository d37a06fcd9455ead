"""Maximum-likelihood training by EM, growth by splitting, and MAP adaptation."""

import numpy as np

from pylid.gmm.accumulate import Accumulator
from pylid.gmm.model import Gmms, Stats

SPLIT_DEVIATIONS = 0.2  # how far each half of a split moves, in every dimension
MIN_COUNT = 3.0  # a Gaussian with fewer frames has no usable variance
SMALLEST_VARIANCE = 1e-6  # for a dimension that never changes
VARIANCE_CAUTION = 4  # a variance needs this many times the frames that a mean needs
MAP_FLOOR = 0.1  # of the prior's variance
ITERATIONS_A_SPLIT = 4
FRAMES_A_GAUSSIAN = 400  # while a mixture grows, more add time and nothing else


def pooled_variance(stats: Stats) -> np.ndarray:
    """(mixtures, 1, dimension): the variance of all of each mixture's frames."""
    total = stats.counts.sum(axis=1)[:, None, None].clip(1e-30)
    mean = stats.sums.sum(axis=1, keepdims=True) / total
    return (stats.squares.sum(axis=1, keepdims=True) / total - mean**2).clip(0)


def maximise(stats: Stats, floor: np.ndarray | float) -> Gmms:
    """The M step, with no regard for Gaussians that saw too little."""
    counts = stats.counts.clip(1e-30)
    means = stats.sums / counts[..., None]
    variances = np.maximum(stats.squares / counts[..., None] - means**2, floor)
    return Gmms(counts / counts.sum(axis=1, keepdims=True), means, variances.clip(SMALLEST_VARIANCE))


def ml_update(stats: Stats, variance_floor: float, gaussians: int | None = None) -> Gmms:
    """The M step, growing to `gaussians`. A starved Gaussian makes way for a split of the heaviest.

    Variances are floored at that share of the pooled variance.
    """
    gmms = maximise(stats, variance_floor * pooled_variance(stats))
    grown = []
    for mixture, counts in enumerate(stats.counts):
        alive = counts >= min(MIN_COUNT, counts.max())
        parameters = gmms.weights[mixture, alive], gmms.means[mixture, alive], gmms.variances[mixture, alive]
        grown.append(split(*parameters, gaussians or gmms.gaussians))
    return Gmms(*map(np.stack, zip(*grown, strict=True)))


def split(
    weights: np.ndarray,
    means: np.ndarray,
    variances: np.ndarray,
    gaussians: int,
    deviations: float = SPLIT_DEVIATIONS,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Grow one mixture by halving its heaviest Gaussians."""
    while len(weights) < gaussians:
        heaviest = np.sort(np.argsort(-weights, kind="stable")[: gaussians - len(weights)])
        signs = np.random.default_rng(len(weights)).choice([-1.0, 1.0], means[heaviest].shape)
        step = deviations * signs * np.sqrt(variances[heaviest])
        weights = np.concatenate([weights, weights[heaviest] / 2])
        means = np.concatenate([means, means[heaviest] + step])
        variances = np.concatenate([variances, variances[heaviest]])
        weights[heaviest] /= 2
        means[heaviest] -= step
    return weights / weights.sum(), means, variances


def grow(frames: np.ndarray, gaussians: int, variance_floor: float) -> Stats:
    """EM on frames in memory, doubling from one Gaussian. Returns the last statistics."""
    gmms = Gmms(np.ones((1, 1)), np.zeros((1, 1, frames.shape[1])), np.ones((1, 1, frames.shape[1])))
    while True:
        stride = max(1, len(frames) // (FRAMES_A_GAUSSIAN * max(gmms.gaussians, 16)))
        sample = np.ascontiguousarray(frames[::stride])
        for _ in range(ITERATIONS_A_SPLIT):
            accumulator = Accumulator(gmms)
            accumulator.add(0, sample)
            stats = accumulator.stats()
            gmms = ml_update(stats, variance_floor)
        if gmms.gaussians == gaussians:
            return stats
        gmms = ml_update(stats, variance_floor, min(2 * gmms.gaussians, gaussians))


def map_update(prior: Gmms, stats: Stats, tau: np.ndarray | float) -> Gmms:
    """Move each Gaussian towards its data, as if the prior were `tau` frames (for each mixture).

    With hours of speech this becomes ML; with seconds it stays the prior.
    """
    frames, counts = np.reshape(tau, (-1, 1, 1)), stats.counts[..., None]
    means = (stats.sums + frames * prior.means) / (counts + frames)
    scatter = stats.squares - means * (2 * stats.sums - counts * means)
    variance_frames = VARIANCE_CAUTION * frames
    variances = (scatter + variance_frames * prior.variances) / (counts + variance_frames)
    weights = stats.counts + frames[..., 0] * prior.gaussians * prior.weights
    return Gmms(
        weights / weights.sum(axis=1, keepdims=True),
        means,
        np.maximum(variances, MAP_FLOOR * prior.variances),
        shortlist=prior.shortlist,
    )


def automatic_size(language_frames: list[int], shared: bool) -> int:
    """A power of two that the amount of speech can support.

    A shared model is adapted and then trained by MMI, which needs far fewer Gaussians than ML (Table 1).
    """
    typical = min(float(np.median(language_frames)), 8 * min(language_frames))
    size = 2 ** round(np.log2(max(typical / 200, 1)))
    return min(max(size, 16), 256) if shared else min(size, 2048)
