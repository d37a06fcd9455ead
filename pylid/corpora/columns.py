"""What the header of a list calls its columns, and a row's cells by those."""

import re
from collections.abc import Sequence

from pylid.corpora.bounds import find_bounds, segment, squeezed
from pylid.corpora.folders import is_audio

# The columns in the order of a written list: each one's own name, then the names that stand in for it.
HEADINGS = {
    "path": (
        *("path", "file", "filename", "filepath", "audiopath", "audiofile", "audio"),
        *("audiofilepath", "audiofilename", "wav", "wavpath", "wavfilename"),
    ),
    "language": ("language", "lang", "locale", "label", "sourcelang"),
    "speaker": ("speaker", "speakerid", "spk", "clientid", "spkid"),
    "split": ("split", "set", "subset", "partition"),
    "source": ("source",),
    "channel": ("channel",),
    "start": ("start",),  # bounds.py knows the other names of these two
    "end": ("end",),
    "condition": ("condition",),
    "text": ("text", "sentence", "transcript", "transcription"),
}
# A quick test, which spares most lines of a long list the exact one.
MAY_BE_HEADER = re.compile(r"(?:^|[\t;,])[^\w\t;,]*+(?:path|file|audio|wav)[^\t;,/.\d]*+(?:[\t;,]|$)", re.I)
SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL)!)")


def _positions(cells: Sequence[str]) -> dict[str, int]:
    header = [squeezed(cell) for cell in cells]
    present = {column: [name for name in names if name in header] for column, names in HEADINGS.items()}
    return {column: header.index(names[0]) for column, names in present.items() if names}


def names_audio(cells: Sequence[str]) -> bool:
    """Whether a row names a file with the ending of audio, even if it is parted by the wrong delimiter."""
    pieces = (piece.strip().strip('"') for cell in cells for piece in re.split("[\t;,]", cell))
    return any(is_audio(piece[piece.rfind(".") :]) for piece in pieces if re.search(r".\.\w{1,9}$", piece))


def header_columns(cells: Sequence[str]) -> dict[str, int]:
    """The position of each column that a header names; none if the row is no header."""
    columns = _positions(cells)
    return columns if "path" in columns and not names_audio(cells) else {}


class Header:
    """Its methods raise ValueError, and the caller adds the place."""

    def __init__(self, cells: Sequence[str], delimiter: str = "", is_nemo: bool = False) -> None:
        self.names = [squeezed(cell) for cell in cells]
        self.columns, self._delimiter = _positions(cells), delimiter
        self._bounds = find_bounds([cell.strip() for cell in cells], is_nemo)
        for column, position in self.columns.items():
            if self.names.count(self.names[position]) > 1:
                raise ValueError(f"has two {column} columns; keep one")
        self.used = {*self.columns.values(), *(bound.position for bound in self._bounds if bound.per_second)}

    def read(self, cells: list[str]) -> dict[str, str]:
        """The cells by column, with `start` and `end` in seconds."""
        if any(cells[len(self.names) :]):
            raise ValueError(
                f"has {len(cells)} cells and the header has {len(self.names)}; "
                f"put quotes around a cell that holds {self._delimiter!r}"
            )
        cells = cells + [""] * (len(self.names) - len(cells))
        row = {column: cells[position] for column, position in self.columns.items()}
        for column, cell in row.items():
            if cell.startswith("#") and SPREADSHEET_ERROR.fullmatch(cell):
                raise ValueError(f"the {column} is {cell}, a formula with no result; write the value itself")
        if self._bounds:  # where semicolons part the cells, the decimal mark is a comma
            row["start"], row["end"] = segment(self._bounds, cells, self._delimiter == ";")
        return row
