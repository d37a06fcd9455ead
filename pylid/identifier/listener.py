"""Finds the speech in live audio, and holds only the few seconds of it that are not settled yet."""

from typing import NamedTuple

import numpy as np

from pylid.frontend.speech import Speech, select_speech
from pylid.identifier.parts import ModelParts
from pylid.rates import FRAMES_PER_SECOND

# What the end-pointer needs before a frame, to judge it as it would in the whole recording.
CONTEXT_FRAMES = 230


class Fresh(NamedTuple):
    """The speech that is not settled. Times are in frames of 10 ms from the stream's start."""

    speech: Speech
    start: int
    end: int
    now: int


class Listener:
    def __init__(self, name: str, model: ModelParts, rate: int, channel: int | None) -> None:
        self._name, self._model, self._rate, self._channel = name, model, rate, channel
        self._held = np.empty((0, (channel or 0) + 1), np.float32)
        self._first_second = 0  # of what is held. Only whole seconds are whole frames at every rate
        self._settled = 0

    def add(self, chunks: list[np.ndarray]) -> None:
        if chunks:
            self._held = np.concatenate([self._held, *chunks] if len(self._held) else chunks)

    def hear(self, until: int) -> Fresh:
        """Up to that sample of the stream."""
        frames = self._held[: until - self._first_second * self._rate]
        offset = self._first_second * FRAMES_PER_SECOND
        sound = self._model.sound_of(self._name, frames, self._rate, self._channel)
        voiced = sound.voiced(self._model.frontend.endpointer)
        voiced[: self._settled - offset] = False
        speech, now = select_speech(sound.samples, voiced, sound.wide), offset + len(voiced)
        if not speech.frames:
            return Fresh(speech, now, now, now)
        places = np.flatnonzero(voiced)
        return Fresh(speech, offset + int(places[0]), offset + int(places[-1]) + 1, now)

    def settle(self, frame: int) -> None:
        """What comes before that frame is never heard again."""
        self._settled = max(self._settled, frame)
        first = max((self._settled - CONTEXT_FRAMES) // FRAMES_PER_SECOND, self._first_second)
        self._held, self._first_second = self._held[(first - self._first_second) * self._rate :], first
