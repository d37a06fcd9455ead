"""Rows of a table that was saved by a spreadsheet or typed by hand."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pylid.errors import PylidError
from pylid.files import PathLike

Row = tuple[int, list[str]]  # the line that it starts on, and its cells
DELIMITERS = "\t;,"
MAX_MEGABYTES = 500
MAX_TITLE_LINES = 50
NOT_TEXT = re.compile("[\0\udc80-\udcff]")
# The columns in the order of a written list: each one's own name, then the names that stand in for it.
HEADINGS = {
    "path": ("path", "file", "filename", "filepath", "audiopath", "audiofile", "audio"),
    "language": ("language", "lang", "locale", "label"),
    "speaker": ("speaker", "speakerid", "spk", "clientid"),
    "split": ("split", "set", "subset", "partition"),
    "source": ("source",),
    "channel": ("channel",),
    "start": ("start", "starttime"),
    "end": ("end", "endtime"),
    "condition": ("condition",),
    "text": ("text", "sentence", "transcript", "transcription"),
}


def read_lines(path: PathLike) -> list[str]:
    if Path(path).stat().st_size > MAX_MEGABYTES * 10**6:
        raise PylidError(f"{path}: is over {MAX_MEGABYTES} MB, which is too large for a list of clips")
    with Path(path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = list(file)
    for number, line in enumerate(lines, 1):
        if NOT_TEXT.search(line):
            raise PylidError(f'{path}, line {number}: is not UTF-8 text; save the list as "CSV UTF-8"')
    return lines


def read_rows(path: PathLike, lines: list[str]) -> Iterator[tuple[int, dict[str, str]]] | None:
    """Each row's line number and its cells by column, or None if no header names a `path` column."""
    found = _find_header(lines)
    if found is None:
        return None
    index, delimiter, header = found
    columns = _columns(header)
    for column, position in columns.items():
        if header.count(header[position]) > 1:
            raise PylidError(f"{path}, line {index + 1}: has two {column} columns; keep one")
    rows = _split(path, lines, index + 1, delimiter, columns.get("text"))
    return _named_cells(path, rows, header, columns, delimiter)


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _columns(header: list[str]) -> dict[str, int]:
    present = {column: [name for name in names if name in header] for column, names in HEADINGS.items()}
    return {column: header.index(names[0]) for column, names in present.items() if names}


def _find_header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The first line that names the most columns; a title above it may name one by chance."""
    best, most = None, 0
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            header = [_heading(cell) for cell in cells]
            columns = _columns(header)
            if "path" in columns and len(columns) > most:
                best, most = (index, delimiter, header), len(columns)
    return best


def _looks_quoted(rows: list[Row], text_column: int | None) -> bool:
    """Spreadsheets quote tab-separated cells, and corpora do not: there, a text may just begin with a quote."""
    opened = [(at, cell) for _, cells in rows for at, cell in enumerate(cells) if cell.startswith('"')]
    if any(at != text_column or '""' in cell or cell.count('"') == 1 for at, cell in opened):
        return True
    return bool(opened) and all("," in cell for _, cell in opened)


def _split(
    path: PathLike, lines: list[str], first: int, delimiter: str, text_column: int | None
) -> Iterable[Row]:
    if delimiter != "\t":
        return _quoted_rows(path, lines, first, delimiter)
    plain = [(number, line.split("\t")) for number, line in enumerate(lines[first:], first + 1)]
    if not _looks_quoted(plain, text_column):
        return plain
    try:
        quoted = list(_quoted_rows(path, lines, first, delimiter))
    except PylidError:
        return plain
    return plain if any("\t" in cell for _, cells in quoted for cell in cells) else quoted


def _quoted_rows(path: PathLike, lines: list[str], first: int, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first + 1
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num + 1
    except csv.Error:
        raise PylidError(
            f'{path}, line {number}: a quoted cell does not end at its closing quote; write a " in it as ""'
        ) from None


def _named_cells(
    path: PathLike, rows: Iterable[Row], header: list[str], columns: dict[str, int], delimiter: str
) -> Iterator[tuple[int, dict[str, str]]]:
    for number, raw in rows:
        cells = [cell.strip() for cell in raw] + [""] * (len(header) - len(raw))
        if not any(cells) or (cells[0].startswith("# ") and not any(cells[1:])):
            continue
        if any(cells[len(header) :]):
            raise PylidError(
                f"{path}, line {number}: has {len(cells)} cells and the header has {len(header)}; "
                f"put quotes around a cell that holds {delimiter!r}"
            )
        row = {column: cells[position] for column, position in columns.items()}
        if row["path"].lower() in HEADINGS["path"] and list(map(_heading, raw)) == header:
            continue  # lists that were joined repeat their header
        if delimiter == ";":  # where semicolons part the cells, the decimal mark is a comma
            row |= {time: row[time].replace(",", ".") for time in ("start", "end") if time in row}
        yield number, row
