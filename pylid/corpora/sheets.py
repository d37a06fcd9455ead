"""The cells of a list: text that a spreadsheet saved or someone typed, a workbook, or JSON lines."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from pylid.corpora.columns import MAY_BE_HEADER, header_columns
from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.io.spool import Spool

Row = tuple[int, list[str]]  # the line that it starts on, and its cells
DELIMITERS = "\t;,"
MAX_MEGABYTES = 500
NOT_TEXT = re.compile("[\0\ud800-\udfff]")
JSON_ENDINGS = (".jsonl", ".ndjson", ".json")


@dataclass(frozen=True)
class Sheet:
    place: str  # what messages put before a row's number
    rows: Iterable[Row]  # which can be gone through again
    delimiter: str = ""
    name: str = ""
    is_hidden: bool = False


def read_lines(path: PathLike) -> Spool[str]:
    if Path(path).stat().st_size > MAX_MEGABYTES * 10**6:
        raise PylidError(f"{path}: is over {MAX_MEGABYTES} MB, which is too large for a list of clips")
    with Path(path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = Spool(file)
    for number, line in enumerate(lines, 1):
        if NOT_TEXT.search(line):
            raise PylidError(
                f'{path}, line {number}: is not UTF-8 text; save the list as "CSV UTF-8" or as .xlsx'
            )
    return lines


def is_json(path: PathLike, lines: Spool[str]) -> bool:
    first = next((line for line in lines if line.strip()), "")
    return str(path).lower().endswith(JSON_ENDINGS) or bool(re.match(r'\s*\{\s*"', first))


def json_records(path: PathLike, lines: Spool[str]) -> Iterator[tuple[int, tuple[str, ...], list[object]]]:
    """Each line's number, keys and values. Numbers stay as they are written, and a key may come twice."""
    decoder = json.JSONDecoder(object_pairs_hook=tuple, parse_float=str, parse_int=str, parse_constant=str)
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            pairs = decoder.decode(line)
        except (ValueError, RecursionError):
            pairs = None
        if not isinstance(pairs, tuple):
            raise PylidError(
                f"{path}, line {number}: is no JSON object; write one whole object a line, such as "
                '{"path": "a.wav", "language": "de"}'
            )
        yield number, tuple(key for key, _ in pairs), [value for _, value in pairs]


def text_sheet(path: PathLike, lines: Spool[str]) -> Sheet | None:
    """The lines, parted as their header is. None if no line names a `path` column."""
    found = _find_header(lines)
    if found is None:
        return None
    index, delimiter, text_column = found
    titles, header = Spool(islice(lines, index)), next(islice(lines, index, None))
    try:
        above = _split(path, titles, 1, delimiter, text_column)
    except PylidError:  # a title need not follow CSV's rules
        above = Spool((number, _cells(line, delimiter)) for number, line in enumerate(titles, 1))
    below = _split(path, Spool(islice(lines, index + 1, None)), index + 2, delimiter, text_column)
    rows = Spool(chain(above, [(index + 1, _cells(header, delimiter))], below))
    return Sheet(f"{path}, line", rows, delimiter)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))


def _find_header(lines: Spool[str]) -> tuple[int, str, int | None] | None:
    """The first line that names the most columns, its delimiter, and the position of its text column."""
    best, most = None, 0
    for index, line in enumerate(lines):
        for delimiter in DELIMITERS if MAY_BE_HEADER.search(line) else "":
            columns = header_columns(_cells(line, delimiter))
            if len(columns) > most:
                best, most = (index, delimiter, columns.get("text")), len(columns)
    return best


def _looks_quoted(rows: Spool[Row], text_column: int | None) -> bool:
    """Spreadsheets quote tab-separated cells, and corpora do not: there, a text may just begin with a quote."""
    opened = Spool((at, cell) for _, cells in rows for at, cell in enumerate(cells) if cell.startswith('"'))
    if any(at != text_column or '""' in cell or cell.count('"') == 1 for at, cell in opened):
        return True
    return bool(opened) and all("," in cell for _, cell in opened)


def _split(
    path: PathLike, lines: Spool[str], first: int, delimiter: str, text_column: int | None
) -> Spool[Row]:
    """The rows of some lines, of which the first has the number `first`."""
    if delimiter != "\t":
        return Spool(_quoted_rows(path, lines, first, delimiter))
    plain = Spool((number, line.split("\t")) for number, line in enumerate(lines, first))
    if not _looks_quoted(plain, text_column):
        return plain
    try:
        quoted = Spool(_quoted_rows(path, lines, first, delimiter))
    except PylidError:
        return plain
    return plain if any("\t" in cell for _, cells in quoted for cell in cells) else quoted


def _quoted_rows(path: PathLike, lines: Spool[str], first: int, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            yield number, cells
            number = first + reader.line_num
    except csv.Error:
        raise PylidError(
            f'{path}, line {number}: a quoted cell does not end at its closing quote; write a " in it as ""'
        ) from None
