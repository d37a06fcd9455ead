"""Kaldi data directories, and each job's share of one."""

import argparse
import math
import os
import re
import shlex
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TypeVar

from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.io.audio import Source
from pylid.io.filenames import split_offset
from pylid.io.keyed import read_into, read_table, write_table
from pylid.options import Parser

Item = TypeVar("Item")
NewTable = Callable[[], MutableMapping[str, str]]  # makes what holds a file: a dict, or a DiskTable
REQUIRED_FILES = ("wav.scp", "utt2spk", "spk2utt", "utt2lang", "utt2dur")
OPTIONAL_FILES = ("utt2checksum", "segments", "text", "utt2channel", "utt2source", "utt2condition")
DATA_DIR_FILES = OPTIONAL_FILES + REQUIRED_FILES  # in writing order: utt2checksum marks a directory as ours
MAX_SECONDS = 1e7  # of a segment's times
# Kaldi would take these endings of a file's name for a pipe or an offset, or would strip them.
MISREAD_ENDING = re.compile(r"(\||\s|:\d+)\Z")


@dataclass(frozen=True)
class Utterance:
    key: str
    source: Source
    language: str
    speaker: str
    seconds: float
    text: str = ""
    origin: str = ""  # the collection that it came from: a list's `source` column
    condition: str = ""  # a corpus's own nominal test duration, such as "30"


def read_wav_scp(path: PathLike) -> dict[str, Source]:
    return dict(each_recording(path))


def each_recording(path: PathLike, new_table: NewTable = dict) -> Iterator[tuple[str, Source]]:
    """With its key. As in Kaldi, relative paths are relative to the current directory."""
    entries, channel = _read_entries(path, new_table)
    return ((key, _parse_entry(entry, channel)) for key, entry in entries.items())


def _read_entries(path: PathLike, new_table: NewTable) -> tuple[Mapping[str, str], int | None]:
    """A wav.scp, and the channel that it means: the first, as in Kaldi, but a mix in a directory that stage 0 wrote."""
    table = read_into(path, new_table())
    for key, entry in table.items():
        if entry in ("", "|"):
            raise PylidError(f"{path}: {key[:80]} has no audio; follow it with a path, or a command and |")
    return table, None if Path(path).with_name("utt2checksum").exists() else 0


def _parse_entry(entry: str, channel: int | None) -> Source:
    if not entry.endswith("|"):
        return Source(entry, channel=channel, is_archived=split_offset(entry)[0] != entry)
    if entry.startswith("cat '/"):  # perhaps a file that _format_entry had to quote
        file = Source(entry[5:-3].replace("'\"'\"'", "'"), channel=channel)
        if _format_entry(file) == entry:
            return file
    return Source(entry[:-1].rstrip(), is_command=True, channel=channel)


def _format_entry(source: Source) -> str:
    if "\n" in source.location or "\r" in source.location:
        raise PylidError(f"{source.location!r}: wav.scp cannot hold a line break; rename the file")
    if source.is_command:
        return f"{source.location} |"
    path = source.location if source.location.startswith("/") else str(Path(source.location).absolute())
    return (
        f"cat {shlex.quote(path + ' ')[:-2]}' |"
        if MISREAD_ENDING.search(path) and not source.is_archived
        else path
    )


def cut(recording: Source, start: str, end: str, channel: str) -> Source:
    """The part of a recording that these fields name; an empty field, or an end of -1, sets no limit."""
    try:
        first, last = float(start or 0), float(end or -1)
    except ValueError:
        first = last = math.nan
    if not (0 <= first < MAX_SECONDS and (last == -1 or first < last < MAX_SECONDS)):
        raise ValueError(
            f"{start[:20]!r} to {end[:20]!r} is no segment; give seconds, the start before the end"
        )
    if not re.fullmatch("[0-9]{0,2}", channel):
        raise ValueError(f"{channel[:20]!r} is no channel; give its number, counting from 0")
    side = int(channel) if channel else recording.channel
    return replace(recording, start=first, end=None if last == -1 else last, channel=side)


def read_sources(path: PathLike) -> dict[str, Source]:
    return dict(each_source(path))


def each_source(path: PathLike, new_table: NewTable = dict) -> Iterator[tuple[str, Source]]:
    """The key and the audio of each utterance of a data directory."""
    directory = Path(path)
    segments, sides = directory / "segments", directory / "utt2channel"
    if not segments.exists() and not sides.exists():
        yield from each_recording(directory / "wav.scp", new_table)
        return
    entries, usual = _read_entries(directory / "wav.scp", new_table)
    channels = read_into(sides, new_table()) if sides.exists() else {}
    whole = ((key, f"{key} 0 -1") for key in entries)
    for key, row in read_into(segments, new_table()).items() if segments.exists() else whole:
        fields = row.split()
        if len(fields) not in (3, 4) or fields[0] not in entries:
            raise PylidError(f"{segments}: follow {key[:80]} with a key of wav.scp, a start and an end")
        recording, start, end, channel, *_ = *fields, channels.get(key, "")
        try:
            yield key, cut(_parse_entry(entries[recording], usual), start, end, channel)
        except ValueError as error:
            raise PylidError(f"{directory}, utterance {key[:80]}: {error}") from None


def read_data_dir(path: PathLike) -> list[Utterance]:
    """Utterances by key. Without utt2spk each is its own speaker; without utt2dur its `seconds` is 0."""
    directory = Path(path)
    sources = read_sources(directory)
    languages = _read_complete(directory / "utt2lang", sources)
    speakers, durations = (
        _read_complete(file, sources) if file.exists() else {}
        for file in (directory / "utt2spk", directory / "utt2dur")
    )
    texts, origins, conditions = (
        _read_optional(directory / name) for name in ("text", "utt2source", "utt2condition")
    )
    return [
        Utterance(
            key,
            sources[key],
            languages[key],
            speakers.get(key, key),
            _parse_seconds(directory, key, durations.get(key, "0")),
            texts.get(key, ""),
            origins.get(key, ""),
            conditions.get(key, ""),
        )
        for key in sorted(sources)
    ]


def _read_optional(path: Path) -> dict[str, str]:
    return read_table(path) if path.exists() else {}


def _read_complete(path: Path, sources: Mapping[str, Source]) -> dict[str, str]:
    table = read_table(path)
    if missing := [key for key in sources if not table.get(key)]:
        raise PylidError(
            f"{path}: lacks {missing[0][:80]} ({len(missing)} in all); give each utterance a value"
        )
    if extra := [key for key in table if key not in sources]:
        raise PylidError(
            f"{path}: {extra[0][:80]} has no audio ({len(extra)} in all); add it to wav.scp, or remove it"
        )
    return table


def _parse_seconds(directory: Path, key: str, text: str) -> float:
    try:
        if 0 <= (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise PylidError(f"{directory / 'utt2dur'}: {key[:80]} lasts {text[:20]!r}; give its length in seconds")


def write_data_dir(
    path: PathLike, utterances: Iterable[Utterance], checksums: Mapping[str, str] | None = None
) -> None:
    """Write DATA_DIR_FILES as needed, and remove the rest of them. Other files stay."""
    ordered = sorted(utterances, key=lambda utterance: utterance.key)
    _check_order(path, ordered)
    by_speaker = defaultdict(list)
    for utterance in ordered:
        by_speaker[utterance.speaker].append(utterance.key)
    tables = {
        **_audio_tables(ordered),
        "utt2spk": {u.key: u.speaker for u in ordered},
        "spk2utt": {speaker: " ".join(keys) for speaker, keys in by_speaker.items()},
        "utt2lang": {u.key: u.language for u in ordered},
        "utt2dur": {u.key: str(round(u.seconds, 6)) for u in ordered},
        "utt2channel": {u.key: str(u.source.channel) for u in ordered if u.source.channel is not None},
        "utt2source": {u.key: " ".join(u.origin.split()) for u in ordered if u.origin},
        "utt2condition": {u.key: " ".join(u.condition.split()) for u in ordered if u.condition},
        "utt2checksum": {u.key: checksums[u.key] for u in ordered} if checksums else {},
    }
    if any(u.text for u in ordered):  # Kaldi wants every utterance in it
        tables["text"] = {u.key: " ".join(u.text.split()) for u in ordered}
    Path(path).mkdir(parents=True, exist_ok=True)
    for name in DATA_DIR_FILES:
        if name in REQUIRED_FILES or tables.get(name):
            write_table(Path(path, name), tables[name])
        else:
            Path(path, name).unlink(missing_ok=True)


def _check_order(path: PathLike, ordered: list[Utterance]) -> None:
    for before, after in pairwise(ordered):
        if before.key == after.key:
            raise PylidError(f"{os.fspath(path)}: {after.key} comes twice; make the keys unique")
        if before.speaker > after.speaker:
            raise PylidError(
                f"{os.fspath(path)}: {before.key} and {after.key} sort in another order than their speakers; "
                "begin each key with its speaker and a hyphen"
            )


def _audio_tables(ordered: list[Utterance]) -> dict[str, dict[str, str]]:
    entries = {u.key: _format_entry(u.source) for u in ordered}
    if not any(u.source.is_segment for u in ordered):
        return {"wav.scp": entries}
    recordings: dict[str, str] = {}
    segments = {}
    for u in ordered:
        recording = recordings.setdefault(entries[u.key], u.key)  # named after its first utterance
        end = u.source.end or (round(u.source.start + u.seconds, 7) if u.seconds else -1)
        segments[u.key] = f"{recording} {u.source.start} {end}"
    return {"wav.scp": {key: entry for entry, key in recordings.items()}, "segments": segments}


def job_share(items: Sequence[Item], sizes: Iterable[float], job: tuple[int, int]) -> list[Item]:
    """The I-th (from 1) of N contiguous shares of about equal size. An item goes where its middle lies."""
    index, count = job
    weights = list(sizes)
    if not any(weights):
        weights = [1] * len(items)
    ends = list(accumulate(weights))
    middles = [(begin + end) / 2 for begin, end in pairwise([0, *ends])]

    def boundary(shares: int) -> int:
        return len(items) if shares == count or not items else bisect_left(middles, ends[-1] * shares / count)

    return list(items[boundary(index - 1) : boundary(index)])


def _parse_job(text: str) -> tuple[int, int]:
    found = re.fullmatch("([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError(f"expected I/N with I from 1 to N, such as 2/8, not {text!r}")
    return int(found[1]), int(found[2])


def add_job_option(parser: Parser) -> None:
    parser.option("--job", "1/1", "do only the I-th of N shares of the work", type=_parse_job, metavar="I/N")
