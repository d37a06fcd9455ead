"""What the built-in networks take in: the log of 48 mel bands of the telephone band, every 10 ms."""

import functools

import numpy as np

from pylid.frontend.mfcc import Filters, Mfcc, apply_filters, make_filters, mel_weights
from pylid.frontend.spectrum import Framing, power_spectra

BANDS = 48
FRAMING = Mfcc(num_mel_bins=BANDS, low_freq=80.0, high_freq=3750.0, snip_edges=False)  # a frame a hop
SPEECH_FLOOR = 2e3  # added to the energies, which speech at its fixed level brings to about 1e7


@functools.cache
def mel_filters(floor: float) -> Filters:
    return make_filters(mel_weights(FRAMING), floor, np.eye(BANDS))


def log_mel(
    samples: np.ndarray,
    floor: float,
    framing: Framing = FRAMING,
    shift: int = 0,
    start: int = 0,
    end: int | None = None,
) -> np.ndarray:
    """(frames, BANDS) in nats, for the frames from `start` to `end`."""
    chunks = power_spectra(samples, framing, shift, start, end)
    parts = [apply_filters(spectra, mel_filters(floor)) for spectra in chunks]
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty((0, BANDS), np.float32), *parts])
