"""What stops stage 0, because the results would be wrong, and what it only remarks on."""

from collections import Counter
from collections.abc import Iterable

from pylid.answers import UNKNOWN
from pylid.corpora import leaks
from pylid.corpora.entries import Entry, group_by
from pylid.corpora.labels import UNKNOWN_SET
from pylid.errors import PylidError

EXAMPLES = 3
FEW_CLIPS, FEW_SECONDS = 10, 120  # a language with less of both in a set has no error rate worth the name


def _some(items: Iterable[str]) -> str:
    names = sorted(items)
    shown = ", ".join(names[:EXAMPLES])
    return f"{shown} and {len(names) - EXAMPLES} more" if len(names) > EXAMPLES else shown


def _role(entry: Entry) -> str:
    """Test sets may share speakers and audio with each other, since nothing is fitted on them."""
    return "test" if entry.is_tested else entry.split


def _clashes(groups: Iterable[list[Entry]]) -> list[tuple[Entry, Entry]]:
    """Two entries with different roles from each group that has any."""
    pairs = []
    for first, *rest in groups:
        if others := [entry for entry in rest if _role(entry) != _role(first)]:
            pairs.append((first, others[0]))
    return pairs


def _where(entry: Entry) -> str:
    return entry.split or "the corpus"


def _of_languages(entries: list[Entry]) -> list[Entry]:
    """Without the out-of-set examples, whose speakers may speak the model's languages too."""
    return [entry for entry in entries if entry.split != UNKNOWN_SET]


def check_audio_apart(entries: list[Entry]) -> None:
    """Stop if two splits share audio."""
    overlapping = ((a, b) for a, b in leaks.overlaps(entries) if _role(a) != _role(b))
    if pairs := _clashes(leaks.copies(entries)) or list(overlapping):
        shown = (f"{a.clip.source.name} ({_where(a)}) = {b.clip.source.name} ({_where(b)})" for a, b in pairs)
        raise PylidError(f"the same audio is in two splits: {_some(shown)}; keep each in one split")


def check_speakers_apart(entries: list[Entry]) -> None:
    """Stop if the splits that were given share a speaker."""
    if pairs := _clashes(group_by(_of_languages(entries), lambda entry: entry.speaker).values()):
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
    fitted = group_by((e for e in _of_languages(entries) if not e.is_tested), lambda entry: entry.language)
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
            f"{min_train_seconds:g} s in train, correct its label, or label it `{UNKNOWN}` as an out-of-set example"
        )
    if lacking := [name for name, own in fitted.items() if not any(e.split == "dev" for e in own)]:
        if tied := {a.language for a, _ in leaks.overlaps(entries) if a.language in lacking}:
            raise PylidError(
                f"the segments of {_some(tied)} overlap, so dev cannot be drawn without sharing audio with "
                "train; cut segments that do not overlap, or add recordings"
            )
        raise PylidError(
            f"too few clips in {_some(lacking)} to hold any out for dev; add clips, or remove the label"
        )


def remarks(entries: list[Entry]) -> list[str]:
    """What a reader of the results should know about the corpus."""
    training = group_by((entry for entry in entries if entry.split == "train"), lambda entry: entry.language)
    copies = leaks.copies(entries)
    unknown = sum(not entry.clip.speaker for entry in entries)
    one_voice = [name for name, own in training.items() if len({entry.speaker for entry in own}) == 1]
    disputed = [own[:EXAMPLES] for own in copies if len({entry.language for entry in own}) > 1]
    repeated = [own[0].key for own in copies if len({entry.split for entry in own}) < len(own)]
    examples, entries = len(entries), _of_languages(entries)
    examples -= len(entries)
    out_of_set = {entry.language for entry in entries} - set(training)
    silent = [entry.key for entry in entries if entry.finding.is_silent]
    notes = _shared_speakers(entries) + _thin_sets(entries, set(training))
    if unknown:
        notes.append(
            f"speakers are unknown for {unknown} clips, so each file counts as one: if a voice is in several "
            "files, the scores will flatter; add a speaker column or speaker folders"
        )
    if one_voice:
        notes.append(
            f"train has one speaker of {_some(one_voice)}: the model may learn the voice, "
            "and the scores may flatter"
        )
    if confounded := _confounded(training):
        notes.append(
            f"source coincides with language in {_some(confounded)}: the model may learn the recording "
            "conditions, and the scores may flatter"
        )
    if out_of_set:
        notes.append(f"out of set, since only test sets have them: {_some(out_of_set)}")
    if examples:
        notes.append(
            f"{examples} clips are labelled `{UNKNOWN}`, and teach --unknown what is in none of the languages; "
            "remove any that only lack a label"
        )
    if silent:
        notes.append(f"empty or digital silence: {_some(silent)}")
    if disputed:
        keys = (" = ".join(entry.key for entry in own) for own in disputed)
        notes.append(f"the same audio has two languages: {_some(keys)}")
    if repeated:
        notes.append(f"the same audio comes more than once in a split: {_some(repeated)}")
    return notes


def _shared_speakers(entries: list[Entry]) -> list[str]:
    """Only drawn splits can share one, where a language has too few."""
    trained = {entry.speaker for entry in entries if entry.split == "train"}
    shared = (entry for entry in entries if entry.split != "train" and entry.speaker in trained)
    return [
        f"too few speakers in {', '.join(sorted({entry.language for entry in own}))}: {split} shares a speaker "
        "with train, so its scores will flatter; add speakers"
        for split, own in sorted(group_by(shared, lambda entry: entry.split).items())
    ]


def _thin_sets(entries: list[Entry], languages: set[str]) -> list[str]:
    groups = group_by(entries, lambda entry: (entry.split, entry.language))
    notes = []
    for split in sorted({split for split, _ in groups} & {"dev", "test"}):
        held = {language: groups.get((split, language), []) for language in languages}
        thin = [
            f"{language} ({len(own)})"
            for language, own in held.items()
            if len(own) < FEW_CLIPS and sum(entry.finding.seconds for entry in own) < FEW_SECONDS
        ]
        if thin:
            notes.append(
                f"{split} has too few clips of {_some(thin)} for its figures to mean much; add speakers"
            )
    return notes


def _confounded(training: dict[str, list[Entry]]) -> list[str]:
    """Languages that share no source with any other language."""
    origins = {language: {entry.clip.origin for entry in own} for language, own in training.items()}
    users = Counter(origin for own in origins.values() for origin in own)
    alone = (language for language, own in origins.items() if all(users[origin] == 1 for origin in own))
    return [f"{language} ({_some(origins[language])})" for language in alone if any(origins[language])]
