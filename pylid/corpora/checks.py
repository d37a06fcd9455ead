"""What stops stage 0, because the results would be wrong, and what it only remarks on."""

from collections import Counter
from collections.abc import Iterable

from pylid.corpora.entries import Entry, group_by
from pylid.errors import PylidError

EXAMPLES = 3
SHARED_SECONDS = 1.0  # neighbouring segments may overlap by their padding


def _some(items: Iterable[str]) -> str:
    names = sorted(items)
    return ", ".join(names[:EXAMPLES]) + (f" and {len(names) - EXAMPLES} more" if names[EXAMPLES:] else "")


def _role(entry: Entry) -> str:
    """Test sets may share speakers and audio with each other, since nothing is fitted on them."""
    return "test" if entry.is_tested else entry.split


def _clashes(groups: Iterable[list[Entry]]) -> list[tuple[Entry, Entry]]:
    pairs = ((own[0], next((e for e in own if _role(e) != _role(own[0])), None)) for own in groups)
    return [(first, other) for first, other in pairs if other]


def _copies(entries: list[Entry]) -> list[list[Entry]]:
    audible = (entry for entry in entries if not entry.finding.is_silent)
    return [own for own in group_by(audible, lambda entry: entry.finding.checksum).values() if own[1:]]


def _overlaps(entries: list[Entry]) -> list[tuple[Entry, Entry]]:
    """Segments of one channel of a recording that cover the same time in two splits."""

    def end(entry: Entry) -> float:
        return entry.clip.source.start + entry.finding.seconds

    pairs = []
    for own in group_by(entries, lambda e: (e.clip.source.location, e.clip.source.channel)).values():
        latest: dict[str, Entry] = {}
        for entry in sorted(own, key=lambda entry: entry.clip.source.start):
            for role, other in latest.items():
                if (
                    role != _role(entry)
                    and min(end(other), end(entry)) > entry.clip.source.start + SHARED_SECONDS
                ):
                    pairs.append((other, entry))
            latest[_role(entry)] = max(latest.get(_role(entry), entry), entry, key=end)
    return pairs


def _where(entry: Entry) -> str:
    return entry.split or "the corpus"


def check_separation(entries: list[Entry]) -> None:
    """Stop if the splits that were given share audio or a speaker."""
    if pairs := _clashes(_copies(entries)) or _overlaps(entries):
        shown = (f"{a.clip.source.name} ({_where(a)}) = {b.clip.source.name} ({_where(b)})" for a, b in pairs)
        raise PylidError(f"the same audio is in two splits: {_some(shown)}; keep each in one split")
    if pairs := _clashes(group_by(entries, lambda entry: entry.speaker).values()):
        shown = (
            f"{a.clip.speaker or 'the one of ' + a.clip.source.name} ({_where(a)} and {_where(b)})"
            for a, b in pairs
        )
        raise PylidError(
            f"a speaker is in two splits: {_some(shown)}; keep each speaker in one split, "
            "or give different people different names"
        )


def check_amounts(entries: list[Entry], known_languages: list[str], min_train_seconds: float) -> None:
    """Stop unless there are two languages, each with enough for training and for dev."""
    fitted = group_by((entry for entry in entries if not entry.is_tested), lambda entry: entry.language)
    if not fitted or len({*fitted, *known_languages}) < 2:
        raise PylidError(
            f"the corpus has {_some(fitted) or 'no language'} to train on; give at least two languages"
        )
    seconds = {
        language: sum(e.finding.seconds for e in own if e.split == "train" and not e.finding.is_silent)
        for language, own in fitted.items()
    }
    if scarce := [f"{name} ({time:.1f} s)" for name, time in seconds.items() if time < min_train_seconds]:
        raise PylidError(
            f"too little audio to train on in {_some(scarce)}; give each language at least "
            f"{min_train_seconds:g} s in train, or correct or remove its label"
        )
    if lacking := [name for name, own in fitted.items() if not any(e.split == "dev" for e in own)]:
        raise PylidError(
            f"too few clips in {_some(lacking)} to hold any out for dev; add clips, or remove the label"
        )


def remarks(entries: list[Entry]) -> list[str]:
    """What a reader of the results should know about the corpus."""
    training = group_by((entry for entry in entries if entry.split == "train"), lambda entry: entry.language)
    copies = _copies(entries)
    unknown = sum(not entry.clip.speaker for entry in entries)
    one_voice = [name for name, own in training.items() if len({entry.speaker for entry in own}) == 1]
    disputed = [own[:EXAMPLES] for own in copies if len({entry.language for entry in own}) > 1]
    repeated = [own[0].key for own in copies if len({entry.split for entry in own}) < len(own)]
    subjects = {
        "speakers are unknown for {} clips, so each file counts as one: if a voice is in several files, the "
        "scores will flatter; add a speaker column or speaker folders": str(unknown or ""),
        "train has one speaker of {}: the model may learn the voice, and the scores may flatter": _some(
            one_voice
        ),
        "source coincides with language in {}: the model may learn the recording conditions, and the scores "
        "may flatter": _some(_confounded(training)),
        "out of set, since only test sets have them: {}": _some(
            {e.language for e in entries} - set(training)
        ),
        "empty or digital silence: {}": _some(entry.key for entry in entries if entry.finding.is_silent),
        "the same audio has two languages: {}": _some(" = ".join(e.key for e in own) for own in disputed),
        "the same audio comes more than once in a split: {}": _some(repeated),
    }
    return [text.format(subject) for text, subject in subjects.items() if subject]


def _confounded(training: dict[str, list[Entry]]) -> list[str]:
    """Languages that share no source with any other language."""
    origins = {language: {entry.clip.origin for entry in own} for language, own in training.items()}
    users = Counter(origin for own in origins.values() for origin in own)
    alone = (language for language, own in origins.items() if all(users[origin] == 1 for origin in own))
    return [f"{language} ({_some(origins[language])})" for language in alone if any(origins[language])]
