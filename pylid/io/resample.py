"""Changing the sample rate, and the rates and channel counts that are accepted."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pylid.errors import PylidError

if TYPE_CHECKING:
    import numpy as np

MIN_RATE, MAX_RATE = 8000, 768_000
MAX_CHANNELS = 64


def check_format(name: str, rate: float, channels: int = 1) -> None:
    if not MIN_RATE <= rate <= MAX_RATE or rate != int(rate):
        raise PylidError(
            f"{name}: the sample rate is {rate} Hz; give a whole rate from {MIN_RATE} to {MAX_RATE} Hz"
        )
    if channels > MAX_CHANNELS:
        raise PylidError(f"{name}: has {channels} channels; give audio with at most {MAX_CHANNELS}")


class Resampler:
    """Changes the rate of a stream. The joined output does not depend on how the input was cut."""

    def __init__(self, from_rate: int, to_rate: int) -> None:
        check_format("the audio", from_rate)
        self._stream = None
        if from_rate != to_rate:
            import soxr

            self._stream = soxr.ResampleStream(from_rate, to_rate, 1, dtype="float32")

    def push(self, chunk: np.ndarray, last: bool = False) -> np.ndarray:
        """The samples that are ready after `chunk`; with `last`, also those that the filter holds."""
        import numpy as np

        chunk = np.ascontiguousarray(chunk, np.float32)
        return chunk if self._stream is None else self._stream.resample_chunk(chunk, last)

    def flush(self) -> np.ndarray:
        """End the stream, and return the samples that the filter holds."""
        import numpy as np

        return self.push(np.empty(0, np.float32), last=True)
