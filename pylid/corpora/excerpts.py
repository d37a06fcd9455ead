"""More training examples from the same speech: other voices, and short excerpts, some over a simulated telephone."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pylid.corpora.channels import CHANNELS, by_any_microphone, in_a_room, transmit
from pylid.corpora.microphones import Microphone, as_if_by
from pylid.corpora.voices import in_another_voice
from pylid.frontend.speech import HOP, SPEECH_RMS, Speech
from pylid.io.resample import Resampler
from pylid.rates import RATE, WIDE_RATE

FRAMES = 100, 300  # the shortest and the longest
MOST_TRACT, MOST_PITCH, MOST_PACE = (
    0.15,
    0.3,
    0.18,
)  # nepers; the pitch moves with the tract, and this much besides


def excerpts(speech: Speech, count: int) -> Iterator[Speech]:
    """Every second one goes through a channel, unless the speech is wide. The speech itself is the seed."""
    random = _seeded_by(speech)
    for number in range(count):
        length = min(int(random.integers(*FRAMES, endpoint=True)), speech.frames)
        start = int(random.integers(speech.frames - length, endpoint=True))
        excerpt = speech.cut(start, start + length)
        if number % 2 and speech.wide is None and excerpt.samples.any():
            received = transmit(excerpt.samples, CHANNELS[random.choice(list(CHANNELS))], random, random)
            excerpt = replace(excerpt, samples=(received * SPEECH_RMS / received.std()).astype(np.float32))
        yield excerpt


def other_speeds(speech: Speech, change: float) -> Iterator[Speech]:
    """The telephone band played slower and faster by that share, which moves the pitch and the formants too."""
    for speed in (1 - change, 1 + change) if change else ():
        samples = Resampler(round(RATE * speed), RATE).push(speech.samples, last=True)
        if frames := len(samples) // HOP:
            yield Speech(samples[: frames * HOP], np.arange(frames) == 0)


def other_voices(speech: Speech, count: int) -> Iterator[Speech]:
    """Each has its own pitch, vocal tract and pace. Every second one is in another room, by another microphone."""
    random, (samples, rate) = _seeded_by(speech), widest(speech)
    for number in range(count if speech.frames >= FRAMES[0] // 4 else 0):
        tract, pitch, pace = np.exp(random.uniform(-1, 1, 3) * (MOST_TRACT, MOST_PITCH, MOST_PACE))
        changed = in_another_voice(samples, rate, tract * pitch, tract, pace)
        if number % 2 and changed.any():
            changed = by_any_microphone(in_a_room(changed, random, rate), random, rate)
        yield _speech_of(changed, rate)


def by_another_microphone(speech: Speech, own: Microphone, other: Microphone) -> Speech:
    samples, rate = widest(speech)
    return _speech_of(as_if_by(samples, own, other, _seeded_by(speech)), rate)


def widest(speech: Speech) -> tuple[np.ndarray, int]:
    """Its samples at the highest rate that it has."""
    return (speech.samples, RATE) if speech.wide is None else (speech.wide, WIDE_RATE)


def _speech_of(samples: np.ndarray, rate: int) -> Speech:
    frames = len(samples) * RATE // rate // HOP
    samples = samples[: frames * HOP * rate // RATE].astype(np.float32)
    narrow = Resampler(rate, RATE).push(samples, last=True)
    gain = np.float32(SPEECH_RMS / (narrow.std() + 1e-12))
    return Speech(gain * narrow, np.arange(frames) == 0, None if rate == RATE else gain * samples)


def _seeded_by(speech: Speech) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(speech.samples.tobytes()))
