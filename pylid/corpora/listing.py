"""What the programs of stage 0 pass on: the listing of a corpus, and the findings about its audio."""

import errno
import hashlib
import json
import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pylid.corpora.clips import Clip
from pylid.corpora.kaldi import mentioned_paths
from pylid.errors import PylidError, describe
from pylid.io.audio import AudioReader, Source
from pylid.io.datadir import job_share
from pylid.io.files import PathLike, write_lines

LISTING_HEADER = "pylid listing 1"
FINDINGS_HEADER = "pylid findings 1"
SILENT = "silent-"  # begins the checksum of digital silence, which unrelated files may share


@dataclass(frozen=True, slots=True)
class Finding:
    seconds: float = 0.0
    checksum: str = ""
    problem: str = ""  # why the audio cannot be read

    @property
    def is_silent(self) -> bool:
        return self.checksum.startswith(SILENT)


def write_listing(path: PathLike, clips: Iterable[Clip]) -> None:
    """A line a clip, in an order of its own: its part of its file's bytes, a tab, and JSON."""
    ordered = sorted(clips, key=_order)
    uses = Counter(clip.source.location for clip in ordered)
    stamps: dict[str, list[tuple[int, int]]] = {}
    lines = [LISTING_HEADER]
    for clip in ordered:
        source, *labels = vars(clip).values()
        if source.location not in stamps:
            stamps[source.location] = _stamps(source)
        size = max((size for size, _ in stamps[source.location]), default=0) // uses[source.location]
        entry = [list(vars(source).values()), labels, stamps[source.location]]
        lines.append(f"{size}\t{json.dumps(entry)}")
    write_lines(path, lines)


def _order(clip: Clip) -> tuple[Any, ...]:
    """Keeps a recording's segments together and in time, so that one decoding serves them."""
    source, *labels = vars(clip).values()
    channel = -1 if source.channel is None else source.channel
    return source.location, source.start, source.end or 0, channel, labels


def _stamps(source: Source) -> list[tuple[int, int]]:
    """The size and the time of change of each file that the audio comes from."""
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
            stamps.append((status.st_size, status.st_mtime_ns))
    return stamps


def read_listing(path: PathLike, job: tuple[int, int] = (1, 1)) -> list[tuple[str, Clip]]:
    """A job's clips, each with the digest of its line, by which a finding names it."""
    rows = [line.partition("\t") for line in _read_body(path, LISTING_HEADER)]
    try:
        share = job_share([entry for _, _, entry in rows], [int(size) + 1 for size, _, _ in rows], job)
        return [(hashlib.sha1(entry.encode()).hexdigest()[:20], _parse_clip(entry)) for entry in share]
    except (ValueError, TypeError):
        raise _damaged(path) from None


def _parse_clip(entry: str) -> Clip:
    source, labels, _ = json.loads(entry)
    return Clip(Source(*source), *labels)


def _read_body(path: PathLike, header: str) -> list[str]:
    with Path(path).open(encoding="ascii", errors="replace") as file:
        if file.readline(100) != f"{header}\n":
            raise PylidError(f"{path}: does not begin with `{header}`; check the order of the arguments")
        return list(file)


def _damaged(path: PathLike) -> PylidError:
    return PylidError(f"{path}: is damaged; run stage 0 again with --force true")


def examine(sources: Iterable[Source]) -> Iterator[Finding]:
    """Decode each source to its end."""
    with AudioReader() as reader:
        for source in sources:
            try:
                yield _measure(reader, source)
            except (PylidError, OSError) as error:
                if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise  # no fault of the audio
                yield Finding(problem=describe(error))


def _measure(reader: AudioReader, source: Source) -> Finding:
    """The checksum is of the samples, so it survives another container or other tags."""
    rate = reader.open(source).rate
    digest = hashlib.sha1(str(rate).encode())
    count = 0
    is_silent = True
    for block in reader.stream(source, rate, whole_clip=True):
        digest.update(block.data)
        count += len(block)
        is_silent = is_silent and block.min() == block.max()
    checksum = digest.hexdigest()[:20]
    return Finding(count / rate, SILENT + checksum if is_silent else checksum)


def write_findings(path: PathLike, findings: Iterable[tuple[str, Finding]]) -> None:
    lines = (json.dumps([digest, found.seconds, found.checksum, found.problem]) for digest, found in findings)
    write_lines(path, [FINDINGS_HEADER, *lines])


def read_findings(listing: PathLike, paths: Sequence[PathLike]) -> list[tuple[Clip, Finding]]:
    """Each clip of a listing with its finding."""
    findings = {}
    for path in paths:
        try:
            for digest, *fields in map(json.loads, _read_body(path, FINDINGS_HEADER)):
                findings[digest] = Finding(*fields)
        except (ValueError, TypeError):
            raise _damaged(path) from None
    clips = read_listing(listing)
    if missing := [clip for digest, clip in clips if digest not in findings]:
        raise PylidError(
            f"{listing}: {len(missing)} clips have no findings, such as {missing[0].source.name}; "
            "give those of every job of `pylid check-audio` on this listing"
        )
    return [(clip, findings[digest]) for digest, clip in clips]
