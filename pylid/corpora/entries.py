"""Readable clips with their languages, speakers and keys settled.

None of these depends on the order of a list or on where the corpus lies.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from pylid.answers import UNKNOWN
from pylid.corpora.clips import Clip
from pylid.corpora.findings import Finding
from pylid.corpora.labels import SPLITS, UNKNOWN_SET, UNLABELLED_SET, fold, spell_labels, token
from pylid.data.datadir import Utterance

Key = TypeVar("Key")
MAX_NAME_LETTERS = 64


@dataclass(slots=True)
class Entry:
    clip: Clip
    finding: Finding
    language: str
    split: str  # train, dev, test, a test set's name, or empty until one is drawn
    speaker: str = ""
    key: str = ""

    @property
    def is_tested(self) -> bool:
        return self.split not in ("", "train", "dev", UNKNOWN_SET, UNLABELLED_SET)

    def utterance(self) -> Utterance:
        clip = self.clip
        return Utterance(
            key=self.key,
            source=clip.source,
            language=self.language,
            speaker=self.speaker,
            seconds=self.finding.seconds,
            text=clip.text,
            origin=clip.origin,
            condition=clip.condition,
        )


def group_by(entries: Iterable[Entry], key: Callable[[Entry], Key]) -> dict[Key, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return dict(groups)


def set_names(entries: Iterable[Entry]) -> list[str]:
    present = {entry.split for entry in entries}
    return [split for split in SPLITS if split in present] + sorted(present - set(SPLITS))


def make_entries(found: list[tuple[Clip, Finding]], known_languages: list[str]) -> list[Entry]:
    """Entries in the order of their keys."""
    # The corpus spells a language, so that adding a test set changes no model.
    own = spell_labels((clip.language for clip, _ in found if clip.split in ("", *SPLITS)), known_languages)
    spelling = spell_labels((clip.language for clip, _ in found), [*known_languages, *own.values()])
    entries = [Entry(clip, finding, spelling[clip.language], clip.split) for clip, finding in found]
    for entry in entries:
        if entry.language == UNKNOWN and entry.split in ("", "train", "dev"):
            entry.split = UNKNOWN_SET
    entries.sort(key=lambda e: (e.finding.checksum, e.language, e.split, e.clip.text, e.clip.source.location))
    _name_speakers(entries)
    _name_utterances(entries)
    return sorted(entries, key=lambda entry: entry.key)


def _stem(clip: Clip) -> str:
    file = clip.source.location.rpartition("/")[2]
    return token(clip.name or file.rpartition(".")[0] or file)[-2 * MAX_NAME_LETTERS :] or "clip"


def _speaker_token(name: str) -> str:
    # Every other letter of a token sorts after the hyphen that ends it in a key, so utt2spk sorts both ways.
    return token(name).replace("-", "_")[:MAX_NAME_LETTERS] or "speaker"


def _name_speakers(entries: list[Entry]) -> None:
    """Where no speaker is given, each recording is one."""
    people = group_by(
        entries, lambda e: (True, fold(e.clip.speaker)) if e.clip.speaker else (False, e.clip.source.location)
    )
    names = []
    for (is_given, identity), own in people.items():
        spellings = Counter(entry.clip.speaker or _stem(entry.clip) for entry in own)
        name = max(spellings, key=lambda spelling: (spellings[spelling], spelling))
        names.append((_speaker_token(name), identity if is_given else own[0].finding.checksum))
    for own, name in zip(people.values(), _made_unique(names, "_"), strict=True):
        for entry in own:
            entry.speaker = name


def _name_utterances(entries: list[Entry]) -> None:
    names = [(_key(entry), entry.finding.checksum) for entry in entries]
    for entry, key in zip(entries, _made_unique(names, "-"), strict=True):
        entry.key = key


def _key(entry: Entry) -> str:
    source, stem = entry.clip.source, _stem(entry.clip)
    parts = [entry.speaker]
    if stem.replace("-", "_") != entry.speaker:
        parts.append(stem.removeprefix(f"{entry.speaker}-"))
    if not entry.clip.name:
        if source.is_segment:
            parts.append(f"{round(source.start * 100):08d}")
        if source.channel is not None:
            parts.append(f"c{source.channel}")
    return "-".join(parts)


def _made_unique(names: list[tuple[str, str]], joiner: str) -> list[str]:
    """Of (name, trait) pairs, the names; those that clash get a digest of the trait, and then a number."""
    uses = Counter(name for name, _ in names)
    taken = {name for name in uses if uses[name] == 1}
    copies: Counter[str] = Counter()
    unique = []
    for name, trait in names:
        if uses[name] > 1:
            name = marked = name + joiner + hashlib.sha1(trait.encode(errors="replace")).hexdigest()[:6]
            while name in taken:
                copies[marked] += 1
                name = f"{marked}{joiner}{copies[marked] + 1}"
            taken.add(name)
        unique.append(name)
    return unique
