"""The rows of a list in any format, told apart from its headers and titles."""

import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from pylid.corpora import sheets
from pylid.corpora.bounds import squeezed
from pylid.corpora.columns import MAY_BE_HEADER, Header, header_columns, names_audio
from pylid.corpora.labels import SPLIT_NAMES, fold
from pylid.corpora.sheets import Row, Sheet
from pylid.corpora.workbooks import WORKBOOK_ENDINGS, read_workbook
from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.io.spool import Spool
from pylid.progress import log

LANGUAGE_CODE = r"[a-z]{2,3}([-_][A-Za-z0-9]{2,4})*"


class Record(NamedTuple):
    place: str  # as messages name it
    cells: dict[str, str]  # by column


def read_records(path: PathLike) -> list[Record]:
    return list(each_record(path))


def each_record(path: PathLike) -> Iterable[Record]:
    """A list with no header is a path a line."""
    if str(path).lower().endswith(WORKBOOK_ENDINGS):
        return _workbook_records(path)
    lines = sheets.read_lines(path)
    if sheets.is_json(path, lines):
        return _json_records(path, lines)
    if sheet := sheets.text_sheet(path, lines):
        return _sheet_records(sheet, Path(path).parent)
    numbered = enumerate(map(str.strip, lines), 1)
    return (Record(f"{path}, line {number}", {"path": line}) for number, line in numbered if line)


def _json_records(path: PathLike, lines: Spool[str]) -> Iterator[Record]:
    header_of = functools.cache(lambda keys: Header(keys, is_nemo="audio_filepath" in keys))
    for number, keys, values in sheets.json_records(path, lines):
        place = f"{path}, line {number}"
        try:
            header = header_of(keys)
            if "path" not in header.columns:
                raise ValueError("names no audio; give it a path, audio_filepath or file_name")
            cells = [value.strip() if isinstance(value, str) else "" for value in values]
            for at in header.used:
                if not isinstance(values[at], str | None) or sheets.NOT_TEXT.search(cells[at]):
                    raise ValueError(f"{keys[at]} is neither text nor a number; give it one plain value")
            yield Record(place, header.read(cells))
        except ValueError as error:
            raise PylidError(f"{place}: {error}") from None


def _workbook_records(path: PathLike) -> list[Record]:
    """The sheets are joined. One that is called `train`, `dev` or `test` gives its rows that split."""
    records = []
    for sheet in read_workbook(path):
        if sheet.is_hidden:
            log(f"{path}: passed over the hidden sheet {sheet.name}")
            continue
        for place, cells in _sheet_records(sheet, Path(path).parent):
            split = {"split": sheet.name} if sheet.name.lower() in SPLIT_NAMES else {}
            records.append(Record(place, split | cells))
    return records


def _sheet_records(sheet: Sheet, folder: Path) -> Iterator[Record]:
    """A row belongs to the header above it. Lists that were joined have several, and sorted ones none on top."""
    stripped = ((number, [cell.strip() for cell in cells]) for number, cells in sheet.rows)
    rows = Spool((number, cells) for number, cells in stripped if any(cells) and not _is_comment(cells))
    headers = _headers(sheet, rows)
    if not headers:
        if number := next((number for number, cells in rows if names_audio(cells)), 0):
            raise PylidError(
                f"{sheet.place} {number}: has no header; add one with the columns path and language"
            )
        return
    main = max(headers, key=lambda number: len(headers[number].columns))
    body = (cells for number, cells in rows if number > main and number not in headers)
    is_data = _data_test(headers[main], body, folder)
    above = takewhile(lambda row: row[0] < main, rows)
    titles = {number for number, cells in above if number not in headers and not is_data(cells)}
    if titles:
        log(f"{sheet.place} {min(titles)}: passed over as a title ({len(titles)} in all)")
    header = None
    for number, cells in (row for row in rows if row[0] not in titles):
        place = f"{sheet.place} {number}"
        try:
            if number in headers:
                header = headers[number]
            else:
                header = header or _only_header(headers)
                yield Record(place, header.read(cells))
        except ValueError as error:
            raise PylidError(f"{place}: {error}") from None


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ") and not any(cells[1:])


def _headers(sheet: Sheet, every: Iterable[Row]) -> dict[int, Header]:
    """By row. Beside the fullest header, another row that names only one column is a title or a clip."""
    likely = (row for row in every if MAY_BE_HEADER.search("\t".join(row[1])))
    rows = {number: cells for number, cells in likely if header_columns(cells)}
    counts = {number: len(header_columns(cells)) for number, cells in rows.items()}
    fullest, headers = max(counts, key=counts.__getitem__, default=0), {}
    for number, count in counts.items():
        if count == 1 and [*map(squeezed, rows[number])] != [*map(squeezed, rows[fullest])]:
            continue
        try:
            headers[number] = Header(rows[number], sheet.delimiter)
        except ValueError as error:
            raise PylidError(f"{sheet.place} {number}: {error}") from None
    return headers


def _only_header(headers: dict[int, Header]) -> Header:
    first, *others = headers.values()
    if any(other.names != first.names for other in others):
        raise ValueError("stands above headers that differ; put its own header above it")
    return first


def _data_test(header: Header, body: Iterable[list[str]], folder: Path) -> Callable[[list[str]], bool]:
    """Whether a row above the header is a clip's. In doubt it is, since a clip that is wrong gets an error."""

    def cell(cells: list[str], column: str) -> str:
        position = header.columns.get(column, len(cells))
        return cells[position] if position < len(cells) else ""

    labels = {fold(label) for label in {cell(cells, "language") for cells in body} if label}

    def is_data(cells: list[str]) -> bool:
        path, language = cell(cells, "path"), cell(cells, "language")
        return (
            names_audio(cells)
            or any(os.path.isfile(base / path) for base in (folder, Path()))  # noqa: PTH113  (never raises)
            or bool(re.fullmatch(r"(?=.*[^\W\d])\S*[/\\]\S+", path))
            or (bool(path) and (fold(language) in labels or bool(re.fullmatch(LANGUAGE_CODE, language))))
            or (len(header.columns) > 2 and all(cell(cells, column) for column in header.columns))
        )

    return is_data
