"""Kaldi's archives of audio, which have a WAV file after each key."""

import io
from collections.abc import Iterator
from typing import IO

from pylid.errors import PylidError
from pylid.io.audio import OpenSource, Source
from pylid.io.filenames import open_input
from pylid.io.formats import stated_size
from pylid.io.matrices import FormatError, read_exactly, read_token

RIFF_HEAD = 8  # bytes: the mark and the size


def archived_waves(place: str) -> Iterator[tuple[str, Source]]:
    with open_input(place) as file:
        try:
            while key := read_token(file).decode(errors="surrogateescape"):
                yield key, OpenSource(f"{place}, at {key[:80]}", file=io.BytesIO(_read_wave(file)))
        except FormatError as error:
            raise PylidError(f"{place}: {error}; give an archive of WAV files, or scp:wav.scp") from None


def _read_wave(file: IO[bytes]) -> bytes:
    head = read_exactly(file, RIFF_HEAD)
    if not head.startswith((b"RIFF", b"RIFX")) or stated_size(head) <= RIFF_HEAD:
        raise FormatError("holds something other than a WAV of a known length")
    return head + read_exactly(file, stated_size(head) - RIFF_HEAD)
