"""Vocal-tract length normalisation without labels: the warp that a language-independent GMM likes best.

The paper gives no procedure. Likelihoods under different warps compare fairly because each warp's
features are standardised first, which stands in for the Jacobian.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pylid.frontend.dynamics import standardise
from pylid.gmm.likelihood import mean_log_likelihoods
from pylid.gmm.ml import grow, ml_update
from pylid.gmm.model import Gmms

WARPS = (0.84, 0.88, 0.92, 0.96, 1.0, 1.04, 1.08, 1.12, 1.16, 1.2)
GAUSSIANS, ROUNDS, VARIANCE_FLOOR = 64, 3, 0.01
FRAME_STRIDE = 3  # neighbouring frames say the same about a vocal tract
Warped = Callable[[float, int], np.ndarray]  # a clip's features under a warp, and at a stride


def _sample(clip: Warped, warp: float) -> np.ndarray:
    sample = clip(warp, FRAME_STRIDE)
    standardise(sample)
    return sample


@dataclass(frozen=True)
class Vtln:
    gmm: Gmms
    warps: tuple[float, ...] = WARPS

    def best_warp(self, clip: Warped) -> float:
        """Climb from the warp nearest 1: the likelihood has one peak, and most warps need no trial."""
        start = self.warps.index(min(self.warps, key=lambda warp: abs(warp - 1)))
        best, height = start, self._fit(clip, start)
        for step in (-1, 1):
            while 0 <= best + step < len(self.warps) and (higher := self._fit(clip, best + step)) > height:
                best, height = best + step, higher
            if best != start:
                break
        return self.warps[best]

    def _fit(self, clip: Warped, index: int) -> float:
        return mean_log_likelihoods(self.gmm, _sample(clip, self.warps[index]))[0]


def train_vtln(clips: Sequence[Warped]) -> tuple[Vtln, list[float]]:
    """Train, warp, and train again on the warped features. Returns each clip's last warp too."""
    warps = [1.0] * len(clips)
    for _ in range(ROUNDS):
        frames = np.concatenate([_sample(clip, warp) for clip, warp in zip(clips, warps, strict=True)])
        vtln = Vtln(ml_update(grow(frames, GAUSSIANS, VARIANCE_FLOOR), VARIANCE_FLOOR))
        warps = [vtln.best_warp(clip) for clip in clips]
    return vtln, warps
