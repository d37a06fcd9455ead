"""Which of a published corpus's clips go into a list, and into which split."""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pylid.corpora.checks import FEW_CLIPS
from pylid.corpora.clips import Clip
from pylid.corpora.layouts import Item
from pylid.corpora.splits import Group, draw
from pylid.errors import PylidError
from pylid.io.audio import read_native
from pylid.progress import log, progress

PRECEDENCE = ("", "train", "dev", "test")  # a speaker in several stays in the last
TENTHS = ("test", "dev", *["train"] * 8)
FAIR_PART, ENOUGH_CLIPS = 0.75, 100  # a split is poor with less than both: that part of its share, and these
# Under a cap speakers take turns. Held-out ones keep theirs long enough for a 30 s trial.
TURN_SECONDS = {"train": 0.001, "dev": 45.0, "test": 45.0}


def _lot(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(errors="surrogateescape"), digest_size=8).digest())


def split_by_name(speaker: str) -> str:
    """Depends on the name alone, so lists made at different times or of other languages agree."""
    return TENTHS[_lot(speaker) % len(TENTHS)]


def settle_splits(items: Sequence[Item]) -> list[Item]:
    """Puts each speaker in one split. Official test sets stay whole; training gives up the overlap."""
    homes: dict[str, str] = {}
    for clip in (item.clip for item in items if item.clip.speaker):
        homes[clip.speaker] = max(homes.get(clip.speaker, ""), clip.split, key=PRECEDENCE.index)
    drawn = _draw_speakers([item.clip for item in items if not item.clip.split], homes)
    settled = []
    for item in items:
        home = homes.get(item.clip.speaker, item.clip.split)
        if not item.clip.split:
            split = home or drawn[item.clip.speaker]
            settled.append(replace(item, clip=replace(item.clip, split=split)))
        elif item.clip.split == home:
            settled.append(item)
    if overlap := len(items) - len(settled):
        log(f"Left out {overlap} clips whose speakers are also in the dev or test set")
    return settled


def _draw_speakers(clips: Sequence[Clip], homes: Mapping[str, str]) -> dict[str, str]:
    """The split of each speaker: by name, but by amount in a language to which names deal poor splits.

    Lengths are not known yet, so a clip counts as a second.
    """
    groups: dict[str, Group] = {}
    for clip in clips:
        split = homes.get(clip.speaker) or split_by_name(clip.speaker)
        groups.setdefault(clip.speaker, Group(defaultdict(float), split)).seconds[clip.language] += 1
    totals = Counter(clip.language for clip in clips)
    dealt = Counter((clip.language, groups[clip.speaker].split) for clip in clips)
    poor = {
        language
        for language, total in totals.items()
        for split in TENTHS
        if dealt[language, split] < min(FAIR_PART * total * TENTHS.count(split) / len(TENTHS), ENOUGH_CLIPS)
    }
    free = [
        groups[speaker]
        for speaker in sorted(groups, key=_lot)
        if not homes.get(speaker) and groups[speaker].seconds.keys() <= poor
    ]
    for group in free:
        group.split = "train"
    targets = {language: totals[language] / len(TENTHS) for language in poor}
    draw(free, "test", targets, reserved=poor)
    draw([group for group in free if group.split == "train"], "dev", targets, reserved=set())
    return {speaker: group.split for speaker, group in groups.items()}


def thin_splits(clips: Sequence[Clip]) -> list[str]:
    """Remarks on languages with hardly any dev or test clips."""
    counts = Counter((clip.split, clip.language) for clip in clips)
    trained = sorted(language for split, language in counts if split == "train")
    remarks = []
    for split in ("dev", "test"):
        if thin := [f"{name} ({counts[split, name]})" for name in trained if counts[split, name] < FEW_CLIPS]:
            remarks.append(f"note: {split} has few clips of {', '.join(thin)}; its figures may mean little")
    return remarks


def cap_hours(items: Sequence[Item], hours: Mapping[str, float | None]) -> list[Item]:
    """About `hours[split]` of each language, shared evenly among its speakers, in the given order."""
    groups: dict[tuple[str, str], list[Item]] = defaultdict(list)
    for item in items:
        groups[item.clip.language, item.clip.split].append(item)
    kept: set[int] = set()
    for (language, split), group in groups.items():
        limit = hours[split]
        chosen = group if limit is None else _in_turns(group, 3600 * limit, TURN_SECONDS[split])
        kept.update(map(id, progress(chosen, f"{language} {split}")))
    return [item for item in items if id(item) in kept]


def _in_turns(items: Sequence[Item], seconds: float, turn: float) -> Iterator[Item]:
    """The speaker who has had the fewest turns gives the next clip, until `seconds` are reached."""
    unused: dict[str, list[Item]] = defaultdict(list)
    for item in sorted(items, key=lambda item: _lot(_portable_name(item))):
        unused[item.clip.speaker].append(item)
    # A heap of (turns had, lot, speaker, seconds taken).
    queue = sorted((0.0, _lot(speaker), speaker, 0.0) for speaker in unused)
    while queue and seconds > 0:
        _, lot, speaker, taken = heapq.heappop(queue)
        item = unused[speaker].pop()
        yield item
        length = _seconds(item)
        seconds -= length
        if unused[speaker]:
            heapq.heappush(queue, ((taken + length) // turn, lot, speaker, taken + length))


def _portable_name(item: Item) -> str:
    """The same wherever the corpus is kept."""
    return f"{item.clip.source.location.rpartition('/')[2]} {item.clip.source.start}"


def _seconds(item: Item) -> float:
    if item.seconds is not None:
        return item.seconds
    try:
        samples, rate = read_native(item.clip.source)
    except (PylidError, OSError):
        return 0.0  # it stays in the list, and stage 0 reports it with all the others
    return len(samples) / rate
