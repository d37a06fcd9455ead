"""Stage 0 after the audio was examined: checked and split data directories, and their summary."""

from dataclasses import dataclass
from pathlib import Path

from pylid.corpora import checks
from pylid.corpora.clips import Clip
from pylid.corpora.entries import Entry, group_by, make_entries, set_names
from pylid.corpora.findings import Finding
from pylid.corpora.labels import UNLABELLED_SET
from pylid.corpora.splits import draw_splits
from pylid.corpora.unlabelled import usable_entries
from pylid.data.datadir import DATA_DIR_FILES, write_data_dir
from pylid.errors import PylidError
from pylid.files import write_lines
from pylid.options import bounded, setting

SETS_FILE = "sets"
SUMMARY_FILE = "summary.txt"
MARK = "utt2checksum"  # a data directory without it is not ours


@dataclass(frozen=True)
class PrepareSettings:
    skip_unreadable: bool = setting(False, "go on without the clips that cannot be read")
    dev_share: float = setting(
        0.15, "of each language, for a corpus with no dev", type=bounded(float, 0.01, 0.5)
    )
    test_share: float = setting(0.25, "likewise; 0 makes no test set", type=bounded(float, 0, 0.9))
    min_train_seconds: float = setting(10.0, "stop if a language has less in train", type=bounded(float, 0.1))
    known_languages: str = setting(
        "", "a model's languages, which spell the labels that match", metavar="A,B"
    )


def prepare(found: list[tuple[Clip, Finding]], settings: PrepareSettings) -> tuple[list[Entry], list[str]]:
    """Entries with their splits, and notes for the user."""
    if settings.dev_share + settings.test_share >= 1:
        raise PylidError("--dev-share and --test-share leave nothing to train on; lower them")
    known = [language for language in settings.known_languages.split(",") if language]
    notes = _unreadable(found, settings.skip_unreadable)
    readable = [(clip, finding) for clip, finding in found if not finding.problem]
    entries = make_entries([each for each in readable if each[0].split != UNLABELLED_SET], known)
    labelled = entries
    checks.check_audio_apart(entries)
    checks.check_speakers_apart(entries)
    if not settings.test_share and (unused := sum(entry.split == "test" for entry in entries)):
        notes.append(f"the corpus's {unused} test clips are left out")
        entries = [entry for entry in entries if entry.split != "test"]
    notes += draw_splits(entries, settings.dev_share, settings.test_share)
    checks.check_audio_apart(entries)
    checks.check_amounts(entries, known, settings.min_train_seconds)
    unlabelled, remarks = usable_entries(
        [each for each in readable if each[0].split == UNLABELLED_SET], labelled
    )
    return entries + unlabelled, notes + checks.remarks(entries) + remarks


def _unreadable(found: list[tuple[Clip, Finding]], skip: bool) -> list[str]:
    problems = [finding.problem for _, finding in found if finding.problem]
    if not problems:
        return []
    count = f"{len(problems)} of {len(found)} clips cannot be read"
    lines = "".join(f"\n  {problem}" for problem in dict.fromkeys(problems))
    if skip and len(problems) < len(found):
        return [f"{count}, and are skipped:{lines}"]
    remedy = "repair them" + ("" if skip else ", or leave them out with --skip-unreadable true")
    # Said twice, because the end of a long list is all that a user sees.
    raise PylidError(f"{count}:{lines}\n{count}; {remedy}")


def summary(entries: list[Entry], notes: list[str]) -> list[str]:
    """A table of hours, clips and speakers, a row a language and a block of columns a set; then the notes."""
    entries = [entry for entry in entries if entry.split != UNLABELLED_SET]
    names = set_names(entries)
    rows = dict(sorted(group_by(entries, lambda entry: entry.language).items()))
    width = max(len("language"), *map(len, rows))
    lines = [" " * width + "".join(f"{name:>26}" for name in names)]
    lines.append("language".ljust(width) + f"{'hours':>10}{'clips':>7}{'speakers':>9}" * len(names))
    for language, own in [*rows.items(), ("(all)", entries)]:
        by_set = group_by(own, lambda entry: entry.split)
        lines.append(language.ljust(width) + "".join(_amounts(by_set.get(name, [])) for name in names))
    return lines + [f"note: {note}" for note in notes]


def _amounts(entries: list[Entry]) -> str:
    hours = sum(entry.finding.seconds for entry in entries) / 3600
    return f"{hours:10.3f} {len(entries):6} {len({entry.speaker for entry in entries}):8}"


def _refuse_foreign(files: list[Path], mark: Path) -> None:
    if not mark.exists() and (foreign := [file for file in files if file.exists()]):
        raise PylidError(
            f"{foreign[0]}: was not made by pylid, and stays; choose another work directory (--dir)"
        )


def write_sets(data: Path, entries: list[Entry], summary_lines: list[str]) -> None:
    names = set_names(entries)
    for name in names:
        _refuse_foreign([data / name / file for file in DATA_DIR_FILES], data / name / MARK)
    _refuse_foreign([data / SETS_FILE, data / SUMMARY_FILE], data / "train" / MARK)
    by_set = group_by(entries, lambda entry: entry.split)
    for name in names:
        checksums = {entry.key: entry.finding.checksum for entry in by_set[name]}
        write_data_dir(data / name, (entry.utterance() for entry in by_set[name]), checksums)
    write_lines(data / SUMMARY_FILE, summary_lines)
    write_lines(data / SETS_FILE, names)
