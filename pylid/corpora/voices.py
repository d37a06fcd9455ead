"""The same words in another voice: pitch, vocal tract and pace, each changed apart from the others."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pylid.io.resample import Resampler

FRAME_SECONDS = 0.032  # several periods of the lowest pitch
SLACK_SECONDS = 0.007  # either way: together they span a period
ENVELOPE_SECONDS = 0.0025  # of the cepstrum: shorter than any period
HARMONIC_BINS = 7  # about 220 Hz
MOST_GAIN = 2.5  # nepers by which a band may be raised or lowered


def in_another_voice(samples: np.ndarray, rate: int, pitch: float, tract: float, pace: float) -> np.ndarray:
    """The pitch, the formants' frequencies and the words a second are multiplied by those three."""
    from scipy.fft import irfft, rfft

    faster = Resampler(round(rate * pitch), rate).push(samples, last=True)  # multiplies all three by `pitch`
    frames = _frames_at_pace(faster, rate, pace / pitch)
    window = np.sin(np.pi * np.arange(frames.shape[1], dtype=np.float32) / frames.shape[1])
    spectra = rfft(frames * window)
    frames = irfft(spectra * _formant_gains(np.abs(spectra), rate, tract / pitch)) * window
    hop = frames.shape[1] // 2
    return (frames[1:, :hop] + frames[:-1, hop:]).ravel()


def _frames_at_pace(samples: np.ndarray, rate: int, pace: float) -> np.ndarray:
    """Frames to overlap by half. Each slides to where it best continues the one before (WSOLA)."""
    size, slack = round(FRAME_SECONDS * rate), round(SLACK_SECONDS * rate)
    hop = size // 2
    padded = np.pad(samples, (hop + slack, 3 * size))
    sums = np.cumsum(np.r_[0, padded] ** 2, dtype=float)
    starts, energies = [slack], sums[hop:] - sums[:-hop]
    for number in range(1, int(len(samples) / pace / hop) + 2):
        earliest, sequel = round(number * hop * pace), padded[starts[-1] + hop :][:hop]
        products = np.correlate(padded[earliest : earliest + 2 * slack + hop], sequel)
        starts.append(earliest + int((2 * products - energies[earliest:][: len(products)]).argmax()))
    return sliding_window_view(padded, size)[starts]


def _formant_gains(sizes: np.ndarray, rate: int, factor: float) -> np.ndarray:
    """What stretches the envelope of each spectrum, and leaves its harmonics where they are."""
    from scipy.ndimage import uniform_filter1d

    bins, orders = sizes.shape[1], np.arange(round(ENVELOPE_SECONDS * rate))[:, None]
    angles = np.linspace(0, np.pi, bins)
    cosines, stretched = np.cos(orders * angles), np.cos(orders * angles / factor)
    powers = uniform_filter1d(sizes**2, HARMONIC_BINS).clip(
        0
    )  # or the gaps between harmonics would flatten it
    cepstra = np.log(powers + np.float32(1e-5 * powers.mean() + 1e-20)) @ np.float32(cosines.T / bins)
    return np.exp((cepstra @ np.float32(stretched - cosines)).clip(-MOST_GAIN, MOST_GAIN))
