"""What stage 0 finds out about each clip's audio, and the files in which its jobs pass that on."""

import errno
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pylid.corpora.clips import Clip
from pylid.corpora.listing import damaged, read_body, read_listing
from pylid.errors import PylidError, describe
from pylid.files import PathLike, write_lines
from pylid.io.audio import AudioReader, Source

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


def examine(sources: Iterable[Source]) -> Iterator[Finding]:
    """Decode each source to its end."""
    with AudioReader() as reader:
        for source in sources:
            try:
                yield measure(reader, source)
            except (PylidError, OSError) as error:
                if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise  # no fault of the audio
                yield Finding(problem=describe(error))


def measure(reader: AudioReader, source: Source) -> Finding:
    """The checksum is of the samples, so it survives another container or other tags."""
    rate = reader.open(source).rate
    digest = hashlib.sha1(str(rate).encode())
    count = 0
    is_silent = True
    for block in reader.blocks(source, rate, whole_clip=True):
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
            for digest, *fields in map(json.loads, read_body(path, FINDINGS_HEADER)):
                findings[digest] = Finding(*fields)
        except (ValueError, TypeError):
            raise damaged(path) from None
    clips = read_listing(listing)
    if missing := [clip for digest, clip in clips if digest not in findings]:
        raise PylidError(
            f"{listing}: {len(missing)} clips have no findings, such as {missing[0].source.name}; "
            "give those of every job of `pylid check-audio` on this listing"
        )
    return [(clip, findings[digest]) for digest, clip in clips]
