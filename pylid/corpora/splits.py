"""Drawing dev and test speakers, by a fixed seed, where the corpus names none."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from pylid.corpora.entries import Entry, group_by

SEED = b"pylid"


def _speaker(entry: Entry) -> str:
    return entry.speaker


def _recording(entry: Entry) -> str:
    return entry.clip.source.location


def _clip(entry: Entry) -> str:
    return entry.key


# What is kept whole, in order of preference: a language may have too few speakers, or even too few files.
UNITS = (_speaker, _recording, _clip)


@dataclass(slots=True)
class Group:
    """Entries that stay in one split."""

    entries: list[Entry]
    seconds: dict[str, float]  # by language


def draw_splits(entries: list[Entry], dev_share: float, test_share: float) -> list[str]:
    """Give every entry a split, and return notes on what was done."""
    given = {entry.split for entry in entries}
    for entry in entries:
        entry.split = entry.split or "train"
    trained = _languages(entries, "train")
    has_test = "test" in given or ("train" in given and any(entry.is_tested for entry in entries))
    wanted = {
        "test": set() if has_test or not test_share else trained,
        "dev": trained - _languages(entries, "dev"),
    }
    totals = _seconds([entry for entry in entries if entry.split == "train"])
    notes = []
    for split, share in (("test", test_share), ("dev", dev_share)):
        if wanted[split]:
            notes.append(
                f"{split} is about {share:.0%} of {_named(wanted[split], trained)}, drawn by a fixed seed"
            )
        lacking = wanted[split]
        for unit in UNITS:
            if not lacking:
                break
            targets = {language: share * totals[language] for language in lacking}
            reserved = wanted["dev"] if split == "test" else set()
            _draw(_groups(entries, unit, lacking), split, targets, reserved)
            served = lacking & _languages(entries, split)
            lacking = lacking - served
            if served and unit is not _speaker:
                notes.append(
                    f"too few speakers in {_named(served, trained)}: {split} shares a speaker with train, "
                    "so its scores will flatter; add speakers"
                )
    return notes


def _named(languages: set[str], trained: set[str]) -> str:
    return "each language" if languages == trained else ", ".join(sorted(languages))


def _languages(entries: list[Entry], split: str) -> set[str]:
    return {entry.language for entry in entries if entry.split == split}


def _seconds(entries: list[Entry]) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for entry in entries:
        if not entry.finding.is_silent:
            seconds[entry.language] += entry.finding.seconds
    return seconds


def _groups(entries: list[Entry], unit: Callable[[Entry], str], languages: set[str]) -> list[Group]:
    """Train's entries by unit, shuffled. Units that hold the same audio are joined."""
    training = [e for e in entries if e.split == "train" and (unit is _speaker or e.language in languages)]
    parents = {unit(entry): unit(entry) for entry in training}

    def root(name: str) -> str:
        while parents[name] != name:
            parents[name] = parents[parents[name]]
            name = parents[name]
        return name

    holders: dict[str, str] = {}
    for entry in training:
        if not entry.finding.is_silent:
            first_holder = holders.setdefault(entry.finding.checksum, unit(entry))
            parents[root(unit(entry))] = root(first_holder)
    joined = group_by(training, lambda entry: root(unit(entry))).values()

    def lot(own: list[Entry]) -> bytes:
        name = own[0].speaker if unit is _speaker else own[0].key
        return hashlib.sha1(SEED + name.encode()).digest()

    return [Group(own, _seconds(own)) for own in sorted(joined, key=lot)]


def _draw(groups: list[Group], split: str, targets: dict[str, float], reserved: set[str]) -> None:
    """Move groups to `split` until each language is near its target of seconds.

    Train keeps a group of every language, and a second, if it has three, of those `reserved` for dev.
    """
    left = Counter(language for group in groups for language in group.seconds)
    kept = {language: 2 if language in reserved and left[language] > 2 else 1 for language in left}
    drawn = dict.fromkeys(targets, 0.0)

    def can_move(group: Group) -> bool:
        return group.entries[0].split == "train" and all(left[lang] > kept[lang] for lang in group.seconds)

    def move(group: Group) -> None:
        for entry in group.entries:
            entry.split = split
        for language, seconds in group.seconds.items():
            left[language] -= 1
            drawn[language] = drawn.get(language, 0.0) + seconds

    def is_large(group: Group) -> bool:
        return any(group.seconds[lang] > targets[lang] / 2 for lang in group.seconds if lang in targets)

    def gain(group: Group) -> float:
        """How far the move would lower the squared relative distance from the targets."""
        return sum(
            seconds * (2 * (targets[language] - drawn[language]) - seconds) / targets[language] ** 2
            for language, seconds in group.seconds.items()
            if language in targets
        )

    # Small groups go first, so that one talkative speaker does not fill the split alone.
    for group in sorted(groups, key=is_large):
        if can_move(group) and gain(group) > 0:
            move(group)
    for language in sorted(targets):
        if not drawn[language] and (movable := [g for g in groups if language in g.seconds and can_move(g)]):
            move(max(movable, key=gain))
