"""The frames of an MP3 stream (MPEG audio, layer III).

libsndfile stops at the length that a Xing frame states, or else at one that it guesses from the first
frame's bit rate. So a stream without a true Xing frame would lose audio, and gets a new one here.
"""

import os
import re
import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, NamedTuple

KILOBITS_MPEG1 = (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0)
KILOBITS_MPEG2 = (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0)
RATES_MPEG1 = (44100, 48000, 32000, 0)
SYNC = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
ID3V1_BYTES = 128
SEARCH_BYTES = 4096
SMALL_BYTES = 1 << 22


class Frame(NamedTuple):
    size: int
    rate: int
    is_mono: bool
    xing_offset: int  # past the header and the side information


class DamagedError(Exception):
    """The stream holds less than it should."""


@lru_cache(maxsize=512)
def parse_frame(header: bytes) -> Frame | None:
    """What the four bytes that begin a frame say."""
    if len(header) < 4 or not SYNC.match(header):
        return None
    halvings = {3: 0, 2: 1, 0: 2}[header[1] >> 3 & 3]  # MPEG 1, 2 and 2.5
    rate = RATES_MPEG1[header[2] >> 2 & 3] >> halvings
    kilobits = (KILOBITS_MPEG2 if halvings else KILOBITS_MPEG1)[header[2] >> 4]
    if not rate or not kilobits:
        return None
    is_mono = header[3] >> 6 == 3
    size = (72_000 if halvings else 144_000) * kilobits // rate + (header[2] >> 1 & 1)
    side_information = ((32, 17) if not halvings else (17, 9))[is_mono]
    return Frame(size, rate, is_mono, 4 + side_information)


def find_start(descriptor: int) -> int | None:
    """Where the first frame is, past any ID3 tags and their padding; None if this is not MP3."""
    offset = 0
    while (head := os.pread(descriptor, SEARCH_BYTES, offset)).startswith(b"ID3") and len(head) >= 10:
        offset += 10 + sum(
            (byte & 0x7F) << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=True)
        )
    audio = head.lstrip(b"\0") if offset else head
    return offset + len(head) - len(audio) if parse_frame(audio[:4]) else None


def _stated(frame: bytes) -> tuple[int, int] | None:
    """The counts of frames and bytes in a Xing frame (0 where it has none), or None for a frame of audio."""
    parsed = parse_frame(frame[:4])
    tag = frame[parsed.xing_offset :][:16] if parsed else b""
    if len(tag) < 16 or tag[:4] not in (b"Xing", b"Info"):
        return None
    flags, frames, size = struct.unpack(">3I", tag[4:])
    return (frames, size if flags & 2 else 0) if flags & 1 else (0, 0)


def has_true_length(descriptor: int, start: int) -> bool:
    """Whether libsndfile will find the stream's length as it is."""
    size = os.fstat(descriptor).st_size - start
    if counts := _stated(os.pread(descriptor, 64, start)):
        frames, stated = counts
        # libmpg123 warns on standard error if the size is off by 1%.
        return frames > 0 and size - stated in (0, ID3V1_BYTES) and (size - stated) * 100 < stated
    if size > SMALL_BYTES:
        return False
    # The guess is right if all frames are alike, as Common Voice's are.
    stream = os.pread(descriptor, size, start)
    first = parse_frame(stream[:4])
    assert first is not None
    count, rest = divmod(size, first.size)
    return (
        count > 1 and not rest and all(stream[at :: first.size].count(stream[at]) == count for at in range(3))
    )


def restate_length(descriptor: int, start: int, output: IO[bytes]) -> bool:
    """Write the frames of audio after a true Xing frame. False if their rate or channels change."""
    first = os.pread(descriptor, 64, start)
    header = bytes([0xFF, first[1] | 1, 0x90 | first[2] & 0x0C, first[3]])  # no CRC, and room for the tag
    xing = parse_frame(header)
    assert xing is not None
    count = 0
    with open(output.fileno(), "wb", closefd=False) as file:
        file.write(header.ljust(xing.size, b"\0"))
        for parsed, frame in _frames(descriptor, start):
            if (parsed.rate, parsed.is_mono) != (xing.rate, xing.is_mono):
                return False
            if _stated(frame) is None:
                file.write(frame)
                count += 1
        file.seek(xing.xing_offset)
        file.write(b"Xing" + struct.pack(">2I", 1, count))
    stated, _ = _stated(first) or (0, 0)
    if count < max(stated - 1, 1):  # some encoders count the Xing frame
        raise DamagedError(f"it holds {count} MP3 frames" + (f" of {stated}" if stated else ""))
    return True


def _frames(descriptor: int, offset: int) -> Iterator[tuple[Frame, bytes]]:
    with open(descriptor, "rb", closefd=False) as file:
        file.seek(offset)
        while header := file.read(4):
            if parsed := parse_frame(header):
                frame = header + file.read(parsed.size - 4)
                if len(frame) < parsed.size:
                    raise DamagedError("it ends inside an MP3 frame")
                yield parsed, frame
            else:
                file.seek(_resync(descriptor, file.tell() - len(header) + 1))


def _resync(descriptor: int, offset: int) -> int:
    """Past tags or junk: the next place where three frames follow one another, or the end."""
    while len(window := os.pread(descriptor, SEARCH_BYTES, offset)) > 1:
        for found in SYNC.finditer(window):
            following = offset + found.start()
            for _ in range(3):
                if not (parsed := parse_frame(os.pread(descriptor, 4, following))):
                    break
                following += parsed.size
            else:
                return offset + found.start()
        offset += len(window) - 1
    return offset + 1
