"""Gaussian selection, for mixtures that were adapted from one background model.

Gaussian i then means the same sound in every language, so one mixture that merges them all can name the few
that matter for a frame. Only those are scored, a Gaussian at a time, with the languages side by side in a vector.
"""

from typing import NamedTuple

import numpy as np

from pylid.gmm.likelihood import bits_above, component_log_likelihoods, expand, list_above, peak_of
from pylid.gmm.model import IMPOSSIBLE, Gmms, PackedGmms
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.matmul import TILE_ROWS, multiply_tile
from pylid.native.simd import LANES, load, round_up, store

SELECTOR_FRAMES = 48  # their log-likelihoods stay in the first-level cache
WIDEST_GAP = 32.0  # a list's threshold is sought this far under the best
HALVINGS = 7  # to a quarter of a nat


class Shortlister(NamedTuple):
    selector: PackedGmms
    panels: np.ndarray  # (groups of LANES languages, gaussians, 2 * dimension, LANES)
    bias: np.ndarray  # (groups, gaussians, LANES)
    length: int


class Lists(NamedTuple):
    """One block of frames' shortlists, by frame and by Gaussian."""

    gaussians: np.ndarray  # (frames, slots); a list may be shorter, and then ends in older numbers
    lengths: np.ndarray  # (frames,)
    places: np.ndarray  # (gaussians, frames, 2): the frames that list each Gaussian, and in which slot
    counts: np.ndarray  # (gaussians,)
    scores: np.ndarray  # (frames, slots, LANES): the log-likelihoods of one group
    work: np.ndarray


def list_length(gaussians: int) -> int:
    """Enough to move a clip's calibrated log-likelihoods by only a few hundredths."""
    return min(max(gaussians // 8, 16), 64)


def saves_time(gmms: Gmms) -> bool:
    """A listed Gaussian costs about what 22 do in the dense product, and the selector one mixture more."""
    groups = round_up(len(gmms), LANES) // LANES
    return 0 < 22 * groups * gmms.shortlist < (len(gmms) - 2) * gmms.gaussians


def make_shortlister(gmms: Gmms) -> Shortlister:
    means = gmms.means.mean(axis=0, keepdims=True)
    variances = (gmms.variances + (gmms.means - means) ** 2).mean(axis=0, keepdims=True)
    selector = Gmms(gmms.weights.mean(axis=0, keepdims=True), means, variances)

    def side_by_side(values: np.ndarray) -> np.ndarray:
        out = aligned_zeros(round_up(len(values), LANES) // LANES, *values.shape[1:], LANES)
        for group, first in zip(out, range(0, len(values), LANES), strict=True):
            group[..., : len(values) - first] = np.moveaxis(values[first : first + LANES], 0, -1)
        return out

    return Shortlister(
        selector.packed, side_by_side(gmms.factors()), side_by_side(gmms.constants()), gmms.shortlist
    )


def make_lists(shortlister: Shortlister, frames: int) -> Lists:
    gaussians, slots = shortlister.selector.gaussians, round_up(shortlister.length, LANES)
    return Lists(
        np.zeros((frames, slots), np.uint32),
        np.empty(frames, np.uint32),
        np.empty((gaussians, frames, 2), np.uint16),
        np.empty(gaussians, np.uint32),
        aligned_zeros(frames, slots, LANES, cleared=False),
        aligned_zeros(SELECTOR_FRAMES, shortlister.selector.bias.shape[1], cleared=False),
    )


@kernel
def score_shortlists(
    frames: np.ndarray,
    model: Shortlister,
    lists: Lists,
    expanded: np.ndarray,
    log_likelihoods: np.ndarray,
    posteriors: np.ndarray,
) -> None:
    """Fills the arrays of `posteriors.Posteriors`. With no room for posteriors, it leaves them out."""
    count = expand(frames, expanded)
    _choose(expanded[:count], model, lists)
    for group in range(len(model.panels)):
        for gaussian in range(len(lists.counts)):
            places = lists.places[gaussian, : lists.counts[gaussian]]
            bias = load(model.bias[group, gaussian], 0)
            _score_gaussian(expanded, places, model.panels[group, gaussian], bias, lists.scores)
        for t in range(count):
            listed = lists.scores[t, : lists.lengths[t]]
            peak, total = _exponentiate_lanes(listed)
            store(log_likelihoods[t], group * LANES, peak + simd.log(total))
            if len(posteriors):
                _write_posteriors(
                    lists.scores[t], len(listed), total, posteriors[group * LANES :], t, lists.work
                )


def _choose(expanded: np.ndarray, model: Shortlister, lists: Lists) -> None:
    lists.counts[:] = 0
    for start in range(0, len(expanded), SELECTOR_FRAMES):
        block = expanded[start : start + SELECTOR_FRAMES]
        component_log_likelihoods(block, model.selector, 0, lists.work)
        for t in range(start, start + len(block)):
            row, chosen = lists.work[t - start, : len(lists.counts)], lists.gaussians[t]
            length = list_above(row, len(row), _threshold(row, model.length), chosen[: model.length])
            lists.lengths[t] = length
            for slot in range(length):
                gaussian = chosen[slot]
                place = lists.places[gaussian, lists.counts[gaussian]]
                place[0], place[1] = t, slot
                lists.counts[gaussian] += 1


def _threshold(row: np.ndarray, most: int) -> float:
    """The lowest level that at most that many values pass, by bisection. The best always passes."""
    peak = peak_of(row, len(row))
    step = np.float32(WIDEST_GAP)
    level = peak - step / np.float32(1 << HALVINGS) - abs(peak) * np.float32(1e-6)
    for _ in range(HALVINGS):
        step *= np.float32(0.5)
        passing = 0
        for first in range(0, len(row), simd.WIDE_LANES):
            passing += simd.count_bits(bits_above(row, first, len(row), level - step))
        level -= step * np.float32(passing <= most)
    return level


def _score_gaussian(
    expanded: np.ndarray, places: np.ndarray, panel: np.ndarray, bias: simd.Vector, scores: np.ndarray
) -> None:
    last = len(places) - 1
    for first in range(0, len(places), TILE_ROWS):
        a, b, c = places[first], places[min(first + 1, last)], places[min(first + 2, last)]
        d, e, f = places[min(first + 3, last)], places[min(first + 4, last)], places[min(first + 5, last)]
        sums = multiply_tile(expanded, (a[0], b[0], c[0], d[0], e[0], f[0]), panel, LANES, 0, bias)
        store(scores[a[0], a[1]], 0, sums[0])
        store(scores[b[0], b[1]], 0, sums[1])
        store(scores[c[0], c[1]], 0, sums[2])
        store(scores[d[0], d[1]], 0, sums[3])
        store(scores[e[0], e[1]], 0, sums[4])
        store(scores[f[0], f[1]], 0, sums[5])


def _exponentiate_lanes(listed: np.ndarray) -> tuple[simd.Vector, simd.Vector]:
    """`likelihood.exponentiate`, with a mixture in each lane."""
    peak, total = simd.splat(IMPOSSIBLE), simd.splat(0.0)
    for slot in range(len(listed)):
        peak = simd.maximum(peak, load(listed, slot * LANES))
    for slot in range(len(listed)):
        relative = simd.exp(load(listed, slot * LANES) - peak)
        store(listed, slot * LANES, relative)
        total += relative
    return peak, total


def _write_posteriors(
    relative: np.ndarray, length: int, total: simd.Vector, out: np.ndarray, t: int, spare: np.ndarray
) -> None:
    """From one frame's (slots, mixtures) to `out`'s (mixtures, frames, slots)."""
    slots, scale = len(relative), 1.0 / total
    for slot in range(length):
        store(relative, slot * LANES, load(relative, slot * LANES) * scale)
    for slot in range(length, slots):
        store(relative, slot * LANES, simd.splat(0.0))
    for first in range(0, slots, LANES):
        simd.transpose(relative, first * LANES, LANES, out, t * slots + first, out.shape[1] * slots, spare)
