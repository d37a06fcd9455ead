"""Answers on standard output: a table with a header, or a JSON object a line."""

import csv
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_cell(name: str) -> str:
    """A file's name or a key that a spreadsheet will not run. A file's still opens it."""
    if name == "-" or not name.startswith(FORMULA_STARTS):
        return name
    return f"./{name}" if Path(name).exists() else f"'{name}"


class AnswerWriter:
    def __init__(self, form: str, columns: list[str]) -> None:
        self._is_json = form == "json"
        self._columns = columns
        self._table = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
        sys.stdout.reconfigure(errors="surrogateescape")  # type: ignore[union-attr]  # names keep their bytes
        if not self._is_json:
            self._table.writerow(columns)

    def write(self, fields: Mapping[str, Any], table_only: Mapping[str, Any] | None = None) -> None:
        """JSON gets all the fields, and the table its columns."""
        if self._is_json:
            print(json.dumps(fields))
        else:
            cells = {**fields, **(table_only or {})}
            self._table.writerow(_formatted(column, cells.get(column, "")) for column in self._columns)
        sys.stdout.flush()


def _formatted(column: str, value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.4f}" if column.startswith("probability") else f"{value:.2f}"
    return as_cell(value) if isinstance(value, str) else value
