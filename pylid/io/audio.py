"""Audio as mono float32 samples at the rate that the caller wants.

Files, segments and arrays take one path (fixed blocks, a channel or a mix, one resampler), so the same
sound gives the same samples however it is asked for. NumPy and the decoders load on first use.
"""

from __future__ import annotations

import io
import math
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import tee
from typing import IO, TYPE_CHECKING

from pylid.errors import PylidError
from pylid.files import PathLike, atomic_write
from pylid.io.filenames import split_offset
from pylid.io.formats import Part, ending_of, stated_size

if TYPE_CHECKING:
    from pylid.io.recording import Recording
    from pylid.io.samples import Samples

    Sides = tuple[Samples, ...]


@dataclass(frozen=True)
class Source:
    """Where a clip's audio is: a file, `-` or a shell command's output, and which part of it."""

    location: str
    is_command: bool = False
    start: float = 0.0
    end: float | None = None
    channel: int | None = None  # from 0; None mixes the channels
    is_archived: bool = False  # the location is Kaldi's `file.ark:offset`

    @property
    def is_segment(self) -> bool:
        return self.start > 0 or self.end is not None

    @property
    def name(self) -> str:
        """The recording, as messages name it."""
        return f"`{self.location} |`" if self.is_command else self.location


@dataclass(frozen=True)
class OpenSource(Source):
    """The rest of a file object. Its location is only a name."""

    file: IO[bytes] | None = None


class AudioReader(ExitStack):
    """Keeps the last recording open, so that its segments, channels and rates share one reading. Use one a thread."""

    def __init__(self, most_seconds: float = math.inf) -> None:
        """Longer audio than that raises TooLongError."""
        super().__init__()
        self._most_seconds, self._opened = most_seconds, tuple[object, ...]()

    def open(self, source: Source) -> Recording:
        from pylid.io.recording import Recording

        identity = (source.location, source.is_command, source.is_archived, getattr(source, "file", None))
        if self._opened != identity:
            self.close()
            self._recording, self._opened = Recording(source.name, self._bytes_of(source)), identity
            self.callback(self._recording.close)
            self.callback(setattr, self, "_opened", ())
        return self._recording

    def blocks(self, source: Source, rate: int, whole_clip: bool = False) -> Iterator[Samples]:
        """Blocks at `rate`. A `whole_clip`, which its reader will hold in memory, has a limit."""
        return (block for (block,) in self._blocks(source, [source.channel], rate, whole_clip))

    def side_blocks(self, source: Source, rate: int, whole_clip: bool = False) -> Iterator[Sides]:
        """Each of `blocks`, with the call's other side if the clip is one of two. There is at least one."""
        from pylid.io.samples import join, sides_of

        sides = sides_of(source.channel, self.open(source).channels)
        blocks = self._blocks(source, sides, rate, whole_clip)
        yield next(blocks, (join([]),) * len(sides))
        yield from blocks

    def _blocks(
        self, source: Source, sides: list[int | None], rate: int, whole_clip: bool
    ) -> Iterator[Sides]:
        from pylid.io.samples import to_mono

        recording = self.open(source)
        try:
            blocks = recording.blocks(source.start, source.end, whole_clip, self._most_seconds)
            layout = recording.rate, rate
            copies = tee(blocks, len(sides)) if len(sides) > 1 else [blocks]
            yield from zip(
                *(
                    to_mono(source.name, copy, recording.channels, side, *layout)
                    for copy, side in zip(copies, sides, strict=True)
                ),
                strict=True,
            )
        except Exception:
            self.close()  # its decoder may be in any state
            raise

    def read(self, source: Source, rate: int) -> Samples:
        from pylid.io.samples import join

        return join(self.blocks(source, rate, whole_clip=True))

    def read_sides(self, source: Source, rate: int) -> tuple[Samples, Samples | None]:
        """The clip, and the call's other side if the clip is one of two."""
        from pylid.io.samples import join

        own, *other = map(join, zip(*self.side_blocks(source, rate, whole_clip=True), strict=True))
        return own, other[0] if other else None

    def _bytes_of(self, source: Source) -> Part:
        """In a file that can be sought in. What can be read only once is copied to one."""
        path, offset = split_offset(source.location) if source.is_archived else (source.location, 0)
        if source.is_command:
            file = self._output_of(source, ["bash", "-o", "pipefail", "-c", path])
        elif isinstance(source, OpenSource) and source.file is not None:
            file = self._copy_of(source.file)
        else:
            is_input = path in ("-", "/dev/stdin")  # which has no name to open if it is a socket
            file = self.enter_context(io.FileIO(0, closefd=False) if is_input else io.FileIO(path))
            mode = os.fstat(file.fileno()).st_mode
            if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
                raise PylidError(f"{path}: is a terminal or a device; give an audio file, or pipe one in")
            file = file if stat.S_ISREG(mode) and path != "-" else self._copy_of(file)
        whole = Part(file.fileno(), offset)
        if whole.head.startswith(b"NIST_1A") and b"law,embedded-shorten" in whole.head:  # which FFmpeg lacks
            return Part(self._output_of(source, ["sph2pipe", "-p", "-f", "wav", "/dev/stdin"], file).fileno())
        return _archive_entry(source, whole) if source.is_archived else whole

    def _copy_of(self, file: IO[bytes]) -> IO[bytes]:
        import shutil
        import tempfile

        copy = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        return copy

    def _output_of(self, source: Source, command: list[str], given: IO[bytes] | None = None) -> IO[bytes]:
        import shutil
        from subprocess import DEVNULL, PIPE, Popen

        if given and not shutil.which(command[0]):
            raise PylidError(f"{source.name}: is shorten-compressed mu-law; put sph2pipe on PATH to read it")
        messages = self._copy_of(io.BytesIO())
        # Through a pipe, so that the command ends if this process is killed.
        with Popen(command, stdin=given or DEVNULL, stdout=PIPE, stderr=messages) as process:
            output = self._copy_of(process.stdout)  # type: ignore[arg-type]
        if process.returncode:
            tail = os.pread(messages.fileno(), 300, max(0, messages.seek(0, os.SEEK_END) - 300))
            last_line = tail.decode(errors="replace").strip().rpartition("\n")[2] or "it printed no message"
            raise PylidError(
                f"{source.name}: the command failed with status {process.returncode} ({last_line}); "
                "make it work in a shell first"
            )
        return output


def _archive_entry(source: Source, rest: Part) -> Part:
    """Kaldi stores a WAV file as it is; kaldiio stores any file after `AUDIO` and its length."""
    if rest.head.startswith(b"AUDIO") and len(rest.head) > 5:
        start = 6 + rest.head[5]
        return rest.cut(start, start + int.from_bytes(rest.head[6:start], "little"))
    if not rest.head.startswith((b"RIFF", b"RIFX")) or stated_size(rest.head) < 44:
        raise PylidError(f"{source.name}: no WAV of a known length begins there; write the wav.scp again")
    return rest.cut(0, stated_size(rest.head))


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


def write_audio(path: PathLike, samples: Samples, rate: int, subtype: str = "PCM_16") -> None:
    """Write a file of the format that its ending names; samples past full scale are clipped."""
    with atomic_write(path) as file:
        file.write(encode_audio(samples, rate, ending_of(str(path)), subtype).getbuffer())


def gsm_round_trip(samples: Samples) -> Samples:
    """8 kHz samples as they sound after the GSM 6.10 codec of a mobile call."""
    import soundfile

    return soundfile.read(encode_audio(samples, 8000, "WAV", "GSM610"), len(samples), dtype="float32")[0]


def encode_audio(samples: Samples, rate: int, container: str = "WAV", subtype: str = "PCM_16") -> io.BytesIO:
    import soundfile

    encoded = io.BytesIO()
    soundfile.write(encoded, samples.clip(-1, 1), rate, subtype, format=container)
    encoded.seek(0)
    return encoded
