"""From what a user names to its clips: a list, a folder of audio, or Kaldi data directories."""

import os
from collections.abc import Container
from pathlib import Path

from pylid.corpora import kaldi
from pylid.corpora.clips import Clip
from pylid.corpora.folders import audio_files, is_audio, read_folder
from pylid.corpora.lists import read_list, read_paths
from pylid.data.datadir import read_sources, read_wav_scp
from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.io.audio import Source

LIST_ENDINGS = (".csv", ".tsv", ".txt", ".lst", ".list")


def read_corpus(path: PathLike, not_data_dirs: Container[Path] = ()) -> list[Clip]:
    """Every clip of a corpus, in its own order. Labels are as written: see `labels.spell_labels`."""
    corpus = Path(path)
    if not corpus.is_dir():
        return read_list(corpus)
    if kaldi.is_data_dir(corpus) and corpus.resolve() not in not_data_dirs:
        return kaldi.read_clips(corpus)
    visible = (child for child in sorted(corpus.iterdir()) if not child.name.startswith("."))
    directories = [
        child for child in visible if kaldi.is_data_dir(child) and child.resolve() not in not_data_dirs
    ]
    return kaldi.read_data_dirs(directories) if directories else read_folder(corpus)


def find_audio(argument: PathLike) -> list[tuple[str, Source]]:
    """The named clips that an argument stands for. A file that is missing fails when it is read."""
    name = os.fspath(argument)
    path = Path(name)
    if name.startswith("scp:") and not path.exists():
        script = name.removeprefix("scp:")
        found = _anchored(read_wav_scp(script), Path(script).parent)
    elif name and path.is_dir() and kaldi.is_data_dir(path):
        found = _anchored(read_sources(path), path)
    elif name and path.is_dir():
        files = (f"{name.rstrip('/')}/{file}" for file in audio_files(path))
        found = [(file, Source(file)) for file in files]
    elif not _is_text(name):
        found = [(name, Source(name))]
    elif path.suffix == ".scp":
        found = _anchored(read_wav_scp(path), path.parent)
    else:
        found = read_paths(path)
    if not found:
        raise PylidError(f"{name}: names no audio; give a path a line")
    return found


def _anchored(sources: dict[str, Source], directory: Path) -> list[tuple[str, Source]]:
    return list(zip(sources, kaldi.anchor(list(sources.values()), directory), strict=True))


def _is_text(name: str) -> bool:
    if not (os.access(name, os.R_OK) and Path(name).is_file()) or is_audio(name):
        return False
    with Path(name).open("rb") as file:
        return name.lower().endswith(LIST_ENDINGS) or b"\0" not in file.read(4096)
