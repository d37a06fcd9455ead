"""The listing of a corpus, which stage 0's jobs share out and by which it notices a change."""

import hashlib
import json
import os
import stat
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pylid.corpora.clips import Clip
from pylid.corpora.kaldi import mentioned_paths
from pylid.data.datadir import job_share
from pylid.errors import PylidError
from pylid.files import PathLike, write_lines
from pylid.io.audio import Source

LISTING_HEADER = "pylid listing 1"


def write_listing(path: PathLike, clips: Iterable[Clip]) -> None:
    """A line a clip, in an order of its own: its part of its file's bytes, a tab, and JSON."""
    ordered = sorted(clips, key=_order)
    uses = Counter(clip.source.location for clip in ordered)
    stamps: dict[str, list[tuple[int, int, int]]] = {}
    lines = [LISTING_HEADER]
    for clip in ordered:
        source, *labels = vars(clip).values()
        if source.location not in stamps:
            stamps[source.location] = stamps_of(source)
        size = max((size for size, *_ in stamps[source.location]), default=0) // uses[source.location]
        entry = [list(vars(source).values()), labels, stamps[source.location]]
        lines.append(f"{size}\t{json.dumps(entry)}")
    write_lines(path, lines)


def _order(clip: Clip) -> tuple[Any, ...]:
    """Keeps a recording's segments together and in time, so that one decoding serves them."""
    source, *labels = vars(clip).values()
    channel = -1 if source.channel is None else source.channel
    return source.location, source.start, source.end or 0, channel, labels


def stamps_of(source: Source) -> list[tuple[int, int, int]]:
    """The size and times of each file that the audio comes from. `cp -p` and tar set mtime, but not ctime."""
    paths = mentioned_paths(source)
    if source.is_command and source.location.startswith("cd "):
        folder = source.location[3:].partition(" && ")[0].strip("'")
        paths = [str(Path(folder, path)) for path in paths if path != folder]
    stamps = []
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116  (a Path would double the time of listing)
        except OSError:
            continue  # check-audio reports it, with all the others
        if stat.S_ISREG(status.st_mode):
            stamps.append((status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamps


def read_listing(path: PathLike, job: tuple[int, int] = (1, 1)) -> list[tuple[str, Clip]]:
    """A job's clips, each with the digest of its line, by which a finding names it."""
    rows = [line.partition("\t") for line in read_body(path, LISTING_HEADER)]
    try:
        share = job_share([entry for _, _, entry in rows], [int(size) + 1 for size, _, _ in rows], job)
        return [(hashlib.sha1(entry.encode()).hexdigest()[:20], _parse_clip(entry)) for entry in share]
    except (ValueError, TypeError):
        raise damaged(path) from None


def _parse_clip(entry: str) -> Clip:
    source, labels, _ = json.loads(entry)
    return Clip(Source(*source), *labels)


def read_body(path: PathLike, header: str) -> list[str]:
    with Path(path).open(encoding="ascii", errors="replace") as file:
        if file.readline(100) != f"{header}\n":
            raise PylidError(f"{path}: does not begin with `{header}`; check the order of the arguments")
        return list(file)


def damaged(path: PathLike) -> PylidError:
    return PylidError(f"{path}: is damaged; run stage 0 again with --force true")
