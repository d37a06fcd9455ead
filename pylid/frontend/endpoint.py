"""End-pointing by level, without a model. Speech is sound that rises above its own background and keeps changing.

Every test compares the clip with itself, so its level does not matter, and what lies outside the clip
counts as silence, so adding silence changes nothing.
"""

import functools
from dataclasses import dataclass

import numpy as np

from pylid.frontend.anchoring import judge_from_peak, next_stretch
from pylid.frontend.mfcc import Filters, apply_filters, make_filters
from pylid.frontend.spectrum import power_spectra
from pylid.frontend.speech import FRAMING, LEAD, anchoring_shift, sample_spans
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, load, store

# Sixteen bands from 190 to 3,400 Hz, in bins of 31.25 Hz: a frame's levels are one vector.
BAND_EDGES = (6, 10, 14, 18, 22, 27, 32, 38, 44, 51, 58, 66, 74, 82, 91, 100, 109)
SMOOTHING = 2  # frames on each side
BACKGROUND_FRAMES = 64  # a power of two. A level that a band holds this long is background
RISE_DB = 4.5  # mean rise of the bands over their background; steady noise reaches 3.5
RANGE_DB = 30.0  # sounds further below the speech's loud frames are breath or echo
SHAPE_DB = 2.0  # how far a sound's spectral shape must move; a burst of noise stays under 1.7
BURST_FRAMES, BURST_SHAPE_DB = 32, 1.5  # a sound this long and this still is no syllable
TONE_SHARE = 0.9  # a frame is tonal if two peaks hold this share of its power
TONE_DRIFT = 0.12  # and move by less than this many bins a frame
PURE_SHARE, BEAT_DRIFT = 0.99, 0.5  # two close tones beat, and seem to move; no voice is this pure
PEAK_BINS = 3  # half the width of a tone's peak
TONE_FRAMES = 30  # no vowel stays tonal this long
TONE_EDGE = 5  # frames over which a tone's start or end is smeared
SHORTEST_SOUND, SHORTEST_SPEECH = 8, 20  # frames in a sound, and in all of a clip's sounds
LONGEST_PAUSE, MARGIN = 20, 4  # frames bridged inside a segment, and kept around it


@dataclass(frozen=True)
class EnergyEndpointer:
    """`detect_speech`, as a part of a model."""

    def detect(self, samples: np.ndarray) -> np.ndarray:
        return detect_speech(samples)


def detect_speech(samples: np.ndarray) -> np.ndarray:
    """A flag for each of Kaldi's frames of 8 kHz samples: whether it is speech."""
    return judge_from_peak(_judge_frames, samples)


def _judge_frames(samples: np.ndarray, anchor: int) -> np.ndarray:
    bands, peaks = _measure(samples, anchoring_shift(anchor - LEAD))
    frames = len(bands)
    voiced, active, tonal, tones = np.zeros((4, frames), bool)
    level = np.empty(frames, np.float32)
    background = aligned_zeros(frames + 2 * BACKGROUND_FRAMES, LANES, cleared=False)
    _find_sounds(bands, peaks, background, level, active, tonal, tones)
    if len(loud := np.sort(level[active])):
        active &= level > loud[len(loud) * 9 // 10] - RANGE_DB
    has_speech = _mark_segments(bands, active, voiced) >= SHORTEST_SPEECH
    return voiced & ~tones if has_speech else np.zeros(frames, bool)


def find_speech(samples: np.ndarray) -> np.ndarray:
    """(n, 2): the first sample and the end of each speech segment."""
    return sample_spans(detect_speech(samples))


@functools.cache
def _band_filters() -> Filters:
    bins, edges = np.arange(FRAMING.fft_size // 2 + 1), np.array(BAND_EDGES)[:, None]
    return make_filters((edges[:-1] <= bins) & (bins < edges[1:]), 0.0, 10 / np.log(10) * np.eye(LANES))


def _measure(samples: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's band levels in dB, and the three rows of `_two_peaks`."""
    bands, peaks = [], []
    for spectra in power_spectra(samples, FRAMING, shift):
        bands.append(apply_filters(spectra, _band_filters()))
        peaks.append(np.empty((3, spectra.energy.size), np.float32))
        _two_peaks(spectra.power, peaks[-1])
    return (bands[0], peaks[0]) if len(bands) == 1 else (np.concatenate(bands), np.concatenate(peaks, axis=1))


@kernel
def _find_sounds(
    bands: np.ndarray,
    peaks: np.ndarray,
    background: np.ndarray,
    level: np.ndarray,
    active: np.ndarray,
    tonal: np.ndarray,
    tones: np.ndarray,
) -> None:
    """Flag as active what rises over the background, and is neither a tone nor a burst of noise."""
    _rise_over_background(bands, background, active, level)
    _find_tones(peaks, active, tonal, tones)
    _find_bursts(bands, active, tones)
    for t in range(len(active)):
        active[t] &= not tones[t]


@kernel
def _mark_segments(bands: np.ndarray, active: np.ndarray, voiced: np.ndarray) -> float:
    """Join sounds over short pauses, keep those whose spectrum changes, and count their frames."""
    kept = end = 0
    while end < len(active):
        start, end = next_stretch(active, end, SHORTEST_SOUND, LONGEST_PAUSE + 2 * MARGIN)
        if end > start and _shape_change(bands[start:end], active[start:end]) > SHAPE_DB:
            voiced[max(start - MARGIN, 0) : end + MARGIN] = True
            kept += end - start
    return kept


def _find_tones(peaks: np.ndarray, active: np.ndarray, tonal: np.ndarray, tones: np.ndarray) -> None:
    """Tonal stretches that are long (ringing, holding), and sounds that are mostly tonal (keys, beeps)."""
    power, share, pitch = peaks[0], peaks[1], peaks[2]
    for t in range(1, len(tonal) - 1):
        drift = max(abs(pitch[t] - pitch[t - 1]), abs(pitch[t] - pitch[t + 1]))
        tonal[t] = share[t] > TONE_SHARE and drift < (BEAT_DRIFT if share[t] > PURE_SHARE else TONE_DRIFT)
    end = 0
    while end < len(tonal):
        start, end = next_stretch(tonal, end, 3, TONE_EDGE)
        if end - start >= TONE_FRAMES:
            tones[max(start - TONE_EDGE, 0) : end + TONE_EDGE] = True
    end = 0
    while end < len(active):
        start, end = next_stretch(active, end, 1, 0)
        balance = 0.0
        for t in range(start, end):
            if not tones[t]:
                balance += power[t] if tonal[t] else -power[t]
        if balance > 0:
            tones[start:end] = True


def _find_bursts(bands: np.ndarray, active: np.ndarray, bursts: np.ndarray) -> None:
    """Sounds too short to be background whose spectrum stands still, however close to speech they are."""
    end = 0
    while end < len(active):
        start, end = next_stretch(active, end, BURST_FRAMES, 0)
        first, last = start + TONE_EDGE, end - TONE_EDGE
        if end > start and _shape_change(bands[first:last], active[first:last]) < BURST_SHAPE_DB:
            bursts[start:end] = True


@kernel
def _two_peaks(power: np.ndarray, out: np.ndarray) -> None:
    """For each frame: its power, the share of that in its two highest peaks, and their mean bin."""
    first_bin, last_bin = BAND_EDGES[0], BAND_EDGES[-1]
    for block in range(len(power)):
        spectrum = power[block]
        total = first = second = first_at = second_at = weight = moment = simd.splat(0.0)
        for k in range(first_bin, last_bin):
            peak = load(spectrum, k * LANES)
            first_at, first = simd.where_above(peak, first, k, first_at), simd.maximum(peak, first)
        for k in range(first_bin, last_bin):
            peak = simd.where_above(_distance(first_at, k), PEAK_BINS, load(spectrum, k * LANES), 0.0)
            second_at, second = simd.where_above(peak, second, k, second_at), simd.maximum(peak, second)
        for k in range(first_bin - PEAK_BINS, last_bin + PEAK_BINS):
            value = load(spectrum, k * LANES)
            distance = simd.minimum(_distance(first_at, k), _distance(second_at, k))
            in_peak = simd.where_above(distance, PEAK_BINS, 0.0, value)
            total, weight, moment = total + value, weight + in_peak, simd.fma(in_peak, k, moment)
        store(out[0], block * LANES, total)
        store(out[1], block * LANES, weight / (total + 1e-30))
        store(out[2], block * LANES, moment / (weight + 1e-30))


def _distance(bins: simd.Vector, k: int) -> simd.Vector:
    return simd.maximum(bins - k, k - bins)


def _rise_over_background(
    bands: np.ndarray, background: np.ndarray, active: np.ndarray, level: np.ndarray
) -> None:
    """Smooth `bands` in place. The background is their opening: a sliding minimum, then a sliding maximum."""
    frames, reach = len(bands), BACKGROUND_FRAMES
    for t in range(len(background)):
        total = simd.splat(-1000.0 if t < reach or t >= frames + reach else 0.0)
        for offset in range(-SMOOTHING, SMOOTHING + 1):
            total += load(bands, min(max(t - reach + offset, 0), frames - 1) * LANES)
        store(background, t * LANES, total / (2 * SMOOTHING + 1))
    for t in range(frames):
        store(bands, t * LANES, load(background, (t + reach) * LANES))
    step = 1
    while step < reach:
        for t in range(len(background) - step):
            store(background[t], 0, simd.minimum(load(background[t], 0), load(background[t + step], 0)))
        step *= 2
    while step > 1:
        step //= 2
        for t in range(len(background) - 1, step - 1, -1):
            store(background[t], 0, simd.maximum(load(background[t], 0), load(background[t - step], 0)))
    for t in range(frames):
        levels = load(bands, t * LANES)
        active[t] = simd.sum_lanes(levels - load(background, (t + reach) * LANES)) / LANES > RISE_DB
        level[t] = simd.max_lanes(levels)


def _shape_change(bands: np.ndarray, active: np.ndarray) -> float:
    """The standard deviation over time of the bands' levels about each frame's mean, in dB."""
    sums = squares = simd.splat(0.0)
    count = 0
    for t in range(len(bands)):
        if active[t]:
            shape = load(bands, t * LANES) - simd.sum_lanes(load(bands, t * LANES)) / LANES
            sums, squares, count = sums + shape, simd.fma(shape, shape, squares), count + 1
    return np.sqrt(max(simd.sum_lanes(squares / count - sums * sums / (count * count)) / LANES, 0.0))
