"""Exact Viterbi searches over three-state, left-to-right phone HMMs: a phone loop, and forced alignment.

State `position * phones + phone` is a phone's first, middle or last, so that a vector holds one position
of sixteen phones. Nothing is pruned: the search costs a small part of what the Gaussians do. Both searches
keep scores instead of back-pointers, and find the best path's predecessors again on the way back.
"""

from typing import NamedTuple

import numpy as np

from pylid.gmm.likelihood import checked_frames, expand, peak_of
from pylid.gmm.model import IMPOSSIBLE, Gmms
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import Packed, multiply, select_columns
from pylid.native.simd import LANES, load, maximum, round_up, store

POSITIONS = 3
BLOCK_FRAMES = 48  # a block of 2,048 log-likelihoods stays in cache beside the Gaussians


class Emissions(NamedTuple):
    relative: np.ndarray  # (frames, padded states): each state's log-likelihood, less the frame's best
    best: np.ndarray  # (frames,)


class StateScorer:
    """Scores every state's mixture at once, as one long row of Gaussians."""

    def __init__(self, gmms: Gmms) -> None:
        self._states = len(gmms)
        self.row = Gmms(
            gmms.weights.T.reshape(1, -1),
            *(each.swapaxes(0, 1).reshape(1, -1, gmms.dimension) for each in (gmms.means, gmms.variances)),
        )

    def __call__(self, frames: np.ndarray, states: np.ndarray | None = None) -> Emissions:
        """Of all the states, or of those named, in that order."""
        packed, count = self.row.packed, self._states
        gaussians = Packed(packed.panels[0], packed.bias[0], packed.gaussians)
        if states is not None:
            columns = np.add.outer(np.arange(0, packed.gaussians, count), states)
            gaussians, count = select_columns(gaussians, columns.ravel()), len(states)
        relative = aligned_zeros(len(frames), round_up(count, LANES) + LANES, cleared=False)
        emissions = Emissions(relative, np.empty(len(frames), np.float32))
        # The last vector of a row overhangs into the next, so there is a row to spare.
        expanded = aligned_zeros(BLOCK_FRAMES, round_up(2 * self.row.dimension, LANES))
        work = aligned_zeros(BLOCK_FRAMES + 1, len(gaussians.bias))
        _emit(checked_frames(frames, self.row.dimension), gaussians, count, expanded, work, emissions)
        return emissions


@kernel
def _emit(
    frames: np.ndarray, gaussians: Packed, states: int, expanded: np.ndarray, work: np.ndarray, out: Emissions
) -> None:
    each = gaussians.columns // states
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = expand(frames[start : start + BLOCK_FRAMES], expanded)
        multiply(expanded[:block], gaussians, work)
        for t in range(block):
            row = out.relative[start + t]
            for first in range(0, states, LANES):
                store(row, first, _log_sum(work[t], first, each, states))
            store(row, states, simd.splat(IMPOSSIBLE))
            store(row, len(row) - LANES, simd.splat(IMPOSSIBLE))
            out.best[start + t] = _subtract_best(row)


def _log_sum(components: np.ndarray, first: int, count: int, stride: int) -> simd.Vector:
    peak, total = load(components, first), simd.splat(0.0)
    for k in range(1, count):
        peak = maximum(peak, load(components, first + k * stride))
    for k in range(count):
        total += simd.exp(load(components, first + k * stride) - peak)
    return peak + simd.log(total)


def _subtract_best(row: np.ndarray) -> np.float32:
    best = peak_of(row, len(row))
    for start in range(0, len(row), LANES):
        store(row, start, load(row, start) - best)
    return best


class Path(NamedTuple):
    states: np.ndarray  # (frames,)
    score: float  # its log-likelihood, less the sum of the frames' best states'


class PhoneLoop(NamedTuple):
    """Log-probabilities, with the phones padded to whole vectors."""

    stay: np.ndarray  # (POSITIONS, phones)
    leave: np.ndarray
    bigram: np.ndarray  # (from, to), already weighted. A clip starts as if after phone 0


def phone_loop(stay: np.ndarray, log_bigram: np.ndarray) -> PhoneLoop:
    """`stay` is each state's probability of lasting another frame."""

    def padded(values: np.ndarray) -> np.ndarray:
        values = values.reshape(-1, len(log_bigram))
        out = aligned_zeros(len(values), round_up(len(log_bigram), LANES))
        out[:], out[:, : len(log_bigram)] = IMPOSSIBLE, values
        return out

    return PhoneLoop(padded(np.log(stay)), padded(np.log1p(-stay)), padded(log_bigram))


def decode(emissions: Emissions, loop: PhoneLoop) -> Path:
    """The best path through any phones. It may end in any state, as speech that was cut short does."""
    states = np.empty(len(emissions.best), np.int32)
    scores = aligned_zeros(len(states), *loop.stay.shape, cleared=False)
    return Path(states, _decode(emissions.relative, loop, scores, aligned_zeros(loop.stay.shape[1]), states))


@kernel
def _decode(
    relative: np.ndarray, loop: PhoneLoop, scores: np.ndarray, exits: np.ndarray, states: np.ndarray
) -> float:
    phones, width = loop.bigram.shape
    for first in range(0, width, LANES):
        store(scores[0, 0], first, load(loop.bigram, first) + load(relative, first))
        for position in range(1, POSITIONS):
            store(scores[0, position], first, simd.splat(IMPOSSIBLE))
    for t in range(1, len(states)):
        before = scores[t - 1]
        for first in range(0, width, LANES):
            store(exits, first, load(before[POSITIONS - 1], first) + load(loop.leave[POSITIONS - 1], first))
        for first in range(0, width, LANES):
            arriving = _best_entry(exits, loop.bigram, first)
            for position in range(POSITIONS):
                at = position * width + first
                emitted = load(relative[t], position * phones + first)
                store(scores[t], at, maximum(arriving, load(before, at) + load(loop.stay, at)) + emitted)
                arriving = load(before, at) + load(loop.leave, at)
    return _trace_loop(scores, loop, states)


def _best_entry(exits: np.ndarray, bigram: np.ndarray, first: int) -> simd.Vector:
    last = len(bigram) - 1
    even = odd = load(bigram[last], first) + exits[last]  # two chains hide the latency of a maximum
    for phone in range(0, last, 2):
        even = maximum(even, load(bigram[phone], first) + exits[phone])
        odd = maximum(odd, load(bigram[phone + 1], first) + exits[phone + 1])
    return maximum(even, odd)


def _trace_loop(scores: np.ndarray, loop: PhoneLoop, states: np.ndarray) -> float:
    phones, last = len(loop.bigram), scores[len(states) - 1]
    position = phone = 0
    for state in range(POSITIONS * phones):
        if last[state // phones, state % phones] > last[position, phone]:
            position, phone = state // phones, state % phones
    total = last[position, phone]
    for t in range(len(states) - 1, 0, -1):
        states[t], before = position * phones + phone, scores[t - 1]
        best, earlier = before[position, phone] + loop.stay[position, phone], (position + 2) % POSITIONS
        if position:
            if before[earlier, phone] + loop.leave[earlier, phone] > best:
                position = earlier
            continue
        entered = phone
        for other in range(phones):
            arriving = before[earlier, other] + loop.leave[earlier, other] + loop.bigram[other, entered]
            if arriving > best:
                best, position, phone = arriving, earlier, other
    states[0] = position * phones + phone
    return total


class _Chain(NamedTuple):
    """A transcript's states in a row, with the log-probabilities of the three ways into each."""

    states: np.ndarray
    stay: np.ndarray
    advance: np.ndarray
    skip: np.ndarray  # over the optional phone before it


def chain_states(transcript: np.ndarray, phones: int) -> np.ndarray:
    return (transcript[:, None] + phones * np.arange(POSITIONS)).ravel().astype(np.int32)


def align(emissions: Emissions, stay: np.ndarray, transcript: np.ndarray) -> Path:
    """The best path through a transcript, in which phone 0 is optional and never comes twice in a row.

    There must be POSITIONS frames for each of the other phones.
    """
    states = chain_states(transcript, len(stay) // POSITIONS)
    count, jump = len(states), POSITIONS + 1
    ways = np.full((3, round_up(count, LANES)), IMPOSSIBLE, np.float32)
    leave = np.r_[0, np.log1p(-stay[states])]  # from each state's predecessor
    ways[0, :count], ways[1, :count] = np.log(stay[states]), leave[:-1]
    after_optional = POSITIONS * (np.flatnonzero(transcript[:-1] == 0) + 1)
    ways[2, after_optional] = leave[after_optional - POSITIONS]

    path = np.empty(len(emissions.best), np.int32)
    scores = np.empty((len(path) + 1, LANES + ways.shape[1]), np.float32)
    scores[0], scores[:, :LANES], scores[:, LANES + count :] = IMPOSSIBLE, IMPOSSIBLE, 0
    scores[0, LANES - 1] = 0  # before the first frame, and before the first state
    early_end = count - jump if transcript[-1] == 0 and count >= jump else count - 1
    return Path(path, _align(emissions.relative, _Chain(states, *ways), early_end, scores, path))


@kernel
def _align(
    relative: np.ndarray, chain: _Chain, early_end: int, scores: np.ndarray, path: np.ndarray
) -> float:
    jump = POSITIONS + 1
    for t in range(len(path)):
        before, now, row = scores[t], scores[t + 1], relative[t]
        emitted = now[LANES:]
        for node in range(len(chain.states)):
            emitted[node] = row[np.uint32(chain.states[node])]
        for first in range(0, len(chain.stay), LANES):
            at = LANES + first
            best = maximum(
                load(before, at) + load(chain.stay, first), load(before, at - 1) + load(chain.advance, first)
            )
            store(now, at, maximum(best, load(before, at - jump) + load(chain.skip, first)) + load(now, at))

    last, node = scores[len(path)], len(chain.states) - 1
    if last[LANES + early_end] > last[LANES + node]:
        node = early_end
    total = last[LANES + node]
    for t in range(len(path) - 1, -1, -1):
        path[t], before, at = chain.states[node], scores[t], LANES + node
        staying, advancing = before[at] + chain.stay[node], before[at - 1] + chain.advance[node]
        if before[at - jump] + chain.skip[node] > max(staying, advancing):
            node -= jump
        elif advancing > staying:
            node -= 1
    return total
