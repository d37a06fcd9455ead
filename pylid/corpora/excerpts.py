"""More training examples from the same speech: other voices, and short excerpts, some over a simulated telephone."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pylid.corpora.channels import CHANNELS, transmit
from pylid.frontend.speech import HOP, SPEECH_RMS, Speech
from pylid.io.resample import Resampler
from pylid.rates import RATE

FRAMES = 100, 300  # the shortest and the longest


def excerpts(speech: Speech, count: int) -> Iterator[Speech]:
    """Every second one goes through a channel, unless the speech is wide. The speech itself is the seed."""
    random = np.random.default_rng(zlib.crc32(speech.samples.tobytes()))
    for number in range(count):
        length = min(int(random.integers(*FRAMES, endpoint=True)), speech.frames)
        start = int(random.integers(speech.frames - length, endpoint=True))
        excerpt = speech.cut(start, start + length)
        if number % 2 and speech.wide is None and excerpt.samples.any():
            received = transmit(excerpt.samples, CHANNELS[random.choice(list(CHANNELS))], random, random)
            excerpt = replace(excerpt, samples=(received * SPEECH_RMS / received.std()).astype(np.float32))
        yield excerpt


def other_voices(speech: Speech, change: float) -> Iterator[Speech]:
    """The telephone band played slower and faster by that share, which moves the pitch and the formants too."""
    for speed in (1 - change, 1 + change) if change else ():
        samples = Resampler(round(RATE * speed), RATE).push(speech.samples, last=True)
        if frames := len(samples) // HOP:
            yield Speech(samples[: frames * HOP], np.arange(frames) == 0)
