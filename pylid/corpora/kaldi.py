"""A user's own Kaldi data directories as clips that can be read from any directory."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.labels import SPLIT_NAMES, check_label, token
from pylid.data.datadir import read_data_dir
from pylid.errors import PylidError
from pylid.io.audio import Source
from pylid.io.filenames import split_offset
from pylid.io.spool import Spool, spread

PROBED_SOURCES = 20
WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s|&;<>()'"=]+)""")


def is_data_dir(path: Path) -> bool:
    return (path / "wav.scp").exists()


def read_data_dirs(directories: list[Path]) -> list[Clip]:
    """Beside a `train`, a directory that names no split is a test set. Without any split, all are pooled."""
    splits = [SPLIT_NAMES.get(directory.name.lower(), "") for directory in directories]
    if "train" in splits:
        splits = [split or token(d.name) for split, d in zip(splits, directories, strict=True)]
    elif any(splits) and not all(splits):
        other = directories[splits.index("")]
        raise PylidError(f"{other}: its name is no split; name the directory to train on `train`")
    return [clip for d, split in zip(directories, splits, strict=True) for clip in read_clips(d, split)]


def read_clips(directory: Path, split: str = "") -> list[Clip]:
    utterances = read_data_dir(directory)
    if not utterances:
        raise PylidError(f"{directory}: has no utterances; fill its wav.scp, or remove it")
    for label in sorted({u.language for u in utterances}):
        try:
            check_label(label)
        except ValueError as error:
            raise PylidError(f"{directory / 'utt2lang'}: {error}") from None
    sources = anchor([u.source for u in utterances], directory)
    clips = []
    for u, source in zip(utterances, sources, strict=True):
        speaker = "" if u.speaker == u.key else u.speaker  # Kaldi repeats the key for an unknown speaker
        clips.append(Clip(source, u.language, speaker, split, u.text, u.origin, u.condition, u.key))
    return clips


def mentioned_paths(source: Source) -> list[str]:
    """The file itself, or the words of a command that may name files."""
    if not source.is_command:
        return [split_offset(source.location)[0] if source.is_archived else source.location]
    words = ("".join(groups) for groups in WORD.findall(source.location))
    return [word for word in words if word.strip("./") and ("/" in word or "." in word)]


def anchor(sources: list[Source] | Spool[Source], directory: Path) -> Iterator[Source]:
    """Tie relative paths to where they lead: the current directory, as in Kaldi, or one above `directory`."""
    probed = spread(sources, PROBED_SOURCES)
    relative = [path for source in probed for path in mentioned_paths(source) if not path.startswith("/")]
    absolute = Path(os.path.normpath(directory.absolute()))
    candidates = [Path.cwd(), absolute, *absolute.parents, *directory.resolve().parents]
    found = {folder: sum(os.access(folder / path, os.F_OK) for path in relative) for folder in candidates}
    # If no path tells, take Kaldi's usual place, so that the result does not move with the caller.
    usual = absolute.parent.parent if absolute.parent.name == "data" else absolute.parent
    base = max(found, key=found.__getitem__) if any(found.values()) else usual
    return (_anchored(source, base) for source in sources)


def _anchored(source: Source, base: Path) -> Source:
    if not source.is_command:
        if source.location.startswith("/"):
            return source
        return replace(source, location=f"{base}/{source.location}")
    if source.location.startswith(("cd /", "cd '/")):
        return source
    return replace(source, location=f"cd {shlex.quote(str(base))} && {source.location}")
