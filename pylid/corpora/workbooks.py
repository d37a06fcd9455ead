"""The sheets of an .xlsx workbook, with every cell as text."""

import functools
import warnings
import zipfile
from collections.abc import Callable
from typing import Any

from pylid.corpora.sheets import Sheet
from pylid.errors import PylidError
from pylid.files import PathLike

WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods")  # the last two only get their remedy
MAX_MEGABYTES = 100  # unpacked
MAX_CELLS = 5_000_000  # of a sheet, up to its last row and column
REMEDY = 'save it as "CSV UTF-8"'


def read_workbook(path: PathLike) -> list[Sheet]:
    results = functools.cache(lambda: _load(path, data_only=True))
    return [_sheet(path, sheet, results) for sheet in _load(path, data_only=False).worksheets]


def _load(path: PathLike, data_only: bool) -> Any:
    import openpyxl

    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):  # noqa: PTH123  (of styles)
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) <= MAX_MEGABYTES * 10**6:
                return openpyxl.load_workbook(file, data_only=data_only)
        except Exception:  # zipfile, the XML parser and openpyxl each have their own ways to object
            raise PylidError(f"{path}: is no .xlsx workbook, or is damaged or locked; {REMEDY}") from None
    raise PylidError(f"{path}: unpacks to over {MAX_MEGABYTES} MB; {REMEDY}")


def _sheet(path: PathLike, sheet: Any, results: Callable[[], Any]) -> Sheet:
    place = f"{path}, sheet {sheet.title}"
    if sheet.max_row * sheet.max_column > MAX_CELLS:
        raise PylidError(f"{place}: spans over {MAX_CELLS:,} cells; delete unused rows, or {REMEDY}")

    def text(cell: Any) -> str:
        if cell.data_type == "f":
            cell = results()[sheet.title][cell.coordinate]
            if cell.value is None and cell.data_type == "n":  # written by a script, and never calculated
                return "#N/A"
        return "" if cell.value is None else str(cell.value)

    rows = [[text(cell) for cell in row] for row in sheet.iter_rows()]
    for merged in sheet.merged_cells.ranges:  # a label that spans rows belongs to each
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return Sheet(f"{place}, row", list(enumerate(rows, 1)), "", sheet.title, sheet.sheet_state != "visible")
