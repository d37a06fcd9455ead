"""What callers of the Python API give as audio and as options, checked."""

import functools
import io
import mmap
import os
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from types import NoneType
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from pylid.errors import PylidError
from pylid.io.audio import OpenSource, Source
from pylid.io.resample import MAX_CHANNELS
from pylid.io.samples import as_floats, checked_array, full_scale_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    Buffer = bytes | bytearray | memoryview
    File = str | os.PathLike[str] | Buffer | IO[bytes]
    Audio = File | ArrayLike

ENCODINGS = {"s16": "<i2", "f32": "<f4", "ulaw": "u1", "alaw": "u1"}
PROBED_BYTES = 8000  # seven frames of the fullest MP3, and the least that a second of speech can be
ARGUMENTS: dict[str, tuple[Any, str]] = {
    "sample_rate": ((Real, NoneType), "a number of Hz"),
    "channel": ((Integral, NoneType), "a whole number from 0"),
    "channels": (Integral, f"a whole number from 1 to {MAX_CHANNELS}"),
    "encoding": ((str, NoneType), "one of " + ", ".join(ENCODINGS)),
    "system": ((str, NoneType), "a system's name"),
    "languages": ((Iterable, NoneType), "a list of languages"),
    "priors": ((Mapping, NoneType), 'weights, such as {"de": 3}'),
    "unknown": ((bool, np.bool_), "True or False"),
    "unknown_prior": ((Real, NoneType), "a share above 0 and under 1"),
    "cascade": ((Real, str, NoneType), '"auto" or a probability'),
    "threshold": (Real, "a probability"),
    "min_speech": ((Real, NoneType), "a number of seconds"),
    "max_speech": (Real, "a number of seconds"),
    "follow": ((bool, np.bool_), "True or False"),
    "switch_penalty": ((Real, NoneType), "a number from 0"),
}
CHOICES: dict[str, Any] = {"encoding": (None, *ENCODINGS), "channels": range(1, MAX_CHANNELS + 1)}


def check_types(**arguments: Any) -> None:
    for name, value in arguments.items():
        kinds, wanted = ARGUMENTS[name]
        fits = isinstance(value, kinds) and (name in ("unknown", "follow") or not isinstance(value, bool))
        if fits and name in ("languages", "priors") and value is not None:
            weights = value.values() if name == "priors" else ()
            fits = all(isinstance(each, str) for each in value) and all(isinstance(w, Real) for w in weights)
        if not fits or (name in CHOICES and value not in CHOICES[name]):
            raise PylidError(f"{name} is {value!r:.60}; give {wanted}")


def check_layout(encoding: Any, channels: Any, channel: Any) -> None:
    check_types(encoding=encoding, channels=channels, channel=channel)
    if channels > 1 and not encoding:
        raise PylidError("channels is for raw bytes; give their encoding, or an array with a channel axis")


def frame_bytes(encoding: str, channels: int) -> int:
    return np.dtype(ENCODINGS[encoding]).itemsize * channels


def is_buffer(audio: object) -> bool:
    """Bytes, which say nothing of the samples that they may hold."""
    return isinstance(audio, bytes | bytearray | mmap.mmap) or (
        isinstance(audio, memoryview) and audio.itemsize == 1
    )


def is_file(audio: object) -> bool:
    return isinstance(audio, str | os.PathLike) or hasattr(audio, "read") or is_buffer(audio)


def source_of(audio: Any, channel: int | None) -> Source:
    """Of a path, an encoded file's bytes, or a binary file object."""
    if is_buffer(audio):
        return OpenSource("the bytes given", channel=channel, file=io.BytesIO(bytes(audio)))
    if isinstance(audio, str | os.PathLike):
        path = os.fsdecode(audio)
        if "\0" in path:
            raise PylidError(f"{path[:60]!r} is no path; give a file's contents as bytes")
        return Source("./-" if path == "-" != audio else path, channel=channel)  # only the text means stdin
    try:
        is_binary = isinstance(audio.read(0), bytes)
    except (AttributeError, TypeError, ValueError):
        is_binary = False
    if not is_binary:
        raise PylidError(f'the audio is {audio!r:.60}; give a path, bytes, or a file that is open with "rb"')
    name = getattr(audio, "name", None)  # its ending may be all that tells its format
    return OpenSource(name if isinstance(name, str) else "the file object", channel=channel, file=audio)


class RawSamples:
    """Turns bytes of a stated encoding into frames by channels, wherever they were cut."""

    def __init__(self, name: str, encoding: str | None, channels: int) -> None:
        self._name, self._encoding, self._channels = name, encoding, channels
        self._head = self._rest = self._probed = b""

    def decode(self, chunk: Any) -> np.ndarray:
        if self._encoding is None:
            raise PylidError(
                f"{self._name}: bytes do not say what samples they hold; give encoding, one of {', '.join(ENCODINGS)}"
            )
        if not is_buffer(chunk) and getattr(chunk, "dtype", None) != np.uint8:
            raise PylidError(
                f"{self._name}: an encoding is for raw bytes, not {type(chunk).__name__}; leave it out"
            )
        content, kind = self._rest + bytes(chunk), np.dtype(ENCODINGS[self._encoding])
        if len(self._head) < PROBED_BYTES:
            self._head += content[len(self._rest) :][:PROBED_BYTES]
            if len(self._head) >= PROBED_BYTES or kind.kind == "f":  # a header may read as NaN
                self.refuse_files()
        whole = len(content) - len(content) % frame_bytes(self._encoding, self._channels)
        values, self._rest = np.frombuffer(content[:whole], kind), content[whole:]
        return (_g711(self._encoding)[values] if kind.itemsize == 1 else values).reshape(-1, self._channels)

    def refuse_files(self) -> None:
        if self._head == self._probed:
            return
        from pylid.io.decoders import is_encoded

        if is_encoded(self._head):
            raise PylidError(
                f"{self._name}: is an audio file, not raw samples; give it to `identify` with no encoding, "
                "or convert it: sox FILE -t s16 -r 8000 -c 1 -"
            )
        self._probed = self._head


class Chunks:
    """Live audio that has come and has not been taken yet: arrays of any layout, or raw bytes."""

    def __init__(self, name: str, encoding: str | None, channels: int) -> None:
        self._name, self._is_raw, self._raw = name, encoding is not None, RawSamples(name, encoding, channels)
        self._waiting = list[np.ndarray]()  # at their own scale and with all channels, as in a batch
        # The (axis, count) of channels that every chunk allows. A short chunk's shape does not tell.
        self._layouts = [(1, channels), (0, channels)] if encoding else []
        self._values = 0

    @property
    def frames(self) -> int:
        """All that have come."""
        return self._values and self._values // self._layouts[0][1]

    def add(self, chunk: Any) -> None:
        is_raw = self._is_raw or is_buffer(chunk)
        values = checked_array(self._name, self._raw.decode(chunk) if is_raw else chunk)
        if not values.size:
            return
        floats = as_floats(values).copy()  # callers reuse buffers
        if values.dtype.kind == "f":
            full_scale_of(self._name, floats)  # refuses NaN
        layouts = [(1, 1), (0, 1)] if values.ndim == 1 else [(1, values.shape[1]), (0, values.shape[0])]
        layouts.sort(key=lambda each: max(each[1], 2))  # the shorter axis; but (1, 2) is a stereo frame
        layouts = [each for each in self._layouts or layouts if each in layouts and each[1] <= MAX_CHANNELS]
        if not layouts:
            raise PylidError(
                f"{self._name}: a chunk has shape {values.shape}; give each the same channels, at most {MAX_CHANNELS}"
            )
        self._waiting.append(floats)
        self._layouts, self._values = layouts, self._values + values.size

    def take(self) -> list[np.ndarray]:
        """Those since the last call, each as frames by channels."""
        self._raw.refuse_files()
        waiting, self._waiting = self._waiting, []
        return [
            (each if self._layouts[0][0] else each.T).reshape(-1, self._layouts[0][1]) for each in waiting
        ]


@functools.cache
def _g711(encoding: str) -> np.ndarray:
    """The 16-bit sample of each byte."""
    import soundfile

    layout = {"format": "RAW", "subtype": encoding.upper(), "samplerate": 8000, "channels": 1}
    return soundfile.read(io.BytesIO(bytes(range(256))), dtype="int16", **layout)[0]


def samples_of(audio: Any, encoding: str | None, channels: int) -> Any:
    """An array as it is, or the frames of raw bytes."""
    if encoding is None and not is_buffer(audio):
        return audio
    raw = RawSamples("the audio", encoding, channels)
    frames = raw.decode(audio)
    raw.refuse_files()
    return frames
