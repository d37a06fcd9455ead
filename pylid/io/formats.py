"""What libraries do not tell about a file: that it has no header, joins several, or misstates its size."""

import os
import re
from collections.abc import Iterator

SPEECHDAT_LANGUAGES = "ca cs cy da de el en es fi fr hu it lb nl no pl pt ru sk sl sv"  # then A, for A-law
HEADERLESS = {  # by Asterisk's, SoX's and SpeechDat's endings: the coding and the rate
    **dict.fromkeys(["ul", "ulaw", "ulw", "mu", "mulaw", "pcmu"], ("ULAW", 8000)),
    **dict.fromkeys(["al", "alaw", "alw", "pcma"], ("ALAW", 8000)),
    **{f"{code}a": ("ALAW", 8000) for code in SPEECHDAT_LANGUAGES.split()},
    **{f"sln{khz}": ("PCM_16", 1000 * khz) for khz in (8, 12, 16, 24, 32, 48, 96, 192)},
    **dict.fromkeys(["sln", "slin"], ("PCM_16", 8000)),
    "sln44": ("PCM_16", 44100),
    "gsm": ("GSM610", 8000),
    "vox": ("VOX_ADPCM", 8000),
    "g722": ("G722", 16000),
}
# How files begin. Each pattern is long enough to be sought in compressed audio, and starts with a literal.
WAV, *_ = SIGNATURES = (
    rb"RIFF....WAVE|RIFX....WAVE|RF64....WAVE|riff\x2e\x91\xcf\x11|FORM....AIF[FC]|\.snd\0\0.{6}\0\0\0|"
    rb"NIST_1A\n|caff\0\x01\0\0|fLaC[\0\x80]\0\0\x22|OggS\0\x02\0{8}|ftyp(?<=\0\0\0.ftyp)|"
    rb"\x1aE\xdf\xa3.{1,8}B\x86\x81|0&\xb2u\x8ef\xcf\x11|#!AMR[-\n]|RIFF....AVI |FLV\x01.\0\0\0\x09|TTA1\x01\0"
).split(b"|")
KNOWN_HEADER = re.compile(  # Quiet mu-law is lower-case letters, so those alone are no header.
    rb"RIF[FX]|RF64|riff\.|NIST_1A|fLaC|OggS|ID3[\2-\4]|FORM|\.snd|caff\0|#!AMR|\0...ftyp|\x1aE\xdf\xa3|0&\xb2u",
    re.S,
)
PLAIN_MP3_FRAME = re.compile(rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb](?!.{0,40}(Xing|Info|VBRI))", re.S)
# What programs that write to a pipe state as a length: ffmpeg, sox (rounded to whole frames), arecord.
UNKNOWN_LENGTHS = (range(0xFFFF0000, 1 << 32), range(0x7FFF0000, 0x80000100), range(0x7EFF0000, 0x7F000100))
HEAD_BYTES, SEARCH_BYTES, MAX_CHUNKS = 4096, 1 << 20, 1000


class Part:
    """A range of an open file's bytes, as a file with no name: a library must tell its format by content."""

    def __init__(self, descriptor: int, start: int = 0, size: int | None = None) -> None:
        self.descriptor, self.start, self._position = descriptor, start, 0
        self.size = max(os.fstat(descriptor).st_size - start, 0) if size is None else size
        self.head = self.at(0, HEAD_BYTES)

    def at(self, offset: int, count: int) -> bytes:
        count = min(count, self.size - offset)
        return os.pread(self.descriptor, count, self.start + offset) if count > 0 <= offset else b""

    def cut(self, start: int, end: int) -> "Part":
        return Part(self.descriptor, self.start + min(start, self.size), max(min(end, self.size) - start, 0))

    def read(self, count: int) -> bytes:
        self._position += len(content := self.at(self._position, count))
        return content

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def find(self, pattern: bytes, offset: int) -> int:
        """Where the pattern next comes, or else the size."""
        for first in range(offset, self.size, SEARCH_BYTES):
            if found := re.search(pattern, self.at(first, SEARCH_BYTES + 64), re.S):
                return first + found.start()
        return self.size


def ending_of(name: str) -> str:
    return name.rpartition(".")[2].lower() if "." in name else ""


def split_joined(file: Part) -> Iterator[Part]:
    """The files that `cat` or a recorder joined into this one. Libraries would stop after the first."""
    while (end := _next_header(file)) < file.size:
        yield file.cut(0, end)
        file = file.cut(end, file.size)
    yield file


def _next_header(file: Part) -> int:
    """Any header where the file is stated to end; or else the first of a WAV or of the file's own format."""
    stated, lead = stated_size(file.head), 4 * (file.head[4:8] == b"ftyp")
    after = file.at(stated, 32) if stated else b""
    is_mp3 = 0 < _tag_size(after) < file.size - stated - HEAD_BYTES
    if stated == file.size or is_mp3 or (after and re.match(b"|".join(SIGNATURES), after, re.S)):
        return stated
    searched = file.cut(0, 1 << 28) if file.head[:4] == b"RIFF" else file  # later ones are heard, as clicks
    own = next((s for s in SIGNATURES if re.compile(s, re.S).match(file.head, lead)), WAV)
    # Every track of an Ogg file has a first page, and those come before all others.
    found = searched.find(own, file.find(rb"OggS\0[^\2]", 0) if file.head[:4] == b"OggS" else 8)
    found -= lead * (found < searched.size)
    found = found if own is WAV else searched.cut(0, found).find(WAV, 8)
    return found if found < searched.size else file.size


def _tag_size(head: bytes) -> int:
    return 10 + sum(byte << 7 * n for n, byte in enumerate(head[9:5:-1])) if head[:3] == b"ID3" else 0


def is_uniform_mp3(file: Part) -> bool:
    """Whether it is short, with frames all alike and no stated length. Only then is libsndfile's guess right."""
    content = file.at(_tag_size(file.head), SEARCH_BYTES) if file.size < SEARCH_BYTES else b""
    step = content.find(content[:3], 24) if PLAIN_MP3_FRAME.match(content) else -1
    return step > 0 and not len(content) % step and all(len(set(content[at::step])) == 1 for at in range(3))


def stated_size(head: bytes) -> int:
    """The size that a header gives its file, in the formats that libraries read short without a word; or 0."""
    if head.startswith(b"NIST_1A") and b"shorten" not in head.partition(b"end_head")[0]:
        fields = dict(re.findall(rb"(\w+)(?: -i|\n) +(\d{1,18})", head.partition(b"end_head")[0]))
        frame_bytes = int(fields.get(b"channel_count", 1)) * int(fields.get(b"sample_n_bytes", 1))
        return int(fields.get(b"NIST_1A", 1024)) + int(fields.get(b"sample_count", 0)) * frame_bytes
    if head.startswith(b"caff") and (data := head.find(b"data\0\0\0")) > 0:
        return data + 12 + int.from_bytes(head[data + 4 : data + 12])
    if head.startswith(b"0&\xb2u") and (properties := head.find(b"\xa1\xdc\xab\x8cG\xa9")) > 0:  # WMA
        return _known(int.from_bytes(head[properties + 40 : properties + 48], "little"))
    if head.startswith(b"riff"):
        return max(int.from_bytes(head[16:24], "little", signed=True), 0)
    if head.startswith(b".snd"):
        return int.from_bytes(head[4:8]) + _known(int.from_bytes(head[8:12]))
    if head.startswith((b"RIFF", b"RIFX", b"FORM")):
        return 8 + _known(int.from_bytes(head[4:8], "little" if head[:4] == b"RIFF" else "big"))
    return 0


def _known(length: int) -> int:
    return 0 if any(length in lengths for lengths in UNKNOWN_LENGTHS) else length


def wav_layout(file: Part) -> tuple[bytes, int, int, int] | None:
    """A WAV's `fmt ` chunk, where its audio starts, the bytes of it that are stated, and those it holds."""
    coding, offset, head = b"", 12, file.head
    for _ in range(MAX_CHUNKS if head[:4] in (b"RIFF", b"RF64") and head[8:12] == b"WAVE" else 0):
        chunk = head[offset : offset + 24] if offset + 24 <= len(head) else file.at(offset, 24)
        offset, length = offset + 8, int.from_bytes(chunk[4:8], "little")
        coding = chunk[8:] if chunk[:4] == b"fmt " else coding
        if chunk[:4] == b"data":
            stated = int.from_bytes(head[28:36], "little") if head[:4] == b"RF64" else _known(length)
            rest = file.size - offset - stated
            # What follows the stated audio is a chunk, a tag or padding; or the recorder never finished the header.
            after = re.match(rb"ID3|APETAGEX|\0?[ -~]{4}(....)", file.at(offset + stated, 9), re.S)
            is_chunk = after and int.from_bytes(after[1] or b"", "little") < rest
            is_all = is_chunk or rest <= min(stated, HEAD_BYTES)
            return coding, offset, stated, stated + (min(rest, 0) if is_all else rest)
        offset += length + length % 2
    return None
