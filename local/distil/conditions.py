"""The conditions that training puts speech through: rooms, backgrounds, codecs, handsets and other voices."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from distil.pool import read_pools
from pylid.frontend.filterbank import FRAMING, mel_filters
from pylid.frontend.spectrum import power_spectra
from pylid.io.audio import gsm_round_trip
from pylid.rates import RATE

BINS = FRAMING.fft_size // 2 + 1
ENVELOPE_CEPSTRA = 20  # 2.5 ms: shorter than any pitch period
HOPS = range(68, 95)  # samples between frames: the pace changes by up to a sixth


def at_level(samples: np.ndarray, rms: float) -> np.ndarray:
    return samples * np.float32(rms / (samples.std() + 1e-9))


def decibels(gain: float) -> float:
    return 10 ** (gain / 20)


def coloured_noise(length: int, random: Generator) -> np.ndarray:
    size = 1 << 14
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    bumps = np.interp(hertz, np.linspace(0, RATE / 2, 9), random.normal(0, 0.7, 9))
    gains = np.exp(bumps) * (1 + hertz / 100) ** -random.uniform(-0.3, 1.3)
    return np.resize(np.fft.irfft(gains * np.exp(2j * np.pi * random.random(len(hertz)))), length).astype(
        "f4"
    )


class Backgrounds:
    def __init__(self, work: Path) -> None:
        self._music, self._noise = (read_pools([work / name]) for name in ("music", "noise"))

    def music(self, length: int, random: Generator) -> np.ndarray:
        return draw_sound(self._music, length, random)

    def noise(self, length: int, random: Generator) -> np.ndarray:
        return draw_sound(self._noise, length, random)


def draw_sound(sounds: list[np.ndarray], length: int, random: Generator) -> np.ndarray:
    """Short sounds repeat, or follow one another, with pauses."""
    if not sounds:
        return coloured_noise(length, random)
    out, at, sound = np.zeros(length, np.float32), 0, sounds[random.integers(len(sounds))]
    while at < length:
        start = random.integers(max(len(sound) - length, 0) + 1)
        part = sound[start : start + length - at]
        out[at : at + len(part)] = part
        at += len(part) + int(random.exponential(0.2 * RATE))
        if random.random() < 0.4:
            sound = sounds[random.integers(len(sounds))]
    return out


def through_a_codec(samples: np.ndarray, random: Generator, gsm_share: float = 0.2) -> np.ndarray:
    """GSM, mu-law's coarse steps at a low level, an overdriven input, or nothing."""
    draw, peak = random.random(), np.abs(samples).max() + 1e-9
    if draw < gsm_share:
        return gsm_round_trip(samples * np.float32(random.uniform(0.1, 0.8) / peak))
    if draw < gsm_share + 0.05:
        steps = np.round(np.log1p(np.abs(samples) * (255 * random.uniform(0.02, 0.5) / peak)) * 23)
        return (np.sign(samples) * np.expm1(steps / 23)).astype(np.float32)
    if draw < gsm_share + 0.1:
        limit = peak * random.uniform(0.15, 0.6)
        return samples.clip(-limit, limit)
    return samples


@functools.cache
def envelope_matrix() -> np.ndarray:
    """The matrix that smooths the harmonics out of a log spectrum."""
    cepstra = np.fft.irfft(np.eye(BINS), axis=0)
    lags = np.minimum(np.arange(len(cepstra)), np.arange(len(cepstra))[::-1] + 1)
    lifter = ((ENVELOPE_CEPSTRA + 4 - lags) / 8).clip(0, 1)
    return np.fft.rfft(cepstra * lifter[:, None], axis=0).real.astype(np.float32)


def _stretched(rows: np.ndarray, factor: float) -> np.ndarray:
    """Rows are frequencies. What would come from above the band is its top, mirrored."""
    top = 0.92 * (BINS - 1)
    places = top - np.abs(top - np.arange(BINS) / factor)
    below, share = places.astype(int), (places % 1).astype(np.float32)[:, None]
    return rows[below] * (1 - share) + rows[below + 1] * share


def _handset(random: Generator) -> np.ndarray:
    """A gain for the power of each bin."""
    hertz = np.linspace(1, RATE / 2, BINS)
    gains = np.exp(np.interp(hertz, np.linspace(0, RATE / 2, 9), random.normal(0, 0.7, 9)))
    if random.random() < 0.35:
        gains /= (1 + (random.uniform(100, 400) / hertz) ** 8) * (
            1 + (hertz / random.uniform(3000, 3800)) ** 40
        )
    return gains.astype(np.float32)


def handset_log_gains(random: Generator) -> np.ndarray:
    """For each mel band."""
    weights = mel_filters(0.0).weights
    return np.log(weights @ _handset(random) / weights.sum(axis=1))


def mel_of_another_voice(samples: np.ndarray, hop: int, random: Generator) -> np.ndarray:
    """(frames, BANDS) energies, with the formants and the pitch moved apart, through a random handset."""
    framing = replace(FRAMING, frame_shift=(hop + 0.01) * 1000 / RATE)
    power = np.concatenate([each.power for each in power_spectra(samples, framing)])
    power = power.transpose(0, 2, 1).reshape(-1, BINS)[: framing.count_frames(len(samples))]
    if random.random() < 0.85:
        tract = np.exp(random.uniform(-0.14, 0.14))
        pitch = tract * np.exp(random.uniform(-0.22, 0.22))
        warp = _stretched(envelope_matrix(), tract) + _stretched(
            np.eye(BINS, dtype="f4") - envelope_matrix(), pitch
        )
        power = np.exp(np.log(power + np.float32(1e-3)) @ warp.T)
    return power @ (mel_filters(0.0).weights * _handset(random)).T
