"""An answer for live audio, as soon as it is sure enough."""

from typing import TYPE_CHECKING

import numpy as np

from pylid.answers import UNKNOWN
from pylid.errors import PylidError
from pylid.identifier.decoder import Decoder
from pylid.identifier.identification import Identification
from pylid.identifier.inputs import RawSamples, check_layout, check_types, is_buffer
from pylid.io.resample import MAX_CHANNELS, check_channel, check_format, check_length
from pylid.io.samples import as_floats, checked_array, convert_frames, full_scale_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pylid.identifier.inputs import Buffer

NAME = "the stream"
THRESHOLD, MIN_SPEECH_SECONDS, MAX_SPEECH_SECONDS = 0.9, 1.0, 30.0
LOOK_SECONDS = 0.5  # audio between two looks
LOOK_GROWTH = 0.1  # or this share of all the audio, so that the work stays in proportion to it


class Stream:
    """One call's audio, in chunks. Its answer is the batch answer on all the audio so far.

    Make one with `Model.stream`, and use it from one thread.
    """

    def __init__(
        self,
        decoder: Decoder,
        sample_rate: int,
        threshold: float,
        max_speech: float,
        encoding: str | None = None,
        channels: int = 1,
        channel: int | None = None,
    ) -> None:
        check_types(sample_rate=sample_rate, threshold=threshold, max_speech=max_speech)
        check_layout(encoding, channels, channel)
        check_format(NAME, sample_rate, channels)
        if encoding:
            check_channel(NAME, channel, channels)
        if not (0 <= threshold <= 1 and max_speech >= 0):
            raise PylidError(f"{NAME}: give a threshold from 0 to 1, and a max_speech that is not negative")
        self._decoder, self._rate, self._channel = decoder, int(sample_rate), channel
        self._threshold, self._max_speech = threshold, max_speech
        self._is_raw, self._raw = encoding is not None, RawSamples(NAME, encoding, channels)
        self._chunks = list[np.ndarray]()  # at their own scale and with all channels, as in a batch
        # The (axis, count) of channels that every chunk allows. A short chunk's shape does not tell.
        self._layouts = [(1, channels), (0, channels)] if encoding else []
        self._values = self._last_look = 0

    @property
    def seconds(self) -> float:
        """The audio so far."""
        return self._frames / self._rate

    @property
    def _frames(self) -> int:
        return self._values and self._values // self._layouts[0][1]

    def feed(self, chunk: "ArrayLike | Buffer") -> Identification | None:
        """Add samples. Returns the answer once it is sure, or has had `max_speech` seconds of speech."""
        found = self.look(chunk)
        return found if found and self.is_final(found) else None

    def look(self, chunk: "ArrayLike | Buffer") -> Identification | None:
        """As `feed`, but returns each interim answer too; None between looks."""
        values = checked_array(NAME, self._raw.decode(chunk) if self._is_raw or is_buffer(chunk) else chunk)
        if values.size:
            self._add(values)
        if self._frames - self._last_look < max(LOOK_SECONDS * self._rate, LOOK_GROWTH * self._last_look):
            return None
        self._last_look = self._frames
        return self.answer()

    def _add(self, values: np.ndarray) -> None:
        floats = as_floats(values).copy()  # callers reuse buffers
        full_scale_of(NAME, floats)  # refuses NaN
        layouts = [(1, 1), (0, 1)] if values.ndim == 1 else [(1, values.shape[1]), (0, values.shape[0])]
        layouts.sort(key=lambda each: max(each[1], 2))  # the shorter axis; but (1, 2) is a stereo frame
        layouts = [each for each in self._layouts or layouts if each in layouts and each[1] <= MAX_CHANNELS]
        if not layouts:
            raise PylidError(
                f"{NAME}: a chunk has shape {values.shape}; give each the same channels, at most {MAX_CHANNELS}"
            )
        check_length(NAME, (self._values + values.size) / layouts[0][1] / self._rate)
        self._chunks.append(floats)
        self._layouts, self._values = layouts, self._values + values.size

    def is_final(self, found: Identification) -> bool:
        is_calibrated = found.language != UNKNOWN or self._decoder.calibration.unknown is not None
        is_sure = is_calibrated and found.probability >= self._threshold
        return found.speech_seconds >= (
            min(MIN_SPEECH_SECONDS, self._max_speech) if is_sure else self._max_speech
        )

    def answer(self) -> Identification:
        """The answer now, sure or not."""
        self._raw.refuse_files()
        axis, channels = self._layouts[0] if self._layouts else (1, (self._channel or 0) + 1)
        chunks = [(chunk if axis else chunk.T).reshape(-1, channels) for chunk in self._chunks]
        frames = np.concatenate([np.empty((0, channels), np.float32), *chunks])
        model = self._decoder.model
        return self._decoder.answer(
            model.speech_of(lambda rate: convert_frames(NAME, frames, self._rate, rate, self._channel))
        )
