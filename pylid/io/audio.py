"""Audio as mono float32 samples at the rate that the caller wants.

Files, segments and arrays take one path (fixed blocks, a channel or a mix, one resampler), so the same
sound gives the same samples however it is asked for. NumPy and the decoders load on first use.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from pylid.errors import PylidError
from pylid.files import PathLike, atomic_write
from pylid.io.resample import Resampler, check_format

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

    from pylid.io.recording import Recording

    Samples = NDArray[np.float32]

BLOCK_FRAMES = 1 << 16
MAX_CLIP_HOURS = 12
OPPOSED = -0.5  # channels that correlate below this are one sound, wired the other way round


@dataclass(frozen=True)
class Source:
    """Where a clip's audio is: a file or a shell command's output, and which part of it."""

    location: str
    is_command: bool = False
    start: float = 0.0
    end: float | None = None
    channel: int | None = None  # from 0; None mixes all channels

    @property
    def is_segment(self) -> bool:
        return self.start > 0 or self.end is not None

    @property
    def name(self) -> str:
        """The recording, as messages name it."""
        return f"`{self.location} |`" if self.is_command else self.location


class AudioReader:
    """Keeps the last recording open, so that its segments share one decoding. Use one a thread."""

    def __init__(self) -> None:
        self._recording: Recording | None = None
        self._opened: tuple[str, bool] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._recording is not None:
            self._recording.close()
        self._recording = self._opened = None

    def open(self, source: Source) -> Recording:
        from pylid.io.recording import Recording

        if self._recording is None or self._opened != (source.location, source.is_command):
            self.close()
            self._recording = Recording(source)
            self._opened = (source.location, source.is_command)
        return self._recording

    def stream(self, source: Source, rate: int, whole_clip: bool = False) -> Iterator[Samples]:
        """Blocks at `rate`. A `whole_clip`, which its reader will hold in memory, has a limit."""
        recording = self.open(source)
        try:
            blocks = recording.blocks(source.start, source.end, whole_clip)
            yield from _convert(source.name, blocks, source.channel, recording.rate, rate)
        except (PylidError, OSError):
            self.close()  # its decoder may be in any state
            raise

    def read(self, source: Source, rate: int) -> Samples:
        return _join(list(self.stream(source, rate, whole_clip=True)))


def read_audio(source: Source, rate: int) -> Samples:
    with AudioReader() as reader:
        return reader.read(source, rate)


def read_native(source: Source) -> tuple[Samples, int]:
    """The samples at the recording's own rate, and that rate."""
    with AudioReader() as reader:
        rate = reader.open(source).rate
        return reader.read(source, rate), rate


def read_many(sources: Iterable[Source], rate: int) -> Iterator[Samples]:
    """`read_audio` of each source; consecutive segments of a recording share one decoding."""
    with AudioReader() as reader:
        for source in sources:
            yield reader.read(source, rate)


def stream_audio(source: Source, rate: int) -> Iterator[Samples]:
    """`read_audio` in blocks, for audio of any length."""
    with AudioReader() as reader:
        yield from reader.stream(source, rate)


def count_channels(source: Source) -> int:
    with AudioReader() as reader:
        return reader.open(source).channels


def check_length(name: str, seconds: float) -> None:
    if seconds > MAX_CLIP_HOURS * 3600:
        raise PylidError(
            f"{name}: is longer than {MAX_CLIP_HOURS} hours; cut it into segments, or use `pylid timeline`"
        )


def prepare_samples(array: ArrayLike, sample_rate: int, rate: int, channel: int | None = None) -> Samples:
    """A user's array (integers or floats; mono, frames by channels, or channels by frames) at `rate`."""
    name = "the array of samples"
    if sample_rate is None:
        raise PylidError(f"{name} has no rate; give sample_rate, in Hz")
    frames = _frames_by_channels(name, array)
    check_format(name, sample_rate, frames.shape[1])
    check_length(name, len(frames) / sample_rate)
    zero, full_scale = _scale_of(name, frames)
    blocks = (
        ((frames[first : first + BLOCK_FRAMES].astype("float64") - zero) / full_scale).astype("float32", "C")
        for first in range(0, len(frames), BLOCK_FRAMES)
    )
    return _join(list(_convert(name, blocks, channel, int(sample_rate), rate)))


def _frames_by_channels(name: str, array: ArrayLike) -> NDArray[Any]:
    import numpy as np

    remedy = "give integers or floats, shaped (frames,), (frames, channels) or (channels, frames)"
    try:
        values = np.asarray(array)
    except ValueError:
        raise PylidError(f"{name} has rows of different lengths; {remedy}") from None
    if values.dtype.kind not in "iuf" or values.ndim not in (1, 2):
        raise PylidError(f"{name} has type {values.dtype} and shape {values.shape}; {remedy}")
    if values.ndim == 1 or values.size == 0:
        return values.reshape(-1, 1)
    return values.T if values.shape[0] < values.shape[1] else values


def _scale_of(name: str, values: NDArray[Any]) -> tuple[float, float]:
    """The value of silence, and the distance from it to full scale."""
    if values.dtype.kind == "f":
        return 0.0, full_scale_of(name, float(values.min(initial=0)), float(values.max(initial=0)))
    half = 2.0 ** (8 * values.dtype.itemsize - 1)
    if values.dtype.kind == "u":
        return half, half
    if values.dtype.itemsize == 8:  # Python's integers say nothing of their range: most are 16-bit samples
        return 0.0, max(2.0**15, -float(values.min(initial=0)), float(values.max(initial=0)))
    return 0.0, half


def full_scale_of(name: str, lowest: float, highest: float) -> float:
    """What floats are divided by: audio past full scale is turned down, since clipping would distort it."""
    if not highest - lowest < float("inf"):
        raise PylidError(f"{name}: holds NaN or infinite samples; repair what made it")
    return max(1.0, -lowest, highest)


def _convert(
    name: str, blocks: Iterable[Samples], channel: int | None, from_rate: int, to_rate: int
) -> Iterator[Samples]:
    resampler = Resampler(from_rate, to_rate)
    for block in blocks:
        if channel is not None and not 0 <= channel < block.shape[1]:
            raise PylidError(
                f"{name}: has no channel {channel}; it has {block.shape[1]}, and they are counted from 0"
            )
        if len(samples := resampler.push(_mix(block) if channel is None else block[:, channel])):
            yield samples
    if from_rate != to_rate and len(samples := resampler.flush()):
        yield samples


def _mix(block: Samples) -> Samples:
    """The mean of the channels, with any that would cancel the others turned over."""
    if block.shape[1] == 1:
        return block[:, 0]
    total, *others = block.T.copy()
    for side in others:
        opposed = float((total * side).sum()) < OPPOSED * (_energy(total) * _energy(side)) ** 0.5
        total += -side if opposed else side
    return total / block.shape[1]


def _energy(samples: Samples) -> float:
    return float((samples * samples).sum())


def _join(blocks: list[Samples]) -> Samples:
    import numpy as np

    return blocks[0] if len(blocks) == 1 else np.concatenate([np.empty(0, np.float32), *blocks])


def write_audio(path: PathLike, samples: Samples, rate: int, subtype: str = "PCM_16") -> None:
    """Write a file of the format that its ending names; samples past full scale are clipped."""
    encoded = _encode(samples, rate, str(path).rpartition(".")[2], subtype)
    with atomic_write(path) as file:
        file.write(encoded.getbuffer())


def gsm_round_trip(samples: Samples) -> Samples:
    """8 kHz samples as they sound after the GSM 6.10 codec of a mobile call."""
    import soundfile

    return soundfile.read(_encode(samples, 8000, "WAV", "GSM610"), len(samples), dtype="float32")[0]


def _encode(samples: Samples, rate: int, container: str, subtype: str) -> io.BytesIO:
    import soundfile

    encoded = io.BytesIO()
    soundfile.write(encoded, samples.clip(-1, 1), rate, subtype, format=container)
    encoded.seek(0)
    return encoded
