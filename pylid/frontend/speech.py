"""The speech of a clip: what is left of it after end-pointing, and all that any system hears."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pylid.frontend.spectrum import Framing
from pylid.native import simd
from pylid.native.kernel import kernel

RATE, WIDE_RATE = 8000, 16000
FRAMING = Framing()
HOP = FRAMING.hop
FRAMES_PER_SECOND = RATE // HOP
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
    """(n, 2): the samples of each run of speech frames. A frame stands for the hop at its centre."""
    return runs(voiced) * HOP + (FRAMING.length - HOP) // 2


def select_speech(samples: np.ndarray, voiced: np.ndarray, wide: np.ndarray | None = None) -> Speech:
    """The frames that `voiced` flags, at a fixed level."""
    spans = [_anchored(samples, start, end) for start, end in sample_spans(voiced).tolist()]
    joined = np.concatenate([samples[:0], *(samples[start:end] for start, end in spans)], dtype=np.float32)
    onsets = np.zeros(len(joined) // HOP, bool)
    onsets[np.cumsum([0, *((end - start) // HOP for start, end in spans)])[:-1]] = True
    power = _power(joined) if spans else 0.0
    gain = np.float32(SPEECH_RMS / np.sqrt(power) if power else 1)
    joined *= gain
    if wide is not None:
        wide = gain * np.concatenate([wide[:0], *(wide[2 * start : 2 * end] for start, end in spans)])
    return Speech(joined, onsets, wide)


def _anchored(samples: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """Move a segment by up to half a hop, so that its largest sample begins one.

    Its frames then hold the same samples whatever came before it in the file.
    """
    shift = (int(np.abs(samples[start:end]).argmax()) + HOP // 2) % HOP - HOP // 2
    return start + shift, end + shift


@kernel
def _power(samples: np.ndarray) -> float:
    """The mean power about each hop's own mean, which an offset or a rumble does not raise."""
    total = 0.0
    for start in range(0, len(samples), HOP):
        sums = squares = simd.splat(0.0)
        for offset in range(start, start + HOP, simd.LANES):
            values = simd.load(samples, offset) - samples[start]
            sums, squares = sums + values, simd.fma(values, values, squares)
        total += simd.sum_lanes(squares) - np.float64(simd.sum_lanes(sums)) ** 2 / HOP
    return max(total, 0.0) / len(samples)
