"""Simulated telephone channels for the demo corpus: a handset's response, noise and a codec."""

from dataclasses import dataclass, replace

import numpy as np

from pylid.io.audio import gsm_round_trip

RATE = 8000
HIGHEST_PEAK = 0.8  # the GSM codec may overshoot
LEVELS_DB = (-36, -26)  # of the whole clip, below full scale
RIPPLES = 4  # cosines in a handset's own response
SWELLS_A_SECOND = 3
BLOCK = 1024  # FFT sizes are multiples of this, as sizes with large prime factors are slow


@dataclass(frozen=True)
class Channel:
    response_db: dict[int, float]  # by frequency in Hz
    ripple_db: float  # how much handsets differ
    snr_db: tuple[float, float]
    swell_db: float  # how much the noise's level wanders
    gsm: bool

    def noisier(self, decibels: float) -> "Channel":
        return replace(self, snr_db=(self.snr_db[0] - decibels, self.snr_db[1] - decibels))


CHANNELS = {
    "landline": Channel(
        {0: -40, 150: -18, 300: 0, 3400: 0, 3700: -18, 4000: -40},
        ripple_db=2,
        snr_db=(15, 30),
        swell_db=1,
        gsm=False,
    ),
    "mobile": Channel(
        {0: -50, 250: -20, 500: -5, 1000: -2, 2000: 5, 3000: 2, 3400: -15, 4000: -45},
        ripple_db=3,
        snr_db=(8, 20),
        swell_db=3,
        gsm=True,
    ),
}


def transmit(
    speech: np.ndarray, channel: Channel, handset: np.random.Generator, call: np.random.Generator
) -> np.ndarray:
    """8 kHz speech as the far end receives it. `handset` draws the response; `call`, the noise and the level."""
    snr_db = call.uniform(*channel.snr_db)
    level_db = call.uniform(*LEVELS_DB)
    slope = call.uniform(0, 0.8)  # of the noise's spectrum; 0 is white
    size = (len(speech) // BLOCK + 2) * BLOCK  # with room for the filter to ring
    hertz = np.fft.rfftfreq(size, 1 / RATE)
    response = _response(channel, hertz, handset)

    def filtered(samples: np.ndarray, gains: np.ndarray) -> np.ndarray:
        return np.fft.irfft(np.fft.rfft(samples, size) * gains.astype(np.float32))[: len(speech)]

    noise = filtered(call.standard_normal(size, np.float32), response * (1 + hertz / 100) ** -slope)
    noise *= _swells(len(speech), channel.swell_db, call)
    received = _at_level(filtered(speech, response), level_db) + _at_level(noise, level_db - snr_db)
    received *= min(1, HIGHEST_PEAK / np.abs(received).max())
    return gsm_round_trip(received) if channel.gsm else received


def _response(channel: Channel, hertz: np.ndarray, handset: np.random.Generator) -> np.ndarray:
    grid = np.linspace(0, RATE / 2, 81)
    cosines = np.cos(np.outer(grid / grid[-1] * np.pi, np.arange(1, RIPPLES + 1)))
    shared = np.interp(grid, list(channel.response_db), list(channel.response_db.values()))
    ripple = cosines @ handset.normal(0, channel.ripple_db, RIPPLES)
    return np.interp(hertz, grid, _amplitude(shared + ripple))


def _swells(length: int, depth_db: float, random: np.random.Generator) -> np.ndarray:
    knots = _amplitude(random.normal(0, depth_db, length * SWELLS_A_SECOND // RATE + 2))
    return np.interp(np.arange(length), np.linspace(0, length, len(knots)), knots)


def _at_level(samples: np.ndarray, level_db: float) -> np.ndarray:
    return samples * np.float32(_amplitude(level_db) / samples.std())


def _amplitude(decibels: np.ndarray | float) -> np.ndarray:
    return np.power(10.0, decibels / 20)


def in_a_room(samples: np.ndarray, random: np.random.Generator, rate: int = RATE) -> np.ndarray:
    from scipy.fft import irfft, rfft

    seconds = random.uniform(0.1, 0.8)  # until the echo is 60 dB down
    times = np.arange(int(0.7 * seconds * rate)) / rate
    response = random.standard_normal(len(times)) * 1000 ** (-times / seconds) * (times > 0.004)
    response *= _amplitude(random.uniform(-15, 3)) / np.linalg.norm(response)
    response[0] = 1
    size = ((len(samples) + len(response)) // BLOCK + 1) * BLOCK
    return irfft(rfft(samples, size) * rfft(response.astype(np.float32), size))[: len(samples)]


def by_any_microphone(samples: np.ndarray, random: np.random.Generator, rate: int = RATE) -> np.ndarray:
    """A response, a band, a noise and a codec that are all drawn, and range wider than the telephones above."""
    from scipy.fft import irfft, rfft

    size = (len(samples) // BLOCK + 2) * BLOCK
    hertz = np.linspace(1, rate / 2, size // 2 + 1, dtype=np.float32)

    def bumps(decibels: float) -> np.ndarray:
        return np.interp(hertz, np.linspace(0, rate / 2, 9), _amplitude(random.normal(0, decibels, 9)))

    low, high = random.uniform(50, 500), random.uniform(2400, rate / 2)
    gains = bumps(4) / np.sqrt((1 + (low / hertz) ** 6) * (1 + (hertz / high) ** 16))
    colour = bumps(6) * (1 + hertz / 100) ** -random.uniform(0, 1.2)
    noise = irfft(rfft(random.standard_normal(size, np.float32)) * np.float32(colour))
    heard = irfft(rfft(samples, size) * np.float32(gains))[: len(samples)]
    heard = _at_level(heard, 0) + _at_level(noise[: len(samples)], -random.uniform(8, 35))
    heard *= HIGHEST_PEAK / np.abs(heard).max()
    codec = random.random()
    if codec < 0.3 and rate == RATE:
        return gsm_round_trip(heard)
    return heard.clip(-0.25, 0.25) if codec > 0.85 else heard
