"""Kaldi's text files of a key and a value a line."""

from collections.abc import Iterable, Mapping, MutableMapping
from pathlib import Path
from typing import TypeVar

from pylid.errors import PylidError
from pylid.files import PathLike, write_lines

Table = TypeVar("Table", bound=MutableMapping[str, str])


def read_table(path: PathLike) -> dict[str, str]:
    """A Kaldi file of a key and a value a line, in the file's order."""
    return read_into(path, {})


def read_into(path: PathLike, table: Table) -> Table:
    with Path(path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
        return _parse_into(file, path, table)


def parse_table(lines: Iterable[str], path: PathLike) -> dict[str, str]:
    return _parse_into(lines, path, {})


def _parse_into(lines: Iterable[str], path: PathLike, table: Table) -> Table:
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise PylidError(f"{path}, line {number}: is not text; give a key and a value a line, in UTF-8")
        if fields := line.split(None, 1):
            if fields[0] in table:
                raise PylidError(f"{path}, line {number}: {fields[0][:80]} comes twice; make the keys unique")
            table[fields[0]] = fields[1].rstrip() if len(fields) > 1 else ""
    return table


def write_table(path: PathLike, table: Mapping[str, str]) -> None:
    write_lines(path, (f"{key} {table[key]}".rstrip(" ") for key in sorted(table)))
