"""The M step with the floors and options of Kaldi's gmm-global-est."""

from dataclasses import dataclass

import numpy as np

from pylid.gmm.ml import maximise, split
from pylid.gmm.model import Gmms, Stats
from pylid.options import bounded, setting


@dataclass(frozen=True)
class KaldiUpdate:
    min_gaussian_occupancy: float = setting(10.0, "a Gaussian with fewer frames is not updated")
    min_gaussian_weight: float = setting(
        1e-5, "nor is one with a smaller weight", type=bounded(float, 1e-30, 1)
    )
    remove_low_count_gaussians: bool = setting(True, "remove those")
    min_variance: float = setting(1e-3, "the absolute variance floor", type=bounded(float, 0))
    update_flags: str = setting("mvw", "which of means, variances and weights to update")
    mix_up: int = setting(
        0, "split the heaviest Gaussians until there are this many", type=bounded(int, 0, 65536)
    )
    perturb_factor: float = setting(0.01, "how far each half moves, in standard deviations")


def kaldi_update(gmm: Gmms, stats: Stats, options: KaldiUpdate) -> Gmms:
    best = maximise(stats, 0.0)
    fed = ((stats.counts > options.min_gaussian_occupancy) & (best.weights > options.min_gaussian_weight))[0]

    def chosen(flag: str, new: np.ndarray, old: np.ndarray) -> np.ndarray:
        return np.where(fed[:, None], new[0], old[0]) if flag in options.update_flags else old[0]

    means = chosen("m", best.means, gmm.means)
    spread = best.variances + (best.means - means) ** 2  # about the mean that the Gaussian will have
    variances = chosen("v", spread.clip(options.min_variance), gmm.variances)
    weights = (
        best.weights[0].clip(options.min_gaussian_weight) if "w" in options.update_flags else gmm.weights[0]
    )
    kept = fed | (not options.remove_low_count_gaussians)
    kept[-1] |= not kept.any()
    grown = split(weights[kept], means[kept], variances[kept], options.mix_up, options.perturb_factor)
    return Gmms(*(part[None] for part in grown))
