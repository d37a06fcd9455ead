"""What some recordings have in common besides their language, and how to give that to other speech."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pylid.additive import Additive

LONG, SHORT = 4096, 512  # samples in a frame: one spans a room's early echoes, and one fits in a pause
QUIET_SHARE = 0.06  # of the frames: what they hold is taken for the noise
TONE_BINS, TONE_NEPERS = 15, 0.8  # a peak this far over the median of its neighbours is a hum or a whine
MOST_GAIN = 3.5  # nepers
PEAK_QUANTILES = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995, 0.999)


@dataclass(frozen=True)
class Microphone(Additive):
    """Sums over clips of the logs of amplitudes."""

    clips: float
    spectrum: np.ndarray  # (LONG / 2 + 1,): the response, with the room's and the mean of speech
    noise: np.ndarray  # (SHORT / 2 + 1,)
    peaks: np.ndarray  # of the samples, at PEAK_QUANTILES: they show clipping and compression

    @classmethod
    def of(cls, samples: np.ndarray) -> "Microphone":
        short = _powers(samples, SHORT)
        quiet = short[np.argsort(short.sum(axis=1))[: int(QUIET_SHARE * len(short)) + 1]]
        spectrum, noise = np.log(_powers(samples, LONG)).mean(axis=0) / 2, np.log(quiet.mean(axis=0)) / 2
        return cls(1.0, spectrum, noise, np.log(_peaks(samples)))

    def response_and_tones(self) -> tuple[np.ndarray, np.ndarray]:
        """The first is in nepers, and the second an amplitude."""
        spectrum = self.spectrum / self.clips
        around = np.median(sliding_window_view(np.pad(spectrum, TONE_BINS // 2, "edge"), TONE_BINS), axis=1)
        is_tone = spectrum > around + TONE_NEPERS
        return np.where(is_tone, around, spectrum), np.where(is_tone, np.exp(spectrum), 0)


@dataclass(frozen=True)
class Microphones(Additive):
    by_language: dict[str, Microphone]


def _peaks(samples: np.ndarray) -> np.ndarray:
    return np.quantile(np.abs(samples[::3]), PEAK_QUANTILES) + 1e-9


def _powers(samples: np.ndarray, size: int) -> np.ndarray:
    """Scaled so that white noise has its variance in every bin."""
    from scipy.fft import rfft

    window = np.hanning(size).astype(np.float32)
    frames = sliding_window_view(np.pad(samples, (0, max(size - len(samples), 0))), size)[:: size // 2]
    return np.abs(rfft(frames * window)) ** 2 / (window @ window) + 1e-12


def as_if_by(
    samples: np.ndarray, own: Microphone, other: Microphone, random: np.random.Generator
) -> np.ndarray:
    """Speech from one microphone, with the response, echoes, distortion, noise and hum of another."""
    from scipy.fft import irfft, next_fast_len, rfft

    response, tones = other.response_and_tones()
    gains = (response - own.response_and_tones()[0]).clip(-MOST_GAIN, MOST_GAIN)
    # Of the filters with those gains, the one of minimum phase has its echoes after the sound.
    cepstrum = irfft(gains)[: LONG // 2] * np.r_[1, np.full(LONG // 2 - 1, 2)]
    taps = irfft(np.exp(rfft(cepstrum, LONG)))[: LONG // 2].astype(np.float32)
    size = next_fast_len(len(samples) + LONG, real=True)
    heard = irfft(rfft(samples, size) * rfft(taps, size), size)[: len(samples)]
    wanted = _peaks(samples) * np.exp(other.peaks / other.clips - own.peaks / own.clips)
    heard = np.sign(heard) * np.interp(np.abs(heard), np.r_[0, _peaks(heard)], np.r_[0, np.sort(wanted)])

    def spread(values: np.ndarray) -> np.ndarray:
        return np.interp(np.linspace(0, 1, size // 2 + 1), np.linspace(0, 1, len(values)), values)

    colour = np.float32(np.maximum(np.exp(spread(other.noise / other.clips)), spread(tones)))
    added = irfft(rfft(random.standard_normal(size, np.float32)) * colour, size)
    return (heard + added[: len(samples)]).astype(np.float32)
