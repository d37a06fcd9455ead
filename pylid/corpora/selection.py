"""Which of a published corpus's clips go into a list, and into which split."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pylid.corpora.layouts import Entry
from pylid.errors import PylidError
from pylid.io.audio import read_native
from pylid.progress import log, progress

PRECEDENCE = ("", "train", "dev", "test")  # a speaker in several stays in the last
TENTHS = ("test", "dev", *["train"] * 8)
# Under a cap speakers take turns. Held-out ones keep theirs long enough for a 30 s trial.
TURN_SECONDS = {"train": 0.001, "dev": 45.0, "test": 45.0}


def _lot(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(errors="surrogateescape"), digest_size=8).digest())


def split_by_name(speaker: str) -> str:
    """Depends on the name alone, so lists made at different times or of other languages agree."""
    return TENTHS[_lot(speaker) % len(TENTHS)]


def settle_splits(entries: Sequence[Entry]) -> list[Entry]:
    """Puts each speaker in one split. Official test sets stay whole; training gives up the overlap."""
    homes: dict[str, str] = {}
    for clip in (entry.clip for entry in entries if entry.clip.speaker):
        homes[clip.speaker] = max(homes.get(clip.speaker, ""), clip.split, key=PRECEDENCE.index)
    settled = []
    for entry in entries:
        home = homes.get(entry.clip.speaker, entry.clip.split)
        if not entry.clip.split:
            settled.append(
                replace(entry, clip=replace(entry.clip, split=home or split_by_name(entry.clip.speaker)))
            )
        elif entry.clip.split == home:
            settled.append(entry)
    if overlap := len(entries) - len(settled):
        log(f"Left out {overlap} clips whose speakers are also in the dev or test set")
    return settled


def cap_hours(entries: Sequence[Entry], hours: Mapping[str, float | None]) -> list[Entry]:
    """About `hours[split]` of each language, shared evenly among its speakers, in the given order."""
    groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        groups[entry.clip.language, entry.clip.split].append(entry)
    kept: set[int] = set()
    for (language, split), group in groups.items():
        limit = hours[split]
        chosen = group if limit is None else _in_turns(group, 3600 * limit, TURN_SECONDS[split])
        kept.update(map(id, progress(chosen, f"{language} {split}")))
    return [entry for entry in entries if id(entry) in kept]


def _in_turns(entries: Sequence[Entry], seconds: float, turn: float) -> Iterator[Entry]:
    """The speaker who has had the fewest turns gives the next clip, until `seconds` are reached."""
    unused: dict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: _lot(_portable_name(entry))):
        unused[entry.clip.speaker].append(entry)
    queue = sorted((0.0, _lot(speaker), speaker, 0.0) for speaker in unused)
    while queue and seconds > 0:
        _, lot, speaker, taken = heapq.heappop(queue)
        entry = unused[speaker].pop()
        yield entry
        length = _seconds(entry)
        seconds -= length
        if unused[speaker]:
            heapq.heappush(queue, ((taken + length) // turn, lot, speaker, taken + length))


def _portable_name(entry: Entry) -> str:
    """The same wherever the corpus is kept."""
    return f"{entry.clip.source.location.rpartition('/')[2]} {entry.clip.source.start}"


def _seconds(entry: Entry) -> float:
    if entry.seconds is not None:
        return entry.seconds
    try:
        samples, rate = read_native(entry.clip.source)
    except (PylidError, OSError):
        return 0.0  # it stays in the list, and stage 0 reports it with all the others
    return len(samples) / rate
