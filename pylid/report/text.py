"""Tables as text: for the screen, for a spreadsheet, and in Markdown."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from pylid.files import PathLike, atomic_write
from pylid.io.answers import as_cell
from pylid.report.results import WHOLE_CLIPS


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A table for the screen, with numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    is_number = [cell[:1].isdigit() or cell in ("nan", WHOLE_CLIPS) for cell in rows[-1]]
    pad = [str.rjust if number else str.ljust for number in is_number]
    return "\n".join(
        "  ".join(pad[at](cell, widths[at]) for at, cell in enumerate(row)).rstrip() for row in rows
    )


def write_tsv(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    text = io.StringIO()
    table = csv.writer(text, delimiter="\t", lineterminator="\n")
    table.writerows([as_cell(str(cell)) for cell in row] for row in [header, *rows])
    with atomic_write(path) as file:
        file.write(text.getvalue().encode(errors="surrogateescape"))


def markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"### {title}"
    yield ""
    for row in [header, ["---"] * len(header), *rows]:
        yield f"| {' | '.join(row)} |"
    yield ""
