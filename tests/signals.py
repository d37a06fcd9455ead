"""Synthetic sounds at 8 kHz."""

import numpy as np
from scipy.signal import butter, lfilter, sosfilt

from pylid.frontend.endpoint import detect_speech
from pylid.frontend.speech import select_speech
from pylid.io.audio import gsm_round_trip

RATE = 8000
KEYS = [(low, high) for low in (697, 770, 852, 941) for high in (1209, 1336, 1477)]


def extract_speech(samples, wide=None):
    return select_speech(samples, detect_speech(samples), wide)


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def tone(frequencies, seconds, level=0.2):
    time = np.arange(int(seconds * RATE)) / RATE
    return (level * sum(np.sin(2 * np.pi * hertz * time) for hertz in frequencies)).astype(np.float32)


def noise(seconds, level=0.05, pole=0.0, seed=0):
    shaped = lfilter([1], [1, -pole], np.random.default_rng(seed).standard_normal(int(seconds * RATE)))
    return (level * shaped / shaped.std()).astype(np.float32)


def cadence(sounds, gap):
    return np.concatenate([part for sound in sounds for part in (sound, silence(gap))])


def babble(seconds, seed=0, vowels=None, tract=1.0):
    """Syllables of gliding pitch through three resonances: speech, as far as a front end can tell."""
    rng = np.random.default_rng(seed)
    vowels = vowels or [(300, 2200, 2900), (700, 1200, 2500), (450, 900, 2400), (500, 1800, 2500)]
    parts = []
    while sum(map(len, parts)) < seconds * RATE:
        length = int(rng.uniform(0.1, 0.25) * RATE)
        cycles = np.cumsum(np.linspace(*rng.uniform(90, 170, 2), length)) / RATE
        sound = np.diff(np.floor(cycles), prepend=0) + 0.02 * rng.standard_normal(length)
        for hertz in vowels[rng.integers(len(vowels))]:
            sound = lfilter([1], [1, -1.9 * np.cos(2 * np.pi * hertz * tract / RATE), 0.9025], sound)
        parts.append(0.1 * sound / sound.std() * np.hanning(length) ** 0.5)
        if rng.random() < 0.5:
            parts.append(0.02 * lfilter(*butter(2, 0.6, "high"), rng.standard_normal(400)))
    return np.concatenate(parts)[: int(seconds * RATE)].astype(np.float32)


def music(seconds, seed=0):
    """Plucked notes, rich in harmonics, over a drum: the level-based end-pointer takes it for speech."""
    rng, beats = np.random.default_rng(seed), []
    for _ in range(int(seconds * 4) + 1):
        pitch, decay = 196 * 2 ** (rng.choice([0, 2, 4, 7, 9, 12]) / 12), np.exp(-np.arange(2000) / 600)
        note = sum(tone((pitch * k,), 0.25, rng.uniform(0, 0.3) / k) for k in range(1, 10))
        beats.append(note * decay + noise(0.25, rng.choice([0, 0.1]), seed=len(beats)) * decay**3)
    return np.concatenate(beats)[: int(seconds * RATE)].astype(np.float32)


NOT_SPEECH = {
    "digital silence": silence(2),
    "offset": silence(2) + 0.3,
    "white noise": noise(4),
    "brown noise": noise(4, pole=0.99),
    "bursts of noise": cadence([noise(0.4, seed=seed) for seed in range(4)], 0.5),
    "hum": tone((50, 150, 250, 350), 3, 0.05) + noise(3, 0.001),
    "clicks": cadence([np.float32([0.9, -0.9])] * 4, 0.7),
    "American ringing": cadence([tone((440, 480), 2)] * 2, 1),
    "British ringing": cadence([tone((400, 450), 0.4)] * 4, 0.2),
    "uneven ringing": cadence([tone((400,), 0.4) + tone((450,), 0.4, 0.1)] * 4, 0.2),
    "Indian ringing": cadence([tone((375, 400, 400, 425), 0.4, 0.1)] * 4, 0.2),
    "European ringing": cadence([tone((425,), 1)] * 2, 1),
    "busy": cadence([tone((480, 620), 0.25)] * 6, 0.25),
    "keys": cadence([tone(key, 0.1) for key in KEYS], 0.1),
    "fast keys": cadence([tone(key, 0.06) for key in KEYS], 0.05),
    "hold melody": cadence([tone((hertz,), 0.25) for hertz in (523, 659, 784, 1047, 784, 659) * 2], 0),
    "hold chords": cadence([tone((hertz, 1.5 * hertz), 0.3) for hertz in (392, 440, 494, 523) * 2], 0),
}


def own_channel(samples):
    """One poor line that no training simulates: a narrow band, an echo, hum, hiss and GSM."""
    heard = sosfilt(butter(2, [500, 2600], "band", fs=RATE, output="sos"), samples)
    heard += 0.5 * np.r_[np.zeros(400), heard][: len(heard)]
    times = np.arange(len(heard)) / RATE
    hum = sum(np.sin(2 * np.pi * hertz * times) for hertz in (200, 400, 600))
    heard += 0.1 * heard.std() * (np.random.default_rng(len(heard)).standard_normal(len(heard)) + hum)
    return gsm_round_trip((0.7 * heard / np.abs(heard).max()).astype(np.float32))
