"""What an audio file's first bytes promise, checked against what the file holds.

libsndfile reads most truncated files short without a word, so the lengths are compared here.
"""

import os
import re
import struct
from dataclasses import dataclass

from pylid.errors import PylidError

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


@dataclass(frozen=True)
class Header:
    is_shorten: bool = False
    is_raw_alaw: bool = False
    zero_length_at: int = 0  # where a streamed WAV states a length of 0 for the audio that follows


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
        _check_ogg(name, os.pread(descriptor, 2 * OGG_PAGE_BYTES, max(0, size - 2 * OGG_PAGE_BYTES)))
    elif name[name.rfind(".") :].lower() in ALAW_ENDINGS and not KNOWN_HEADER.match(head):
        return Header(is_raw_alaw=True)
    return PLAIN


def _check_size(name: str, stated: int, present: int) -> None:
    if stated > present:
        raise truncated(name, f"its header states {stated} bytes of audio, and it holds {max(present, 0)}")


def _inspect_chunks(name: str, descriptor: int, head: bytes, size: int) -> Header:
    """WAV and AIFF: chunks of a four-letter name and a length, padded to even sizes."""
    layout = ">4sI" if head[:4] in (b"RIFX", b"FORM") else "<4sI"
    offset = 12
    for _ in range(MAX_CHUNKS):
        chunk = head[offset : offset + 8] if offset + 8 <= len(head) else os.pread(descriptor, 8, offset)
        if len(chunk) < 8:
            break
        kind, length = struct.unpack(layout, chunk)
        offset += 8
        if kind in (b"data", b"SSND"):
            if head[:4] == b"RF64":
                length = int.from_bytes(head[28:36], "little")
            if length == 0 and offset < size and struct.unpack_from(layout, head)[1] + 8 != size:
                return Header(zero_length_at=offset - 4)
            if length > size - offset and not any(length in lengths for lengths in UNKNOWN_LENGTHS):
                _check_size(name, length - length % 2, size - offset)
            return PLAIN
        offset += length + length % 2
    if size < struct.unpack_from(layout, head)[1] + 8:
        raise truncated(name, "it ends before its audio begins")
    return PLAIN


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


def _check_ogg(name: str, tail: bytes) -> None:
    """A whole stream ends with a whole page that is marked as the last."""
    page = tail[max(tail.rfind(b"OggS\0"), 0) :]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        raise truncated(name, "it ends inside an Ogg page")
