"""Changing the sample rate, and the rates, channel counts and lengths that are accepted."""

import numpy as np

from pylid.errors import PylidError

MIN_RATE, MAX_RATE = 8000, 768_000
MAX_CHANNELS = 64
MAX_CLIP_HOURS = 12


def check_format(name: str, rate: float | None, channels: int = 1) -> None:
    if rate is None:
        raise PylidError(f"{name}: has no rate; give sample_rate, in Hz")
    if not MIN_RATE <= rate <= MAX_RATE or rate != int(rate):
        raise PylidError(f"{name}: has a rate of {rate} Hz; give a whole one from {MIN_RATE} to {MAX_RATE}")
    if not 1 <= channels <= MAX_CHANNELS:
        raise PylidError(f"{name}: has {channels} channels; give audio with 1 to {MAX_CHANNELS}")


def check_channel(name: str, channel: int | None, channels: int) -> None:
    if channel is not None and not 0 <= channel < channels:
        raise PylidError(f"{name}: has no channel {channel}; it has {channels}, and they are counted from 0")


def check_length(name: str, seconds: float) -> None:
    if seconds > MAX_CLIP_HOURS * 3600:
        raise PylidError(f"{name}: is longer than {MAX_CLIP_HOURS} hours; cut it, or use `pylid timeline`")


class Resampler:
    """Changes the rate, a chunk at a time. The joined output does not depend on how the input was cut."""

    def __init__(self, from_rate: int, to_rate: int, channels: int = 1) -> None:
        self._filter = None
        if from_rate != to_rate:
            import soxr

            self._filter = soxr.ResampleStream(from_rate, to_rate, channels, dtype="float32")

    def push(self, chunk: np.ndarray, last: bool = False) -> np.ndarray:
        """The samples that are ready after `chunk`; with `last`, also those that the filter holds."""
        chunk = np.ascontiguousarray(chunk, np.float32)
        return chunk if self._filter is None else self._filter.resample_chunk(chunk, last)
