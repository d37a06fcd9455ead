"""From samples of any type and any number of channels to mono float32, in fixed blocks."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pylid.errors import PylidError
from pylid.io.resample import Resampler, check_channel, check_format, check_length

Samples = NDArray[np.float32]
BLOCK_FRAMES = 1 << 16
OPPOSED = -0.5  # channels that correlate below this are one sound, wired the other way round
LOOKAHEAD_SAMPLES = 1 << 22  # held before mixing begins: 44 s of stereo at 48 kHz


def prepare_samples(array: Any, sample_rate: Any, rate: int, channel: int | None = None) -> Samples:
    """An array (integers or floats; mono, frames by channels, or channels by frames) at `rate`."""
    return convert_frames("the audio", as_frames(array), sample_rate, rate, channel)


def as_frames(array: Any) -> NDArray[Any]:
    """Frames by channels."""
    values = checked_array("the audio", array)
    frames = values.reshape(-1, 1) if values.ndim == 1 or not values.size else values
    return frames.T if 0 < len(frames) < frames.shape[1] else frames


def sides_of(channel: int | None, channels: int) -> list[int | None]:
    """The channel, and then the other one if it is a side of a call."""
    return [channel, 1 - channel] if channel is not None and channels == 2 else [channel]


def checked_array(name: str, array: Any) -> NDArray[Any]:
    remedy = "give integers or floats, shaped (frames,), (frames, channels) or (channels, frames)"
    try:
        values = np.asarray(array)
    except (ValueError, TypeError, RuntimeError) as error:  # ragged, on a GPU, or with a gradient
        raise PylidError(f"{name}: is no array ({str(error)[:120]}); {remedy}") from None
    if values.dtype.kind not in "iuf" or values.ndim not in (1, 2):
        raise PylidError(f"{name}: has type {values.dtype} and shape {values.shape}; {remedy}")
    return values


def convert_frames(
    name: str, frames: NDArray[Any], from_rate: int, to_rate: int, channel: int | None
) -> Samples:
    check_format(name, from_rate, frames.shape[1])
    check_length(name, len(frames) / from_rate)
    scale = full_scale_of(name, as_floats(np.stack([frames.min(initial=0), frames.max(initial=0)])))
    blocks = (
        (as_floats(frames[first : first + BLOCK_FRAMES]) / scale).astype(np.float32, copy=False)
        for first in range(0, len(frames), BLOCK_FRAMES)
    )
    return join(to_mono(name, blocks, frames.shape[1], channel, int(from_rate), to_rate))


def as_floats(values: NDArray[Any]) -> NDArray[Any]:
    """Floats that lose nothing, with an integer type's full scale at 1. Floats keep their scale."""
    kind, size = values.dtype.kind, values.dtype.itemsize
    floats: Any = values.astype(np.promote_types(values.dtype, np.float32), "C", copy=False)
    if kind != "f":  # Python's integers say nothing of their range: most are 16-bit samples
        floats *= 2.0**-15 if (kind, size) == ("i", 8) else 2.0 ** (1 - 8 * size)
    return floats - 1 if kind == "u" else floats


def full_scale_of(name: str, values: NDArray[Any]) -> float:
    """What floats are divided by: audio past full scale is turned down, since clipping would distort it."""
    lowest, highest = float(values.min(initial=0)), float(values.max(initial=0))
    if not highest - lowest < float("inf"):
        raise PylidError(f"{name}: holds NaN or infinite samples; repair what made it")
    return max(1.0, -lowest, highest)


def to_mono(
    name: str, blocks: Iterator[Samples], channels: int, channel: int | None, from_rate: int, to_rate: int
) -> Iterator[Samples]:
    check_channel(name, channel, channels)
    is_mixed, resampler = channel is None and channels > 1, Resampler(from_rate, to_rate)
    for block in _mixed(blocks, channels, from_rate) if is_mixed else (b[:, channel or 0] for b in blocks):
        if len(samples := resampler.push(block)):
            yield samples
    if len(samples := resampler.push(join([]), last=True)):
        yield samples


def _mixed(blocks: Iterator[Samples], channels: int, rate: int) -> Iterator[Samples]:
    """The mean of the channels. One is muted until it holds more than steady noise, unless none does."""
    is_live, held = [False] * channels, []

    def with_liveness(block: Samples) -> Samples:
        sides = block.T.copy()
        is_live[:] = [live or _varies(side, rate) for live, side in zip(is_live, sides, strict=True)]
        return sides

    judged = map(with_liveness, blocks)
    for sides in islice(judged, LOOKAHEAD_SAMPLES // (channels * BLOCK_FRAMES)):
        held.append(sides)
        if all(is_live):
            break
    for sides in chain(held, judged):
        total, *others = (side for side, live in zip(sides, is_live, strict=True) if live or not any(is_live))
        for side in others:  # one that would cancel the others is turned over
            is_opposed = total @ side < OPPOSED * np.linalg.norm(total) * np.linalg.norm(side)
            total += -side if is_opposed else side
        yield total / channels


def _varies(side: Samples, rate: int) -> bool:
    """Whether three frames of 50 ms are 3 dB above the median one, as syllables are and hiss, hum or a click is not."""
    step = rate // 8000
    low = side[: len(side) // step * step].reshape(-1, step) @ np.ones(step, np.float32)  # the telephone band
    whitened, size = np.diff(low), min(400, BLOCK_FRAMES // step // 16)  # or a rumble would seem to vary
    frames = whitened[: len(whitened) // size * size].reshape(-1, size)
    energies = np.einsum("ij,ij->i", frames, frames)
    energies = np.sort(energies[energies > 1e-6 * energies.max(initial=0)])  # digital silence is no level
    return len(energies) > 6 and bool(energies[-3] > 2 * energies[len(energies) // 2])


def join(blocks: Iterable[Samples]) -> Samples:
    listed = list(blocks) or [np.empty(0, np.float32)]
    return listed[0] if len(listed) == 1 else np.concatenate(listed)
