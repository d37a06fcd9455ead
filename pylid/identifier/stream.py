"""An answer for live audio, as soon as it is sure enough."""

from typing import TYPE_CHECKING

import numpy as np

from pylid.errors import PylidError
from pylid.identifier.decoder import Decoder
from pylid.identifier.identification import UNKNOWN, Identification
from pylid.io.audio import check_format, check_length, prepare_samples

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

THRESHOLD, MIN_SPEECH_SECONDS, MAX_SPEECH_SECONDS = 0.9, 1.0, 30.0
LOOK_SECONDS = 0.5  # audio between two looks
LOOK_GROWTH = 0.1  # or this share of what was heard, so that the work stays in proportion to the audio


class Stream:
    """One call's audio, in chunks. Its answer is the batch answer on all the audio heard so far.

    Make one with `Model.stream`, and use it from one thread.
    """

    def __init__(self, decoder: Decoder, sample_rate: int, threshold: float, max_speech: float) -> None:
        check_format("the stream", sample_rate)
        if not 0 <= threshold <= 1:
            raise PylidError(f"the threshold is {threshold}; give a probability from 0 to 1")
        self._decoder, self._rate = decoder, sample_rate
        self._threshold, self._max_speech = threshold, max_speech
        self._chunks = [np.zeros(0, np.float32)]
        self._heard = self._last_look = 0

    @property
    def seconds(self) -> float:
        """The audio heard so far."""
        return self._heard / self._rate

    def feed(self, chunk: "ArrayLike") -> Identification | None:
        """Add mono samples. Returns the answer once it is sure, or has had `max_speech` seconds of speech."""
        found = self.look(chunk)
        return found if found and self.is_final(found) else None

    def look(self, chunk: "ArrayLike") -> Identification | None:
        """As `feed`, but returns each interim answer too; None between looks."""
        self._chunks.append(prepare_samples(chunk, self._rate, self._rate).copy())  # callers reuse buffers
        self._heard += len(self._chunks[-1])
        check_length("the stream", self.seconds)
        if self._heard - self._last_look < max(LOOK_SECONDS * self._rate, LOOK_GROWTH * self._last_look):
            return None
        self._last_look = self._heard
        return self.answer()

    def is_final(self, found: Identification) -> bool:
        is_sure = found.probability >= self._threshold and found.language != UNKNOWN
        return found.speech_seconds >= (
            min(MIN_SPEECH_SECONDS, self._max_speech) if is_sure else self._max_speech
        )

    def answer(self) -> Identification:
        """The answer now, sure or not."""
        self._chunks = [np.concatenate(self._chunks)]
        return self._decoder.answer(self._decoder.model.find_speech(self._chunks[0], self._rate))
