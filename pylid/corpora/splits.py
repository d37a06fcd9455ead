"""Drawing dev and test speakers, by a fixed seed, where the corpus names none."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, pairwise

from pylid.corpora import leaks
from pylid.corpora.entries import Entry, group_by

SEED = b"pylid"
LOPSIDED = 2.5  # times more or less than the share that was asked for
BULK = 0.75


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
    """Clips that stay in one split."""

    seconds: dict[str, float]  # by language
    split: str = "train"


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
            members = _members(entries, unit, lacking)
            groups = [Group(_seconds(own)) for own in members]
            draw(groups, split, targets, reserved)
            for own, group in zip(members, groups, strict=True):
                for entry in own:
                    entry.split = group.split
            lacking = lacking - _languages(entries, split)
        drawn = _seconds([entry for entry in entries if entry.split == split])
        shares = {name: drawn[name] / totals[name] for name in sorted(wanted[split]) if totals[name]}
        if odd := [f"{got:.0%} of {name}" for name, got in shares.items() if _is_lopsided(got, share)]:
            notes.append(
                f"{split} got {', '.join(odd)}, since speakers and their audio stay whole; add speakers"
            )
    return notes


def _is_lopsided(got: float, share: float) -> bool:
    return not share / LOPSIDED <= got <= share * LOPSIDED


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


def _members(entries: list[Entry], unit: Callable[[Entry], str], languages: set[str]) -> list[list[Entry]]:
    """Train's entries by unit, shuffled. Units that share any audio are joined."""
    training = [entry for entry in entries if entry.split == "train"]

    def unit_of(entry: Entry) -> str:
        return unit(entry) if unit is _speaker or entry.language in languages else entry.key

    parents = {unit_of(entry): unit_of(entry) for entry in training}

    def root(name: str) -> str:
        while parents[name] != name:
            parents[name] = parents[parents[name]]
            name = parents[name]
        return name

    for one, other in chain(*map(pairwise, leaks.copies(training)), leaks.overlaps(training)):
        parents[root(unit_of(other))] = root(unit_of(one))
    joined = group_by(training, lambda entry: root(unit_of(entry))).values()

    def lot(own: list[Entry]) -> bytes:
        name = own[0].speaker if unit is _speaker else own[0].key
        return hashlib.sha1(SEED + name.encode()).digest()

    return sorted(joined, key=lot)


def draw(groups: list[Group], split: str, targets: dict[str, float], reserved: set[str]) -> None:
    """Move groups to `split` until each language is near its target of seconds.

    Train keeps a group of every language, and a second, if it has three, of those `reserved` for dev.
    """
    left = Counter(language for group in groups for language in group.seconds)
    kept = {language: 2 if language in reserved and left[language] > 2 else 1 for language in left}
    totals = {language: sum(group.seconds.get(language, 0) for group in groups) for language in left}
    drawn = dict.fromkeys(targets, 0.0)

    def can_move(group: Group) -> bool:
        return group.split == "train" and all(left[lang] > kept[lang] for lang in group.seconds)

    def move(group: Group) -> None:
        group.split = split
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
    # A language that got nothing takes the group that fits best, but never the bulk of one's speech.
    spare = [g for g in groups if all(seconds <= BULK * totals[lang] for lang, seconds in g.seconds.items())]
    for language in sorted(targets):
        if not drawn[language] and (movable := [g for g in spare if language in g.seconds and can_move(g)]):
            move(max(movable, key=gain))
