"""What the end-pointers share: frames that are laid out from the speech, and runs of flags."""

from collections.abc import Callable

import numpy as np

from pylid.frontend.speech import FRAMING, HOP, LEAD, anchoring_shift, peak_place, sample_spans
from pylid.native.kernel import kernel

# From samples and the place of one of them, flags for the frames that `anchoring_shift` lays out from there.
Judge = Callable[[np.ndarray, int], np.ndarray]
SMALLEST_PEAK = 1e-15  # its square is still a normal float32
QUIET_PEAK = 0.01  # a quieter clip is turned up, to keep it clear of the floor on energies


def judge_from_peak(judge: Judge, samples: np.ndarray) -> np.ndarray:
    """A flag for each of Kaldi's frames of 8 kHz samples: whether it is speech.

    The frames that are judged are laid out from the speech's largest sample, not from the start of the file,
    so that what comes before the speech does not move its ends.
    """
    samples, frames = np.ascontiguousarray(samples, np.float32), FRAMING.count_frames(len(samples))
    anchor = int(_find_peak(samples)) if frames else 0
    if not frames or (peak := abs(samples[anchor])) < SMALLEST_PEAK:
        return np.zeros(frames, bool)
    samples = samples if QUIET_PEAK < peak <= 1 else samples / peak
    voiced = judge(samples, anchor)
    anchor_is_speech = voiced[min(max(anchor - LEAD, 0) // HOP, frames - 1)]
    if voiced.any() and not anchor_is_speech:  # a tone or a click was louder
        places = [start + int(_find_peak(samples[start:end])) for start, end in sample_spans(voiced).tolist()]
        anchor = max(places, key=lambda place: abs(samples[place]))
        voiced = judge(samples, anchor)
    plain = np.zeros(frames, bool)
    _onto_plain_frames(samples, voiced, anchoring_shift(anchor - LEAD), plain)
    return plain


@kernel
def _find_peak(samples: np.ndarray) -> float:
    return peak_place(samples)


@kernel
def _onto_plain_frames(samples: np.ndarray, voiced: np.ndarray, shift: int, plain: np.ndarray) -> None:
    """`select_speech` will move each segment too. Flag the frames that it takes nearest to the judged ones."""
    start, end = next_stretch(voiced, 0, 1, 0)
    while start < end:
        its_shift = anchoring_shift(peak_place(samples[start * HOP + LEAD : end * HOP + LEAD]))
        step = (shift + anchoring_shift(its_shift - shift) - its_shift) // HOP
        plain[max(start + step, 0) : end + step] = True
        start, end = next_stretch(voiced, end, 1, 0)


def next_stretch(flags: np.ndarray, at: int, shortest: int, gap: int) -> tuple[int, int]:
    """From `at` on, the first runs of `shortest` flags or more, joined over gaps. At the end, it is empty."""
    start = end = len(flags)
    while at < len(flags) and at - end <= gap:
        first = at
        while at < len(flags) and flags[at]:
            at += 1
        if at - first >= shortest:
            start, end = min(start, first), at
        at += 1
    return start, end
