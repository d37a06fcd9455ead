"""Ergodic HMMs with a state a Gaussian (Burget, section 7).

Both evaluations run on scaled probabilities and share one recursion: the full one sums over predecessors,
and Viterbi takes the best. Only states within BEAM of the leader have successors.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.additive import Additive
from pylid.gmm.likelihood import (
    BLOCK_FRAMES,
    block_buffers,
    checked_frames,
    component_log_likelihoods,
    expand,
    exponentiate,
)
from pylid.gmm.model import Gmms, PackedGmms
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, WIDE_LANES, load, load_wide, store

BEAM = 1e-4
LONGEST_RUN = 1024  # frames in one forward-backward pass, which bounds its memory


@dataclass(frozen=True)
class TransitionCounts(Additive):
    counts: np.ndarray  # (languages, from, to)
    log_likelihood: float
    frames: float


def estimate_transitions(counts: np.ndarray, prior: np.ndarray, smoothing: float) -> np.ndarray:
    """ML, with `smoothing` frames a state that follow the prior: the mixture weights, or older transitions."""
    return (counts + smoothing * prior) / (counts.sum(axis=2, keepdims=True) + smoothing)


class _Work(NamedTuple):
    expanded: np.ndarray
    emissions: np.ndarray  # (frames, padded states)
    active: np.ndarray  # (states,): the numbers of those within the beam


@dataclass(frozen=True)
class Ergodic:
    gmms: Gmms
    transitions: np.ndarray  # (languages, from, to); a clip starts from the mixture weights

    @functools.cached_property
    def _ratios(self) -> np.ndarray:
        """Transitions over the weights, which the Gaussian kernel has already multiplied in."""
        ratios = aligned_zeros(len(self.gmms), self.gmms.gaussians, self.gmms.packed.bias.shape[1])
        ratios[..., : self.gmms.gaussians] = self.transitions / self.gmms.weights[:, None].clip(1e-30)
        return ratios

    def _work(self, frames: int) -> _Work:
        return _Work(*block_buffers(self.gmms, frames), np.empty(self.gmms.gaussians, np.uint32))

    def log_likelihoods(self, frames: np.ndarray, viterbi: bool, beam: float = BEAM) -> np.ndarray:
        """(languages,): of the best path, or of all paths."""
        out, reach = np.zeros(len(self.gmms)), aligned_zeros(len(self.gmms), self._ratios.shape[2])
        reach[:] = 1
        frames = checked_frames(frames, self.gmms.dimension)
        _evaluate(
            frames, self.gmms.packed, self._ratios, viterbi, float(beam), self._work(BLOCK_FRAMES), reach, out
        )
        return out


class TransitionAccumulator:
    """The E step for the transitions."""

    def __init__(self, model: Ergodic, beam: float = BEAM) -> None:
        self._model, self._beam = model, float(beam)
        self._work = model._work(LONGEST_RUN)
        self._reach = aligned_zeros(LONGEST_RUN + 2, model._ratios.shape[2])
        self._counts = np.zeros(model.transitions.shape)
        self._log_likelihood = self._frames = 0.0

    def add(self, language: int, frames: np.ndarray) -> None:
        """Add frames that follow each other with no silence removed between them."""
        gmms, ratios = self._model.gmms, self._model._ratios[language]
        frames = checked_frames(frames, gmms.dimension)
        for start in range(0, len(frames), LONGEST_RUN):
            self._log_likelihood += _forward_backward(
                frames[start : start + LONGEST_RUN], gmms.packed, language, ratios, self._beam,
                self._work, self._reach, self._counts[language],
            )  # fmt: skip
        self._frames += len(frames)

    def stats(self) -> TransitionCounts:
        return TransitionCounts(self._counts, self._log_likelihood, self._frames)


@kernel
def _evaluate(
    frames: np.ndarray,
    gmms: PackedGmms,
    ratios: np.ndarray,
    viterbi: bool,
    beam: float,
    work: _Work,
    reach: np.ndarray,
    out: np.ndarray,
) -> None:
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = expand(frames[start : start + BLOCK_FRAMES], work.expanded)
        for language in range(len(out)):
            component_log_likelihoods(work.expanded[:block], gmms, language, work.emissions)
            for t in range(block):
                alpha = work.emissions[t]
                out[language] += _emit(alpha, reach[language], gmms.gaussians, viterbi)
                _advance(alpha, ratios[language], viterbi, beam, work.active, reach[language])


def _emit(row: np.ndarray, reach: np.ndarray, states: int, viterbi: bool) -> float:
    """Turn a frame's log-likelihoods into its scaled forward probabilities. Returns the log of the scale."""
    peak = exponentiate(row, states)[0]
    total = simd.splat(0.0)
    for start in range(0, states, LANES):
        alpha = load(row, start) * load(reach, start)
        total = simd.maximum(total, alpha) if viterbi else total + alpha
    scale = simd.max_lanes(total) if viterbi else simd.sum_lanes(total)
    for start in range(0, states, LANES):
        store(row, start, load(row, start) * (load(reach, start) * (1 / scale)))
    return peak + np.log(scale)


def _list_active(alpha: np.ndarray, beam: float, active: np.ndarray) -> int:
    count = 0
    for first in range(0, len(alpha), WIDE_LANES):
        chosen = simd.mask_above(load_wide(alpha, first), beam)
        while chosen:
            active[count] = first + simd.lowest_bit(chosen)
            chosen &= chosen - 1
            count += 1
    return count


def _advance(
    alpha: np.ndarray, ratios: np.ndarray, viterbi: bool, beam: float, active: np.ndarray, reach: np.ndarray
) -> None:
    """How well each state is reached in the next frame."""
    count = _list_active(alpha, beam, active)
    for first in range(0, len(alpha), WIDE_LANES):
        total = load_wide(alpha, first) * 0.0
        for state in active[:count]:
            arriving = load_wide(ratios[state], first) * alpha[state]
            total = simd.maximum(total, arriving) if viterbi else total + arriving
        store(reach, first, total)


@kernel
def _forward_backward(
    frames: np.ndarray,
    gmms: PackedGmms,
    language: int,
    ratios: np.ndarray,
    beam: float,
    work: _Work,
    reach: np.ndarray,
    counts: np.ndarray,
) -> float:
    length, alphas, log_likelihood = expand(frames, work.expanded), work.emissions, 0.0
    component_log_likelihoods(work.expanded[:length], gmms, language, alphas)
    reach[0] = 1
    for t in range(length):
        log_likelihood += _emit(alphas[t], reach[t], gmms.gaussians, False)
        _advance(alphas[t], ratios, False, beam, work.active, reach[t + 1])
    # Backwards, each row of alphas becomes state posteriors, and
    # ξ(i, j) = α(t - 1, i) · a(i, j) · γ(t, j) / reach(t, j).
    pull = reach[len(reach) - 1]
    for t in range(length - 1, 0, -1):
        for start in range(0, len(pull), LANES):
            store(pull, start, load(alphas[t], start) / simd.maximum(load(reach[t], start), 1e-30))
        before = alphas[t - 1]
        count = _list_active(before, beam, work.active)
        for start in range(0, len(before), LANES):
            store(before, start, simd.where_above(load(before, start), beam, load(before, start), 0.0))
        for state in work.active[:count]:
            leaving, alpha, sums = ratios[state], before[state], counts[state]
            for to in range(len(sums)):
                sums[to] += alpha * leaving[to] * pull[to]
            total = simd.splat(0.0)
            for start in range(0, len(pull), LANES):
                total = simd.fma(load(leaving, start), load(pull, start), total)
            before[state] = alpha * simd.sum_lanes(total)
    return log_likelihood
