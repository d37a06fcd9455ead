"""Another tool's scores: a table with a header of languages, or a Kaldi archive of vectors."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from pylid.errors import PylidError
from pylid.io.audio import Source
from pylid.io.tables import read_entries

Scores = dict[str, np.ndarray]
DELIMITERS = "\t;, "


def read_outside(path: Path, languages: Sequence[str]) -> Scores:
    """By the name that the file gives each clip: a score for each of those languages."""
    with path.open("rb") as file:
        is_archive = re.match(rb"\S+ (\0B| *\[)", file.read(4096))
    scores: Scores = {}
    for place, name, values in _archive_rows(path, languages) if is_archive else _table_rows(path, languages):
        if name in scores:
            raise PylidError(f"{place}: {name[:80]} comes twice; give each clip one row")
        scores[name] = values
    return scores


def _archive_rows(path: Path, languages: Sequence[str]) -> Iterator[tuple[str, str, np.ndarray]]:
    for key, entry in read_entries(f"ark:{path}"):
        if entry.size != len(languages):
            raise PylidError(
                f"{path}: {key[:80]} has {entry.size} scores; give one for each of {' '.join(languages)}"
            )
        yield str(path), key, entry.ravel().astype(float)


def _table_rows(path: Path, languages: Sequence[str]) -> Iterator[tuple[str, str, np.ndarray]]:
    lines = path.read_text(encoding="utf-8-sig", errors="surrogateescape").splitlines()
    first, delimiter, columns = _find_header(path, lines, [name.casefold() for name in languages])
    key = min({*range(len(columns) + 1)} - {*columns})  # the first other column
    for number, line in enumerate(lines[first + 1 :], first + 2):
        if not any(cells := _cells(line, delimiter)):
            continue
        try:  # where semicolons part the cells, the decimal mark is a comma
            values = [float(cells[at].replace(",", ".") if delimiter == ";" else cells[at]) for at in columns]
            name = cells[key]
        except (ValueError, IndexError):
            values = [math.nan]
        if not np.isfinite(values).all():
            raise PylidError(
                f"{path}, line {number}: lacks a finite score; give a name and a number a language"
            )
        yield f"{path}, line {number}", name, np.array(values)


def _find_header(path: Path, lines: list[str], wanted: list[str]) -> tuple[int, str, list[int]]:
    for number, line in enumerate(lines[:100]):
        for delimiter in DELIMITERS:
            cells = [cell.casefold() for cell in _cells(line[:100_000], delimiter)]
            if len(cells) > len(wanted) and all(cells.count(name) == 1 for name in wanted):
                return number, delimiter, [*map(cells.index, wanted)]
    raise PylidError(
        f"{path}: has no header; give it a column of clips, and one for each of {' '.join(wanted)}"
    )


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return [
            cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        ]
    except csv.Error:
        return [line]


def by_key(path: Path, scores: Scores, sources: Mapping[str, Source]) -> Scores:
    """A clip is named by its key, or by its file: the stem, the name or any end of the path that no other has."""
    known = {key: _names_of(source) for key, source in sources.items()}
    uses = Counter(name for names in known.values() for name in {*names})
    given = scores | {str(PurePosixPath(name.replace("\\", "/"))): values for name, values in scores.items()}
    found = {}
    for key, names in known.items():
        name = next((name for name in [key, *(it for it in names if uses[it] == 1)] if name in given), None)
        if name is not None:
            found[key] = given[name]
    if missing := [key for key in sources if key not in found]:
        raise PylidError(
            f"{path}: has no scores for {missing[0]}, which is {sources[missing[0]].name} ({len(missing)} clips in "
            "all); score every clip of dev and the test sets, as data/<set>/wav.scp lists them"
        )
    return found


def _names_of(source: Source) -> list[str]:
    """The longest first."""
    if source.is_command:
        return []
    parts = PurePosixPath(source.location).parts
    return [
        *(str(PurePosixPath(*parts[start:])) for start in range(len(parts))),
        PurePosixPath(source.location).stem,
    ]
