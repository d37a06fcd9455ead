"""Diagonal Gaussian mixtures and their statistics. The first axis of every array is the mixture: a language."""

import functools
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from pylid.additive import Additive
from pylid.native.kernel import aligned_zeros
from pylid.native.matmul import pack

IMPOSSIBLE = -1e30  # a log-likelihood that no sum can bring back, and that is still finite
PARAMETERS = ("weights", "means", "variances")


class PackedGmms(NamedTuple):
    """`Packed` matrices, stacked, that take [x, x²] to each Gaussian's weighted log-likelihood."""

    panels: np.ndarray
    bias: np.ndarray
    gaussians: int


@dataclass(frozen=True)
class Gmms:
    weights: np.ndarray  # (mixtures, gaussians)
    means: np.ndarray  # (mixtures, gaussians, dimension)
    variances: np.ndarray
    # If the mixtures share a background model, a frame needs only this many Gaussians. 0 scores them all.
    shortlist: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        for name in PARAMETERS:  # the kernels' precision, and half the file
            object.__setattr__(self, name, np.asarray(getattr(self, name), np.float32))
        shape = self.means.shape
        if (
            len(shape) != 3
            or not all(shape)
            or (self.variances.shape, self.weights.shape) != (shape, shape[:2])
        ):
            raise ValueError("the weights, means and variances do not fit each other")
        if not ((self.variances > 0).all() and (self.weights >= 0).all()):
            raise ValueError("a variance or a weight is not positive")

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def gaussians(self) -> int:
        return self.means.shape[1]

    @property
    def dimension(self) -> int:
        return self.means.shape[2]

    def select(self, mixtures: list[int]) -> "Gmms":
        return replace(self, **{name: getattr(self, name)[mixtures] for name in PARAMETERS})

    def constants(self) -> np.ndarray:
        """The part of each weighted log-likelihood that does not depend on x: Kaldi's gconsts."""
        means, variances = self.means.astype(float), self.variances.astype(float)
        with np.errstate(divide="ignore"):
            log_weights = np.log(self.weights).clip(IMPOSSIBLE)
        return log_weights - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=2)

    def factors(self) -> np.ndarray:
        """(mixtures, gaussians, 2 * dimension): what multiplies [x, x²]."""
        return np.concatenate([self.means / self.variances, -0.5 / self.variances], axis=2)

    @functools.cached_property
    def packed(self) -> PackedGmms:
        parts = zip(self.factors(), self.constants(), strict=True)
        each = [pack(matrix.T, bias, IMPOSSIBLE) for matrix, bias in parts]
        panels = np.stack([one.panels for one in each], out=aligned_zeros(len(each), *each[0].panels.shape))
        return PackedGmms(panels, np.stack([one.bias for one in each]), self.gaussians)


def blend(gmms: Gmms) -> Gmms:
    """One mixture of the same size that belongs to no language: its Gaussians come from each in turn."""
    gaussian = np.arange(gmms.gaussians)
    weights, means, variances = (
        getattr(gmms, name)[None, gaussian % len(gmms), gaussian] for name in PARAMETERS
    )
    return Gmms(weights / weights.sum(), means, variances, shortlist=gmms.shortlist)


def stack(parts: list[Gmms]) -> Gmms:
    joined = (np.concatenate([getattr(part, name) for part in parts]) for name in PARAMETERS)
    return Gmms(*joined, shortlist=parts[0].shortlist)


@dataclass(frozen=True)
class Stats(Additive):
    """Sums over frames, weighted by each Gaussian's posterior, of 1, x and x²."""

    counts: np.ndarray  # (mixtures, gaussians)
    sums: np.ndarray  # (mixtures, gaussians, dimension)
    squares: np.ndarray
    objective: float = 0.0  # summed over `frames`
    frames: float = 0.0

    @property
    def objective_per_frame(self) -> float:
        return self.objective / self.frames if self.frames else 0.0
