"""Clips with no languages: reading them, and leaving out those that would leak into dev or a test set."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from pylid.answers import UNKNOWN
from pylid.corpora import kaldi, leaks
from pylid.corpora.clips import Clip
from pylid.corpora.entries import Entry, make_entries
from pylid.corpora.findings import Finding
from pylid.corpora.folders import audio_files
from pylid.corpora.labels import SPLIT_NAMES, UNLABELLED_SET, fold
from pylid.corpora.lists import read_unlabelled_list
from pylid.corpora.reading import find_audio, is_text
from pylid.errors import PylidError
from pylid.io.audio import Source
from pylid.io.keyed import read_table
from pylid.progress import log

KEY_ENDING = "-unlabelled"  # so that no key is a labelled clip's too


def read_unlabelled(path: Path, run_commands: bool = False) -> list[Clip]:
    """A folder, a list, a Kaldi data directory or one file, without any part of it that is marked as test.

    A file's folders go in its `origin`, since any of them may name its speaker.
    """
    if not path.exists():
        raise PylidError(f"{path}: no such file or folder; check the path")
    if path.name == "wav.scp" or kaldi.is_data_dir(path):
        data = path if path.is_dir() else path.parent
        speakers = read_table(data / "utt2spk") if (data / "utt2spk").exists() else {}
        found = find_audio(path if path.is_dir() and not run_commands else f"segments:{data / 'wav.scp'}")
        clips = [Clip(source, "", speakers.get(key, ""), name=key) for key, source in found]
    elif path.is_dir():
        clips = [_in_folders(path.resolve(), file) for file in audio_files(path)]
    elif is_text(str(path)):
        clips = read_unlabelled_list(path)
    else:
        clips = [Clip(Source(str(path.resolve())), "")]
    kept = [replace(clip, language=UNKNOWN, split=UNLABELLED_SET) for clip in clips if clip.split != "test"]
    if not kept:
        raise PylidError(f"{path}: names no audio outside a test split; give a path a line, or a folder")
    if len(kept) < len(clips):
        log(f"{path}: its {len(clips) - len(kept)} test clips are left out")
    return kept


def _in_folders(root: Path, file: str) -> Clip:
    folders = file.split("/")[:-1]
    is_test = any(SPLIT_NAMES.get(name.lower()) == "test" for name in folders[:2])
    return Clip(Source(f"{root}/{file}"), "", split="test" if is_test else "", origin="/".join(folders))


def speaker_test(labelled: Iterable[Clip]) -> Callable[[Clip], bool]:
    """Whether an unlabelled clip is by a speaker of those. A file with no named speaker is its own."""
    speakers = {fold(clip.speaker) if clip.speaker else clip.source.location for clip in labelled}
    return lambda clip: (
        not speakers.isdisjoint([clip.source.location, *map(fold, [clip.speaker, *clip.origin.split("/")])])
    )


def usable_entries(found: list[tuple[Clip, Finding]], labelled: list[Entry]) -> tuple[list[Entry], list[str]]:
    """Those that share no audio with a labelled clip and no speaker with dev or a test set; and notes on the rest."""
    if not found:
        return [], []
    entries = make_entries(found, [])
    is_held_out = speaker_test(entry.clip for entry in labelled if entry.split != "train")
    checksums = {entry.finding.checksum for entry in labelled if not entry.finding.is_silent}
    pairs = (pair for pair in leaks.overlaps(labelled + entries) if pair[0].split != pair[1].split)
    overlapping = {id(entry) for pair in pairs for entry in pair}
    new = [each for each in entries if each.finding.checksum not in checksums and id(each) not in overlapping]
    kept = [replace(each, key=each.key + KEY_ENDING) for each in new if not is_held_out(each.clip)]
    if not kept:
        raise PylidError(
            "--unlabelled: every clip is in the corpus already, or is by a speaker of dev or a test set; "
            "give other audio, or --unlabelled ''"
        )
    notes = [f"{len(kept)} unlabelled clips, {sum(each.finding.seconds for each in kept) / 3600:.3f} hours"]
    if len(new) < len(entries):
        notes.append(
            f"{len(entries) - len(new)} unlabelled clips are left out, since a labelled one has their audio"
        )
    if len(kept) < len(new):
        notes.append(
            f"{len(new) - len(kept)} unlabelled clips are left out, since their speakers are in dev or a test set"
        )
    return kept, notes
