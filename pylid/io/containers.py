"""What an audio file's first bytes promise, checked against what the file holds.

libsndfile reads most truncated files short without a word, so the lengths are compared here.
"""

import os
import re
import struct
from typing import NamedTuple

from pylid.errors import PylidError
from pylid.io import mp3

HEAD_BYTES = 4096
MAX_CHUNKS = 1000  # before the audio; real files have under ten
# What programs that write to a pipe state as a length: ffmpeg, sox (rounded to whole frames), arecord.
UNKNOWN_LENGTHS = (range(0xFFFF0000, 1 << 32), range(0x7FFF0000, 0x80000001), range(0x7EFF0000, 0x7F000100))
# SpeechDat's endings are a language code and A.
SPEECHDAT_LANGUAGES = "ca cs cy da de el en es fi fr hu it lb nl no pl pt ru sk sl sv"
ALAW_ENDINGS = frozenset([".al", ".alaw", *(f".{code}a" for code in SPEECHDAT_LANGUAGES.split())])
KNOWN_HEADER = re.compile(
    rb"RIF[FX]|RF64|riff|NIST_1A|fLaC|OggS|ID3[\2-\4]|FORM|\.snd|caff|#!AMR|....ftyp|\x1aE\xdf\xa3|0&\xb2u",
    re.S,
)
OGG_PAGE_BYTES = 27 + 255 + 255 * 255


class Pcm16(NamedTuple):
    """Where the samples of a plain 16-bit WAV are."""

    rate: int
    channels: int
    offset: int
    frames: int


class Header(NamedTuple):
    is_shorten: bool = False
    is_raw_alaw: bool = False
    is_chained: bool = False  # several streams in a row, of which libsndfile would read the first
    is_overlong: bool = False  # a streamed WAV that outgrew the stand-in for its length
    mp3_start: int | None = None  # of the frames, if their length is not truly stated
    zero_length_at: int = 0  # where a streamed WAV states a length of 0 for the audio that follows
    pcm16: Pcm16 | None = None


PLAIN = Header()


def truncated(name: str, evidence: str) -> PylidError:
    return PylidError(f"{name}: is truncated or damaged ({evidence}); copy or convert it again")


def inspect(name: str, descriptor: int) -> Header:
    size = os.fstat(descriptor).st_size
    head = os.pread(descriptor, HEAD_BYTES, 0)
    if not head:
        raise PylidError(f"{name}: has 0 bytes; copy or convert it again")
    if head[:4] in (b"RIFF", b"RIFX", b"RF64", b"FORM") and head[8:12] in (b"WAVE", b"AIFF", b"AIFC"):
        return _inspect_chunks(name, descriptor, head, size)
    if head.startswith(b"NIST_1A"):
        return _inspect_sphere(name, head, size)
    if head.startswith(b"OggS"):
        return _inspect_ogg(name, head, os.pread(descriptor, OGG_PAGE_BYTES, max(0, size - OGG_PAGE_BYTES)))
    if name[name.rfind(".") :].lower() in ALAW_ENDINGS and not KNOWN_HEADER.match(head):
        return Header(is_raw_alaw=True)
    if (start := mp3.find_start(descriptor)) is not None:
        return PLAIN if mp3.has_true_length(descriptor, start) else Header(mp3_start=start)
    _check_size(name, _stated_size(head), size)
    return PLAIN


def _check_size(name: str, stated: int, present: int) -> None:
    if stated > present:
        raise truncated(name, f"its header states {stated} bytes, and it holds {max(present, 0)}")


def _stated_size(head: bytes) -> int:
    """Of a Sun AU, Wave64 or CAF file; 0 if it is unknown."""
    if head.startswith(b".snd") and head[8:12] != b"\xff" * 4:
        return int.from_bytes(head[4:8]) + int.from_bytes(head[8:12])
    if head.startswith(b"riff"):
        return int.from_bytes(head[16:24], "little", signed=True)
    if head.startswith(b"caff") and (data := head.find(b"data\0\0\0")) > 0:
        return data + 12 + int.from_bytes(head[data + 4 : data + 12])
    return 0


def _inspect_chunks(name: str, descriptor: int, head: bytes, size: int) -> Header:
    """WAV and AIFF: chunks of a four-letter name and a length, padded to even sizes."""
    layout = ">4sI" if head[:4] in (b"RIFX", b"FORM") else "<4sI"
    offset, coding = 12, b""
    for _ in range(MAX_CHUNKS):
        chunk = head[offset : offset + 8] if offset + 8 <= len(head) else os.pread(descriptor, 8, offset)
        if len(chunk) < 8:
            break
        kind, length = struct.unpack(layout, chunk)
        offset += 8
        if kind == b"fmt " and head[:4] == b"RIFF" and length >= 16:
            coding = head[offset : offset + 16]
        if kind in (b"data", b"SSND"):
            if head[:4] == b"RF64":
                length = int.from_bytes(head[28:36], "little")
            if length == 0 and offset < size and struct.unpack_from(layout, head)[1] + 8 != size:
                return Header(is_overlong=True) if size >> 32 else Header(zero_length_at=offset - 4)
            if any(length in lengths for lengths in UNKNOWN_LENGTHS):
                return Header(is_overlong=kind == b"data" and size - offset > length)
            _check_size(name, length - length % 2, size - offset)
            return Header(pcm16=_as_pcm16(coding, offset, length))
        offset += length + length % 2
    if size < struct.unpack_from(layout, head)[1] + 8:
        raise truncated(name, "it ends before its audio begins")
    return PLAIN


def _as_pcm16(coding: bytes, offset: int, length: int) -> Pcm16 | None:
    tag, channels, rate, _, frame_bytes, bits = struct.unpack("<HHIIHH", coding.ljust(16, b"\0"))
    is_plain = (tag, bits, frame_bytes) == (1, 16, 2 * channels) and channels and length
    return Pcm16(rate, channels, offset, length // frame_bytes) if is_plain else None


def _inspect_sphere(name: str, head: bytes, size: int) -> Header:
    text = head.partition(b"end_head")[0]
    if re.search(rb"sample_coding +-s\d+ +\S*shorten", text):
        return Header(is_shorten=True)

    def number(pattern: bytes, default: int) -> int:
        found = re.search(pattern + rb"\s+(\d{1,18})", text)
        return int(found[1]) if found else default

    stated = number(b"sample_count -i", 0) * number(b"channel_count -i", 1) * number(b"sample_n_bytes -i", 1)
    _check_size(name, stated, size - number(b"NIST_1A", 1024))
    return PLAIN


def _inspect_ogg(name: str, head: bytes, tail: bytes) -> Header:
    """A whole file ends with a whole page. Live recorders do not mark the last, so neither is that asked."""
    page = tail[max(tail.rfind(b"OggS\0"), 0) :]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        raise truncated(name, "it ends inside an Ogg page")
    return Header(is_chained=page[14:18] != head[14:18])  # the serial numbers of their streams
