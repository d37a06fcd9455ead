"""Lists of clips: CSV or TSV with a header."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.errors import PylidError
from pylid.io.files import PathLike, atomic_write

COLUMNS = ("path", "language", "speaker", "split", "source", "channel", "start", "end", "condition", "text")


def write_list(path: PathLike, clips: Iterable[Clip]) -> None:
    """Write a TSV of the columns in use. Audio under the list's folder is named relative to it.

    A relative location is taken to be relative to the current directory, as everywhere in a Source.
    """
    folder = Path(path).absolute().parent
    rows = [_cells(clip, folder) for clip in clips]
    used = [index for index in range(len(COLUMNS)) if index < 2 or any(row[index] for row in rows)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([row[index] for index in used] for row in [COLUMNS, *rows])
    with atomic_write(path) as file:
        file.write(text.getvalue().encode(errors="surrogateescape"))


def _cells(clip: Clip, folder: Path) -> tuple[str, ...]:
    source = clip.source
    if source.is_command:
        raise PylidError(f"{source.name}: a list cannot hold a command; use a Kaldi data directory")
    return (
        str(Path(source.location).absolute()).removeprefix(f"{folder}/"),
        *(clip.language, clip.speaker, clip.split, clip.origin),
        "" if source.channel is None else str(source.channel),
        str(source.start) if source.is_segment else "",
        "" if source.end is None else str(source.end),
        clip.condition,
        " ".join(clip.text.split()),
    )
