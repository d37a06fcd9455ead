"""VoxLingua107. It names no speakers, so a video stands for one."""

import re
from collections.abc import Iterator
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.folders import is_audio
from pylid.corpora.layouts import Item, Wanted, children, find_folders, language_label
from pylid.io.audio import Source
from pylid.progress import log

EXPECTED = "VoxLingua107's <language>/<video>__U__S<n>---<start>-<end>.wav"
SEGMENT = re.compile(r"(.+)__[A-Z]__S\d+---(\d+\.\d+)-(\d+\.\d+)\.\w+", re.IGNORECASE)


def read(folder: Path, wanted: Wanted) -> Iterator[Item]:
    for part in find_folders(folder, lambda names: any(map(SEGMENT.fullmatch, names)), EXPECTED):
        if (language := language_label(part.name)) in wanted:
            yield from _read_language(part, language)


def _read_language(folder: Path, language: str) -> Iterator[Item]:
    for path in children(folder).values():
        if not is_audio(str(path)):
            continue
        if segment := SEGMENT.fullmatch(path.name):
            video, start, end = segment.groups()
            clip = Clip(Source(str(path)), language, speaker=video, origin="voxlingua107")
            yield Item(clip, float(end) - float(start))
        else:
            log(f"Left out {path}: its name does not say which video it is from")
