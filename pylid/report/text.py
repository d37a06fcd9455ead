"""Tables as text: for the screen, and in Markdown."""

from collections.abc import Iterable, Iterator, Sequence

from pylid.report.results import WHOLE_CLIPS


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """A table for the screen, with numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    is_number = [cell[:1].isdigit() or cell in ("nan", WHOLE_CLIPS) for cell in rows[-1]]
    pad = [str.rjust if number else str.ljust for number in is_number]
    return "\n".join(
        "  ".join(pad[at](cell, widths[at]) for at, cell in enumerate(row)).rstrip() for row in rows
    )


def markdown(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"### {title}"
    yield ""
    for row in [header, ["---"] * len(header), *rows]:
        yield f"| {' | '.join(row)} |"
    yield ""
