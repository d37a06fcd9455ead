"""Ergodic HMMs with a state a Gaussian (Burget, section 7).

Both evaluations run on scaled probabilities and share one recursion: the full one sums over predecessors,
and Viterbi takes the best. Only states within BEAM of the leader have successors.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.additive import Additive
from pylid.gmm.likelihood import block_buffers, checked_frames, component_log_likelihoods, expand, list_above
from pylid.gmm.model import Gmms, PackedGmms
from pylid.gmm.posteriors import Mixtures, Posteriors, normalise
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, WIDE_LANES, load, load_wide, round_up, store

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


@dataclass(frozen=True)
class Ergodic:
    gmms: Gmms
    transitions: np.ndarray  # (languages, from, to); a clip starts from the mixture weights

    @functools.cached_property
    def _ratios(self) -> np.ndarray:
        """Transitions over the weights, which the Gaussian kernel has already multiplied in."""
        states = self.gmms.gaussians
        ratios = aligned_zeros(len(self.gmms), states, round_up(states, WIDE_LANES))
        ratios[..., :states] = self.transitions / self.gmms.weights[:, None].clip(1e-30)
        return ratios

    @functools.cached_property
    def _mixtures(self) -> Mixtures:
        return Mixtures(self.gmms)

    def log_likelihoods(self, frames: np.ndarray, viterbi: bool, beam: float = BEAM) -> np.ndarray:
        """(languages,): of the best path, or of all paths."""
        out, active = np.zeros(len(self.gmms)), np.empty(self.gmms.gaussians, np.uint32)
        reach = aligned_zeros(len(self.gmms), self._ratios.shape[2])
        reach[:] = 1
        for count, block in self._mixtures.blocks(frames):
            _evaluate(block, count, self._ratios, viterbi, float(beam), active, reach, out)
        return out


class _Work(NamedTuple):
    expanded: np.ndarray
    alphas: np.ndarray  # (frames, padded states)
    reach: np.ndarray  # the same, with two rows more
    states: np.ndarray  # 0, 1, 2 and so on: training has no shortlist
    active: np.ndarray  # the states within the beam


class TransitionAccumulator:
    """The E step for the transitions."""

    def __init__(self, model: Ergodic, beam: float = BEAM) -> None:
        self._model, self._beam = model, float(beam)
        width = model._ratios.shape[2]
        self._work = _Work(
            *block_buffers(model.gmms, LONGEST_RUN),
            aligned_zeros(LONGEST_RUN + 2, width),
            np.arange(width, dtype=np.uint32),
            np.empty(width, np.uint32),
        )
        self._counts = np.zeros(model.transitions.shape)
        self._log_likelihood = self._frames = 0.0

    def add(self, language: int, frames: np.ndarray) -> None:
        """Add frames that follow each other with no silence removed between them."""
        gmms, ratios = self._model.gmms, self._model._ratios[language]
        frames = checked_frames(frames, gmms.dimension)
        for start in range(0, len(frames), LONGEST_RUN):
            self._log_likelihood += _forward_backward(
                frames[start : start + LONGEST_RUN], gmms.packed, language, ratios, self._beam,
                self._work, self._counts[language],
            )  # fmt: skip
        self._frames += len(frames)

    def stats(self) -> TransitionCounts:
        return TransitionCounts(self._counts, self._log_likelihood, self._frames)


@kernel
def _evaluate(
    block: Posteriors,
    frames: int,
    ratios: np.ndarray,
    viterbi: bool,
    beam: float,
    active: np.ndarray,
    reach: np.ndarray,
    out: np.ndarray,
) -> None:
    for language in range(len(out)):
        for t in range(frames):
            alpha, states = block.values[language, t], block.gaussians[t]
            out[language] += block.log_likelihoods[t, language] + _emit(
                alpha, states, reach[language], viterbi
            )
            _advance(alpha, states, ratios[language], viterbi, beam, active, reach[language])


def _emit(row: np.ndarray, states: np.ndarray, reach: np.ndarray, viterbi: bool) -> float:
    """Turn a frame's Gaussian posteriors into its scaled forward probabilities. Returns the scale's log."""
    total, is_list = simd.splat(0.0), len(row) < len(reach)
    for start in range(0, len(row), LANES):
        alpha = load(row, start) * (simd.gather(reach, states, start) if is_list else load(reach, start))
        store(row, start, alpha)
        total = simd.maximum(total, alpha) if viterbi else total + alpha
    scale = simd.max_lanes(total) if viterbi else simd.sum_lanes(total)
    for start in range(0, len(row), LANES):
        store(row, start, load(row, start) * (1 / scale))
    return np.log(scale)


def _advance(
    alpha: np.ndarray,
    states: np.ndarray,
    ratios: np.ndarray,
    viterbi: bool,
    beam: float,
    active: np.ndarray,
    reach: np.ndarray,
) -> None:
    """How well each state is reached in the next frame."""
    count = list_above(alpha, min(len(alpha), len(ratios)), beam, active)
    for first in range(0, len(reach), WIDE_LANES):
        total = load_wide(ratios, first) * 0.0
        for slot in active[:count]:
            arriving = load_wide(ratios[states[slot]], first) * alpha[slot]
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
    counts: np.ndarray,
) -> float:
    alphas, reach = work.alphas, work.reach
    length, log_likelihood = expand(frames, work.expanded), 0.0
    component_log_likelihoods(work.expanded[:length], gmms, language, alphas)
    reach[0] = 1
    for t in range(length):
        log_likelihood += normalise(alphas[t], gmms.gaussians)
        log_likelihood += _emit(alphas[t], work.states, reach[t], False)
        _advance(alphas[t], work.states, ratios, False, beam, work.active, reach[t + 1])
    # Backwards, each row of alphas becomes state posteriors, and
    # ξ(i, j) = α(t - 1, i) · a(i, j) · γ(t, j) / reach(t, j).
    pull = reach[len(reach) - 1]
    for t in range(length - 1, 0, -1):
        for start in range(0, len(pull), LANES):
            store(pull, start, load(alphas[t], start) / simd.maximum(load(reach[t], start), 1e-30))
        before = alphas[t - 1]
        count = list_above(before, len(ratios), beam, work.active)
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
