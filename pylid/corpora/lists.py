"""Lists of clips, read into clips and written from them."""

import csv
import io
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.columns import HEADINGS
from pylid.corpora.labels import SPLIT_NAMES, check_label
from pylid.corpora.rows import Record, each_record, read_records
from pylid.data.datadir import cut
from pylid.errors import PylidError
from pylid.files import PathLike, atomic_write
from pylid.io.audio import Source
from pylid.io.spool import Spool, spread

REQUIRED_COLUMNS = ("path", "language")
PROBED_PATHS = 100


def read_list(path: PathLike) -> list[Clip]:
    return clips_of(path, read_records(path))


def clips_of(path: PathLike, records: list[Record]) -> list[Clip]:
    if not any("language" in row for _, row in records):
        raise PylidError(
            f"{path}: is no list of clips; give a header with the columns path and language, parted by tabs, "
            "commas or semicolons, and then a row a clip"
        )
    has_splits = any(row.get("split") for _, row in records)
    clips = []
    for (place, row), source in zip(records, _sources(path, records), strict=True):
        try:
            check_label(row.get("language", ""))
            split = _split(row.get("split", "")) if has_splits else ""
        except ValueError as error:
            raise PylidError(f"{place}: {error}") from None
        clip = Clip(
            source,
            row["language"],
            speaker=row.get("speaker", ""),
            split=split,
            text=" ".join(row.get("text", "").split()),
            origin=row.get("source", ""),
            condition=row.get("condition", ""),
        )
        clips.append(clip)
    return clips


def read_paths(path: PathLike) -> Iterator[tuple[str, Source]]:
    """The audio of a list that needs no labels and no header, each with its name as the list writes it."""
    records = Spool(each_record(path))
    return ((row["path"], source) for (_, row), source in zip(records, _sources(path, records), strict=True))


def read_unlabelled_list(path: PathLike) -> list[Clip]:
    """Of a list that needs no header. Only its speakers and its splits are heeded, besides the audio."""
    records = read_records(path)
    return [
        Clip(source, "", row.get("speaker", ""), SPLIT_NAMES.get(row.get("split", "").lower(), ""))
        for (_, row), source in zip(records, _sources(path, records), strict=True)
    ]


def _split(cell: str) -> str:
    if cell.lower() not in SPLIT_NAMES:
        raise ValueError(f"the split is {cell[:30]!r}; write train, dev or test in every row, or in none")
    return SPLIT_NAMES[cell.lower()]


def _sources(path: PathLike, records: list[Record] | Spool[Record]) -> Iterator[Source]:
    folder = _base_folder(path, [row["path"] for _, row in spread(records, PROBED_PATHS)])
    for place, row in records:
        try:
            if not row["path"] or "\n" in row["path"]:
                raise ValueError("the path is missing, or runs over several lines; name one audio file")
            file = Source(_locate(folder, row["path"]))
            yield cut(file, row.get("start", ""), row.get("end", ""), row.get("channel", ""))
        except ValueError as error:
            raise PylidError(f"{place}: {error}") from None


def _base_folder(path: PathLike, cells: list[str]) -> str:
    """The list's folder, unless its audio is found only from the current directory, as `find` lists it."""
    beside = str(Path(path).absolute().parent.resolve())
    relative = [cell for cell in cells if cell and not cell.startswith(("/", "~/"))]
    for folder in (beside, str(Path.cwd())):
        if any(os.access(_locate(folder, cell), os.F_OK) for cell in relative):
            return folder
    return beside


def _locate(folder: str, cell: str) -> str:
    if cell.startswith("~/"):
        cell = str(Path.home()) + cell[1:]
    location = cell if cell.startswith("/") else f"{folder.rstrip('/')}/{cell}"
    if "\\" in cell and not os.access(location, os.F_OK):  # written on Windows
        location = location.replace("\\", "/")
    return os.path.normpath(location)


def write_list(path: PathLike, clips: Iterable[Clip]) -> None:
    """Write a TSV of the columns in use. Audio under the list's folder is named relative to it.

    A relative location is taken to be relative to the current directory, as everywhere in a Source.
    """
    folder = Path(path).absolute().parent
    rows = [_cells(clip, folder) for clip in clips]
    used = [column for column in HEADINGS if column in REQUIRED_COLUMNS or any(row[column] for row in rows)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(used)
    writer.writerows([row[column] for column in used] for row in rows)
    with atomic_write(path) as file:
        file.write(text.getvalue().encode(errors="surrogateescape"))


def _cells(clip: Clip, folder: Path) -> dict[str, str]:
    source = clip.source
    if source.is_command:
        raise PylidError(f"{source.name}: a list cannot hold a command; use a Kaldi data directory")
    return {
        "path": str(Path(source.location).absolute()).removeprefix(f"{folder}/"),
        "language": clip.language,
        "speaker": clip.speaker,
        "split": clip.split,
        "source": clip.origin,
        "channel": "" if source.channel is None else str(source.channel),
        "start": str(source.start) if source.is_segment else "",
        "end": "" if source.end is None else str(source.end),
        "condition": clip.condition,
        "text": " ".join(clip.text.split()),
    }
