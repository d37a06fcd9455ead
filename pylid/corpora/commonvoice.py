"""Mozilla Common Voice."""

from collections.abc import Iterator
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.layouts import Item, Wanted, find_folders, language_label, malformed, numbered_lines
from pylid.io.audio import Source

EXPECTED = "Common Voice's <locale>/clips/ beside validated.tsv or train.tsv, dev.tsv and test.tsv"
OFFICIAL_TABLES = {"train.tsv": "train", "dev.tsv": "dev", "test.tsv": "test"}


def read(folder: Path, wanted: Wanted) -> Iterator[Item]:
    for locale in find_folders(folder, _is_locale, EXPECTED):
        if (language := language_label(locale.name)) in wanted:
            yield from _read_locale(locale, language)


def _is_locale(names: dict[str, Path]) -> bool:
    return "clips" in names and ("validated.tsv" in names or OFFICIAL_TABLES.keys() <= names.keys())


def _read_locale(locale: Path, language: str) -> Iterator[Item]:
    has_splits = all((locale / name).exists() for name in OFFICIAL_TABLES)
    seconds = _stated_seconds(locale / "clip_durations.tsv")
    tables = OFFICIAL_TABLES if has_splits else {"validated.tsv": ""}
    for name, split in tables.items():
        for speaker, file, text in _columns(locale / name, "client_id", "path", "sentence"):
            # 64 bits of the 512 in an id tell speakers apart, and keep keys readable.
            clip = Clip(Source(f"{locale}/clips/{file}"), language, speaker[:16], split, text, "commonvoice")
            yield Item(clip, seconds.get(file))


def _stated_seconds(table: Path) -> dict[str, float]:
    """Only later releases have this table."""
    rows = _columns(table, "clip", "duration[ms]") if table.exists() else ()
    return {file: int(milliseconds) / 1000 for file, milliseconds in rows if milliseconds.isdecimal()}


def _columns(table: Path, *names: str) -> Iterator[list[str]]:
    """The named cells of each row. Quotation marks are text, never quoting."""
    lines = numbered_lines(table)
    header = next(lines, ("", ""))[1].split("\t")
    if not set(names) <= set(header):
        raise malformed(str(table), f"a header with the columns {', '.join(names)}")
    indices = [header.index(name) for name in names]
    for place, line in lines:
        if len(cells := line.split("\t")) <= max(indices):
            raise malformed(place, f"{len(header)} cells separated by tabs")
        yield [cells[index] for index in indices]
