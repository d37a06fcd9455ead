"""From what a user names to its clips: a list, a folder of audio, or Kaldi data directories."""

import os
import shlex
from collections.abc import Container, Iterable
from pathlib import Path

from pylid.corpora import kaldi
from pylid.corpora.audiofolder import read_audiofolder
from pylid.corpora.clips import Clip
from pylid.corpora.folders import audio_files, is_audio, read_folder
from pylid.corpora.lists import read_list, read_paths
from pylid.corpora.sheets import JSON_ENDINGS
from pylid.corpora.workbooks import WORKBOOK_ENDINGS
from pylid.data.datadir import each_recording, each_source
from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.io.audio import Source
from pylid.io.spool import DiskTable, Spool
from pylid.progress import log

LIST_ENDINGS = (".csv", ".tsv", ".txt", ".lst", ".list", *JSON_ENDINGS, *WORKBOOK_ENDINGS)


def read_corpus(
    path: PathLike, not_data_dirs: Container[Path] = (), run_commands: bool = False
) -> list[Clip]:
    """Every clip of a corpus, in its own order. Labels are as written: see `labels.spell_labels`.

    A wav.scp stands for its data directory. In a folder its commands are refused, unless `run_commands`.
    """
    corpus = Path(path)
    if corpus.name == "wav.scp":
        return kaldi.read_clips(corpus.parent)
    if not corpus.is_dir():
        return read_list(corpus)

    def is_data_dir(folder: Path) -> bool:
        return kaldi.is_data_dir(folder) and folder.resolve() not in not_data_dirs

    children = [child for child in sorted(corpus.iterdir()) if not child.name.startswith(".")]
    directories = [corpus] if is_data_dir(corpus) else list(filter(is_data_dir, children))
    if not directories:
        return read_audiofolder(corpus) or read_folder(corpus)
    for directory in () if run_commands else directories:
        _refuse_commands(directory, str(directory / "wav.scp"))
    if directories == [corpus]:
        return kaldi.read_clips(corpus)
    if others := [child.name for child in children if child.is_dir() and not kaldi.is_data_dir(child)]:
        log(
            f"{corpus}: holds data directories, so folders with no wav.scp are passed over: {' '.join(others)}"
        )
    return kaldi.read_data_dirs(directories)


def find_audio(argument: PathLike) -> list[tuple[str, Source]]:
    return list(each_audio(argument))


def each_audio(argument: PathLike) -> Spool[tuple[str, Source]]:
    """The named clips that an argument stands for. A file that is missing fails when it is read."""
    if not (found := Spool(_named_audio(os.fspath(argument)))):
        raise PylidError(f"{os.fspath(argument)}: names no audio; give a path a line")
    return found


def _named_audio(name: str) -> Iterable[tuple[str, Source]]:
    path = Path(name)
    if name.startswith("scp:") and not path.exists():
        script = name.removeprefix("scp:")
        return _anchored(each_recording(script, DiskTable), Path(script).parent)
    if name.startswith("segments:") and path.name.endswith("wav.scp") and not path.exists():
        directory = Path(name.removeprefix("segments:")).parent
        return _anchored(each_source(directory, DiskTable), directory)
    if name and path.is_dir() and kaldi.is_data_dir(path):
        is_cut = (path / "segments").exists() or (path / "utt2channel").exists()
        _refuse_commands(path, f"{'segments:' if is_cut else ''}{path / 'wav.scp'}")
        return _anchored(each_source(path, DiskTable), path)
    if name and path.is_dir():
        files = (f"{name.rstrip('/')}/{file}" for file in audio_files(path))
        return ((file, Source(file)) for file in files)
    if not is_text(name):
        return [(name, Source(name))]
    return (
        _anchored(each_recording(path, DiskTable), path.parent) if path.suffix == ".scp" else read_paths(path)
    )


def _refuse_commands(directory: Path, argument: str) -> None:
    """A folder may be anyone's upload, and whoever names it need not know that it holds a wav.scp."""
    script = directory / "wav.scp"
    if command := next((key for key, source in each_recording(script, DiskTable) if source.is_command), ""):
        raise PylidError(
            f"{script}: {command[:80]!r} is a command, and naming a folder runs none; "
            f"if you trust that file, give {shlex.quote(argument)} in the folder's place"
        )


def _anchored(named: Iterable[tuple[str, Source]], directory: Path) -> Iterable[tuple[str, Source]]:
    clips = Spool(named)
    sources = kaldi.anchor(Spool(source for _, source in clips), directory)
    return zip((key for key, _ in clips), sources, strict=True)


def is_text(name: str) -> bool:
    if not (os.access(name, os.R_OK) and Path(name).is_file()) or is_audio(name):
        return False
    with Path(name).open("rb") as file:
        return name.lower().endswith(LIST_ENDINGS) or b"\0" not in file.read(4096)
