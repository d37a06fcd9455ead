"""The speech of a clip: what is left of it after end-pointing, and all that any system is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pylid.frontend.spectrum import Framing
from pylid.native import simd
from pylid.native.kernel import kernel
from pylid.native.simd import LANES, load, store
from pylid.rates import FRAMES_PER_SECOND

FRAMING = Framing()
HOP = FRAMING.hop
LEAD = (FRAMING.length - HOP) // 2  # a frame stands for the hop at its centre
SPEECH_RMS = 0.05  # every clip is brought to this level, so that floors are relative to it


@dataclass(frozen=True)
class Speech:
    samples: np.ndarray  # the segments, joined, at 8 kHz: HOP samples a frame
    onsets: np.ndarray  # a flag a frame: whether a segment starts there
    wide: np.ndarray | None = None  # the same at 16 kHz

    @property
    def frames(self) -> int:
        return len(self.onsets)

    @property
    def seconds(self) -> float:
        return self.frames / FRAMES_PER_SECOND

    def cut(self, start: int, end: int) -> "Speech":
        """Frames `start` to `end`."""
        onsets = self.onsets[start:end].copy()
        onsets[:1] = True
        wide = None if self.wide is None else self.wide[2 * start * HOP : 2 * end * HOP]
        return Speech(self.samples[start * HOP : end * HOP], onsets, wide)

    def divide(self, count: int, step: int = 1) -> list["Speech"]:
        """That many parts of about equal length, each of which starts at a multiple of `step` frames."""
        starts = [self.frames * number // count // step * step for number in range(count)]
        return [self.cut(start, end) for start, end in pairwise([*starts, self.frames])]


def join(parts: Sequence[Speech]) -> Speech:
    wide = [part.wide for part in parts if part.wide is not None]
    return Speech(
        np.concatenate([part.samples for part in parts]),
        np.concatenate([part.onsets for part in parts]),
        np.concatenate(wide) if wide else None,
    )


def runs(flags: np.ndarray) -> np.ndarray:
    """(n, 2): where each run of true flags starts and ends."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def sample_spans(voiced: np.ndarray) -> np.ndarray:
    """(n, 2): the samples of each run of speech frames."""
    return runs(voiced) * HOP + LEAD


def select_speech(samples: np.ndarray, voiced: np.ndarray, wide: np.ndarray | None = None) -> Speech:
    """The frames that `voiced` flags, at a fixed level."""
    samples, spans = np.ascontiguousarray(samples, np.float32), sample_spans(voiced)
    if len(voiced) > FRAMING.count_frames(len(samples)):
        raise ValueError("there are more flags than frames")
    onsets = np.zeros(np.count_nonzero(voiced), bool)
    joined = np.empty(len(onsets) * HOP, np.float32)
    gain = np.float32(_join_spans(samples, spans, joined, onsets))
    if wide is not None:
        wide = gain * np.concatenate([wide[:0], *(wide[2 * start : 2 * end] for start, end in spans)])
    return Speech(joined, onsets, wide)


@kernel
def _join_spans(samples: np.ndarray, spans: np.ndarray, joined: np.ndarray, onsets: np.ndarray) -> float:
    """Copy the spans, and return the gain that they were given.

    Each is first moved so that its largest sample begins a hop. Its frames then hold the same samples
    whatever came before it in the file.
    """
    at = 0
    for span in spans:
        shift = anchoring_shift(peak_place(samples[span[0] : span[1]]))
        span[0], span[1], onsets[at // HOP] = span[0] + shift, span[1] + shift, True
        for start in range(span[0], span[1], LANES):
            store(joined, at, load(samples, start))
            at += LANES
    power = _power(joined) if at else 0.0
    gain = SPEECH_RMS / np.sqrt(power) if power else 1.0
    for start in range(0, at, LANES):
        store(joined, start, load(joined, start) * gain)
    return gain


def anchoring_shift(place: int) -> int:
    """The move, of up to half a hop, after which a hop begins that far from the start of one."""
    return (place + HOP // 2) % HOP - HOP // 2


def peak_place(samples: np.ndarray) -> int:
    """Where the first of the largest absolute values is, among LANES samples or more."""
    last = len(samples) - LANES
    sizes = _sizes(samples, last)
    for start in range(0, last, LANES):
        sizes = simd.maximum(sizes, _sizes(samples, start))
    largest, start = simd.max_lanes(sizes), 0
    while start < last and simd.count_bits(simd.mask_above(largest, _sizes(samples, start))) == LANES:
        start = min(start + LANES, last)
    return start + simd.lowest_bit(~simd.mask_above(largest, _sizes(samples, start)))


def _sizes(samples: np.ndarray, start: int) -> simd.Vector:
    return simd.maximum(load(samples, start), 0.0 - load(samples, start))


def _power(samples: np.ndarray) -> float:
    """The mean power about each hop's own mean, which an offset or a rumble does not raise."""
    total = 0.0
    for start in range(0, len(samples), HOP):
        sums = squares = simd.splat(0.0)
        for offset in range(start, start + HOP, LANES):
            values = load(samples, offset) - samples[start]
            sums, squares = sums + values, simd.fma(values, values, squares)
        total += simd.sum_lanes(squares) - np.float64(simd.sum_lanes(sums)) ** 2 / HOP
    return max(total, 0.0) / len(samples)
