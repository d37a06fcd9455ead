"""Synthetic sounds for the detector: kinds that recordings give too few of, both speech and not."""

import io
import subprocess

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from scipy.signal import istft, lfilter, stft

from distil.conditions import coloured_noise, envelope_matrix
from pylid.rates import RATE

VOICES = "af bn cmn cs de en en-us es fa fi fr hi id it ja nl pl pt ru sv sw tr vi".split()  # noqa: SIM905
VARIANTS = "m1 m2 m3 m4 m5 m6 m7 f1 f2 f3 f4 f5 croak klatt klatt2 klatt3 whisper".split()  # noqa: SIM905
SYLLABLES = [
    start + vowel + end for start in "bdfgklmnprstv" for vowel in "aeiou" for end in ("", "", "n", "s")
]
FRAME, OVERLAP = 256, 192  # of the vocoder


def _log_uniform(low: float, high: float, random: Generator) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _wander(length: int, hertz: float, random: Generator) -> np.ndarray:
    """A smooth random curve of unit size that turns about that often a second."""
    knots = random.standard_normal(int(length * hertz / RATE) + 2)
    return np.interp(np.arange(length), np.linspace(0, length, len(knots)), knots)


def _buzz(pitch: np.ndarray) -> np.ndarray:
    """All the harmonics of a moving pitch that lie under half the rate, equally strong."""
    half_phase, harmonics = np.pi * np.cumsum(pitch) / RATE + 1e-3, np.floor(RATE / 2 / pitch)
    return (np.sin((2 * harmonics + 1) * half_phase) / np.sin(half_phase) - 1) / np.sqrt(2 * harmonics + 1)


def _resonate(sound: np.ndarray, formants: np.ndarray, radius: float) -> np.ndarray:
    for hertz in formants:
        sound = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hertz / RATE), radius**2], sound)
    return sound / sound.std()


def _pause(seconds: float) -> np.ndarray:
    return np.zeros(int(seconds * RATE))


def _vocode(speech: np.ndarray, excite: np.ndarray, frames: np.ndarray | None = None) -> np.ndarray:
    """The excitation, shaped by the spectral envelopes of these frames of the speech."""
    envelopes = np.exp(envelope_matrix() @ np.log(np.abs(_spectra(speech)) + 1e-7))
    envelopes, source = envelopes if frames is None else envelopes[:, frames], _spectra(excite)
    count = min(envelopes.shape[1], source.shape[1])
    return istft(envelopes[:, :count] * source[:, :count], nperseg=FRAME, noverlap=OVERLAP)[1]


def _spectra(samples: np.ndarray) -> np.ndarray:
    return stft(samples, nperseg=FRAME, noverlap=OVERLAP)[2]


def _regrain(speech: np.ndarray, pitch: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """These frames of the speech at another pitch, by overlapping and adding its own periods."""
    hop, reach = FRAME - OVERLAP, 48
    speech, out = np.pad(speech, 2 * FRAME), np.zeros(len(pitch) + 2 * reach)
    pulses = lfilter(np.hanning(9), [1], speech)
    pulses *= np.sign((pulses**3).sum())
    window, at = np.hanning(2 * reach), 0.0
    while at < min(len(pitch), len(frames) * hop):
        near = frames[int(at) // hop] * hop + 2 * FRAME
        pulse = near - 44 + pulses[near - 40 : near + 40].argmax()
        grain = speech[pulse - reach : pulse + reach]
        if np.square(np.diff(grain)).sum() > 1.5 * np.square(grain).sum():  # a hiss has no periods
            grain = speech[near + int(at) % hop :][: 2 * reach]
        out[int(at) : int(at) + 2 * reach] += grain * window
        at += RATE / pitch[int(at)]
    return out[: int(at)]


def _revoice(speech: np.ndarray, pitch: np.ndarray, frames: np.ndarray, random: Generator) -> np.ndarray:
    if random.random() < 0.5:
        return _regrain(speech, pitch, frames)
    breath = random.uniform(0.02, 0.25) * random.standard_normal(len(pitch))
    return _vocode(speech, _buzz(pitch) + breath, frames)


def _tune(length: int, random: Generator) -> np.ndarray:
    """Ratios of pitch: notes of a scale, with glides and vibrato."""
    ends = np.cumsum(random.choice([1, 1, 2, 3], 60) * random.uniform(0.15, 0.45) * RATE)
    steps = np.cumsum(random.choice([-2, -1, -1, 0, 0, 1, 1, 2], 60)) % 14
    notes = np.array([0, 2, 4, 5, 7, 9, 7, 5, 4, 2, 0, -1, -3, -1])[steps]
    glide = 1 / (RATE * random.uniform(0.01, 0.05))
    semitones = lfilter([glide], [1, glide - 1], notes[np.searchsorted(ends, np.arange(length))])
    vibrato = np.sin(2 * np.pi * random.uniform(4.5, 7) * np.arange(length) / RATE)
    semitones += random.uniform(0, 1) ** 2 * vibrato + random.uniform(0.05, 0.3) * _wander(length, 8, random)
    return 2 ** (semitones / 12)


def singing(speech: np.ndarray, random: Generator) -> np.ndarray:
    """The speech with its vowels held, on the notes of a scale."""
    loudness = np.abs(_spectra(speech))[8:40].sum(axis=0)
    dwell = 1 + _log_uniform(0.8, 6, random) * (loudness / np.quantile(loudness, 0.8)).clip(max=1) ** 2
    frames = np.searchsorted(dwell.cumsum(), np.arange(int(dwell.sum())))
    return _revoice(speech, _log_uniform(120, 420, random) * _tune(6 * RATE, random), frames, random)


def revoiced_speech(speech: np.ndarray, random: Generator) -> np.ndarray:
    """Made as `singing` is, but at the pace and with the intonation of speech, so the method is no clue."""
    speech = speech[: 5 * RATE]
    bends = random.uniform(0.08, 0.2) * _wander(len(speech), 5, random) + 0.02 * _wander(
        len(speech), 40, random
    )
    frames = np.arange(len(speech) // (FRAME - OVERLAP))
    return _revoice(speech, _log_uniform(90, 280, random) * np.exp(bends), frames, random)


def word(speech: np.ndarray, random: Generator) -> np.ndarray:
    """A syllable or two of the speech, said alone: drawn out, with a pitch that falls or arches."""
    loudness, count = np.abs(_spectra(speech))[8:40].sum(axis=0), random.integers(25, 60)
    middle = random.choice(np.flatnonzero(loudness > 0.5 * loudness.max()))
    frames = np.linspace(middle - count / 2, middle + count / 2, int(count * random.uniform(1, 1.7)))
    times = np.linspace(0, 1, len(frames) * (FRAME - OVERLAP))
    bends = random.uniform(0, 0.2) * np.sin(np.pi * times) - random.uniform(-0.1, 0.5) * times**2
    pitch = _log_uniform(95, 270, random) * np.exp(bends + 0.015 * _wander(len(times), 40, random))
    sound = _revoice(speech, pitch, frames.clip(0, len(loudness) - 1).astype(int), random)
    times = np.linspace(0, 1, len(sound))
    return sound * (20 * times).clip(max=1) * (random.uniform(1.3, 5) * (1 - times)).clip(max=1) ** 2


def solo(random: Generator) -> np.ndarray:
    """A tune that is bowed, blown or hummed."""
    length = 5 * RATE
    sound = _buzz(_log_uniform(90, 700, random) * _tune(length, random))
    sound = _resonate(sound, random.uniform(200, 3200, random.integers(1, 5)), random.uniform(0.7, 0.95))
    return sound * (_wander(length, random.uniform(2, 8), random) + random.uniform(0.5, 2)).clip(0)


def whispering(speech: np.ndarray, random: Generator) -> np.ndarray:
    return _vocode(speech, lfilter([1, -random.uniform(0, 0.95)], [1], random.standard_normal(len(speech))))


def cries(random: Generator) -> np.ndarray:
    """A baby's or an animal's: one call again and again, high or long, rough and hardly articulated."""
    seconds = _log_uniform(0.1, 1.8, random)
    pitch = _log_uniform(120 if seconds > 0.7 else 280, 1000, random)
    formants = random.uniform([400, 900, 1500], [1400, 2600, 3800])[: random.integers(2, 4)]
    radius, arch, roughness = random.uniform(0.75, 0.95), random.uniform(0.05, 0.6), random.random() ** 2
    skew, bend, longest_pause = (
        _log_uniform(0.3, 1.5, random),
        random.uniform(0.02, 0.12),
        random.uniform(0.1, 1),
    )
    parts: list[np.ndarray] = []
    while sum(map(len, parts)) < 5 * RATE:
        length = int(seconds * _log_uniform(0.4, 1.6, random) * RATE)
        rise = np.sin(np.pi * np.linspace(0, 1, length) ** (skew * random.uniform(0.8, 1.2))).clip(0)
        bends = bend * _wander(length, 10, random) + 0.08 * roughness * _wander(length, 300, random)
        contour = pitch * np.exp(arch * (rise - 0.7) + bends + random.normal(0, 0.08))
        sound = _buzz(contour) + roughness * 0.8 * random.standard_normal(length)
        sound += roughness * _buzz(contour / 2) * _wander(length, 5, random).clip(0, 1)  # the voice breaks
        closed, opened = (_resonate(sound, formants * scale, radius) for scale in (random.uniform(0.6, 1), 1))
        swell = rise ** random.uniform(0.2, 1.5) * np.exp(0.4 * _wander(length, 12, random))
        parts += [(closed * (1 - rise) + opened * rise) * swell]
        parts += [_pause(_log_uniform(0.03, longest_pause, random))]
        if seconds > 0.4 and random.random() < 0.4:  # a gasp
            gasp = _resonate(random.standard_normal(random.integers(600, 2000)), formants, radius)
            parts += [random.uniform(0.05, 0.4) * gasp * np.hanning(len(gasp)), _pause(0.05)]
    return np.concatenate(parts)


def tones(random: Generator) -> np.ndarray:
    """Keys, ringing, beeps, melodies and sirens."""
    seconds, gap = _log_uniform(0.05, 2, random), random.choice([0, _log_uniform(0.03, 1, random)])
    pitch, changes = _log_uniform(200, 1600, random), random.random() < 0.6
    chords: list[list[float]] = [
        [1],
        [1, random.uniform(1.03, 1.35)],
        [1, 1.5],
        [1, 1.75],
        [1, 2, 3],
        [1, 3, 5],
    ]
    ratios = chords[random.integers(len(chords))]
    times, parts = np.arange(int(seconds * RATE)) / RATE, list[np.ndarray]()
    sweep = random.choice([0, 0, 0, random.uniform(0.05, 0.5)]) * np.sin(_log_uniform(2, 40, random) * times)
    decay = np.exp(-times * random.choice([0, 0, random.uniform(1, 15)]))
    while sum(map(len, parts)) < 5 * RATE:
        phase = 2 * np.pi / RATE * np.cumsum(pitch * 2 ** (changes * random.integers(-6, 7) / 12 + sweep))
        parts += [decay * sum(np.sin(ratio * phase) for ratio in ratios), _pause(gap)]
    return np.concatenate(parts)


def machine(random: Generator) -> np.ndarray:
    """Noise and hum, steady, throbbing, swelling or in bursts."""
    length = 5 * RATE
    revving = _log_uniform(0.01, 0.4, random) * _wander(length, _log_uniform(0.5, 4, random), random)
    hum = _buzz(_log_uniform(25, 400, random) * np.exp(revving))
    hum = _resonate(hum, random.uniform(100, 3000, 2), random.uniform(0.6, 0.95))
    noise = coloured_noise(length, random)
    sound = noise / noise.std() + (random.random() < 0.7) * _log_uniform(0.3, 10, random) * hum
    beat = np.sin(2 * np.pi * _log_uniform(0.5, 20, random) * np.arange(length) / RATE)
    swells = _wander(length, _log_uniform(1, 12, random), random)
    gains = [np.ones(length), np.exp(random.uniform(0.3, 3) * beat), np.exp(swells), swells > 0, beat > 0.99]
    return sound * gains[random.integers(len(gains))]


def texture(random: Generator) -> np.ndarray:
    """Water, gravel, leaves or surf: a crowd of small rings and chirps over noise, in swells."""
    length, seconds = 5 * RATE, _log_uniform(0.004, 0.05, random)
    times, sound = np.arange(int(4 * seconds * RATE)) / RATE, np.zeros(length + RATE)
    pitch, spread, rise = _log_uniform(300, 2500, random), random.uniform(0.2, 0.8), random.uniform(0, 0.3)
    for at in random.integers(length, size=int(_log_uniform(20, 1500, random))):
        hertz = min(pitch * np.exp(random.normal(0, spread)), 3600) * (1 + rise * times / times[-1])
        ring = np.sin(2 * np.pi * hertz * times) * np.exp(-times / seconds)
        sound[at : at + len(times)] += np.exp(random.normal(0, 0.8)) * ring
    noise = coloured_noise(length, random)
    sound = sound[:length] / sound.std() + _log_uniform(0.05, 3, random) * noise / noise.std()
    return sound * np.exp(random.uniform(0, 0.8) * _wander(length, _log_uniform(0.5, 6, random), random))


def synthesiser_speech(random: Generator) -> np.ndarray:
    """Made-up words from espeak-ng."""
    words = ("".join(random.choice(SYLLABLES, random.integers(1, 4))) for _ in range(random.integers(4, 12)))
    voice = f"{random.choice(VOICES)}+{random.choice(VARIANTS)}"
    manner = f"-p{random.integers(20, 85)}", f"-s{random.integers(120, 220)}"
    command = ["espeak-ng", "--stdout", "-v", voice, *manner, " ".join(words)]
    samples, rate = soundfile.read(
        io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)
    )
    return soxr.resample(samples, rate, RATE)


def formant_speech(random: Generator) -> np.ndarray:
    """The crudest synthetic speech: a vowel a syllable, and some hisses."""
    vowels = random.uniform([270, 800, 2100], [800, 2500, 3300], (random.integers(3, 8), 3))
    pitch, radius, parts = _log_uniform(95, 210, random), random.uniform(0.93, 0.97), list[np.ndarray]()
    for _ in range(random.integers(8, 25)):
        length = int(random.uniform(0.09, 0.26) * RATE)
        glide = pitch * np.linspace(random.uniform(0.7, 1.3), random.uniform(0.7, 1.3), length)
        source = np.diff(np.floor(glide.cumsum() / RATE), prepend=0) + 0.02 * random.standard_normal(length)
        vowel = _resonate(source, vowels[random.integers(len(vowels))], radius)
        parts.append(vowel * np.hanning(length) ** random.uniform(0.3, 0.8))
        if random.random() < 0.5:
            parts.append(
                random.uniform(0.02, 0.1) * np.diff(random.standard_normal(random.integers(300, 700)), 2)
            )
    return np.concatenate(parts)
