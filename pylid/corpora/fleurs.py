"""FLEURS. It names no speakers, so its own splits are all that keeps them apart."""

from collections.abc import Iterator
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.layouts import Item, Wanted, find_folders, language_label, malformed, numbered_lines
from pylid.errors import PylidError
from pylid.io.audio import Source

EXPECTED = "FLEURS's <locale>/audio/ beside train.tsv, dev.tsv or test.tsv"
TABLES = ("train.tsv", "dev.tsv", "test.tsv")
RATE = 16_000


def read(folder: Path, wanted: Wanted) -> Iterator[Item]:
    for locale in find_folders(folder, _is_locale, EXPECTED):
        if (language := language_label(locale.name)) in wanted:
            for table in filter(Path.exists, (locale / name for name in TABLES)):
                yield from _read_split(table, language)


def _is_locale(names: dict[str, Path]) -> bool:
    return "audio" in names and any(table in names for table in TABLES)


def _read_split(table: Path, language: str) -> Iterator[Item]:
    audio = table.parent / "audio" / table.stem
    if not audio.is_dir():
        raise PylidError(
            f"{audio}: no such folder; unpack {audio.name}.tar.gz there, or move {table.name} away"
        )
    for place, line in numbered_lines(table):
        cells = line.split("\t")
        if len(cells) < 7 or not cells[-2].isdecimal():
            raise malformed(place, "id, file, raw text, text, characters, samples and gender")
        clip = Clip(Source(f"{audio}/{cells[1]}"), language, "", table.stem, cells[3], "fleurs")
        yield Item(clip, int(cells[-2]) / RATE)
