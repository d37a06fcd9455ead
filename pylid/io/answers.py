"""Answers as text: a table with a header, or a JSON object a line."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_cell(name: str) -> str:
    """A file's name or a key that a spreadsheet will not run. A file's still opens it."""
    if name == "-" or not name.startswith(FORMULA_STARTS):
        return name
    return f"./{name}" if Path(name).exists() else f"'{name}"


@dataclass(frozen=True)
class Rows:
    form: str
    columns: list[str]

    @property
    def header(self) -> str:
        return "" if self.form == "json" else _line(self.columns)

    def row(self, fields: Mapping[str, Any], table_only: Mapping[str, Any] | None = None) -> str:
        """JSON gets all the fields, and the table its columns."""
        if self.form == "json":
            return json.dumps(fields) + "\n"
        cells = {**fields, **(table_only or {})}
        return _line(_formatted(column, cells.get(column, "")) for column in self.columns)

    def failure(self, name: str, error: Exception) -> str:
        """A table has no place for it."""
        return self.row({"file": name, "error": str(error)}) if self.form == "json" else ""


def say(text: str) -> None:
    """On standard output, at once. Names keep their bytes."""
    sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
    sys.stdout.flush()


def _line(cells: Iterable[Any]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerow(cells)
    return text.getvalue()


def _formatted(column: str, value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.4f}" if column.startswith(("probability", "share")) else f"{value:.2f}"
    return as_cell(value) if isinstance(value, str) else value
