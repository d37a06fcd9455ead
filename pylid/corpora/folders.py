"""Folders of audio, where a file's place says its language, and perhaps its split and speaker."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.labels import SPLIT_NAMES, check_label
from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.io.audio import Source
from pylid.io.formats import HEADERLESS, KNOWN_HEADER, ending_of
from pylid.io.spool import DiskTable, Spool
from pylid.progress import log

AUDIO_ENDING = re.compile(
    r"(3g[2ap]|aac|e?ac3|aif[cf]?|amr|ape|asf|au|avi|awb|caf|dss|dts|flac|flv|m2ts|m4[abv]|mk[av]|mov|mp[234]|mpe?g|"
    r"mts|mxf|nist|og[agv]|opus|pcm|qcp|raw|rf64|shn|sph|spx|tta|vob|voc|w64|wav49|wave?|web[am]|wm[av]|wv[12]?)\Z"
)
MPEG_FRAME = re.compile(rb"\xff[\xe2-\xfd]|G[@-_].{186}G.{187}G", re.S)  # of audio, or of a transport stream
NOT_SPEAKERS = re.compile(r"(audio|clip|flac|mp3|ogg|opus|recording|sph|wav)s?|data|speech", re.I)
LAYOUT = "lay the folder out as <language>/<audio>, or as <split>/<language>/<audio>"


def is_audio(path: str) -> bool:
    """Whether a file's ending, or else its first bytes, say that it is audio."""
    ending = ending_of(path)
    if AUDIO_ENDING.match(ending) or ending in HEADERLESS:
        return True
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        head = file.read(377)
    return bool(KNOWN_HEADER.match(head) or MPEG_FRAME.match(head))


def audio_files(folder: PathLike) -> Spool[str]:
    """The audio under a folder, as sorted relative paths. Links are followed; hidden files are not read."""
    files, others, example = DiskTable(), 0, ""
    for file in _walk(os.fspath(folder), "", frozenset()):
        if is_audio(f"{os.fspath(folder)}/{file}"):
            files[file] = ""
        else:
            others, example = others + 1, min(example or file, file)
    if not files:
        raise PylidError(f"{folder}: holds no audio files; check the path")
    if others:
        log(f"{folder}: passed over {others} files that are not audio, such as {example!r}")
    return Spool(files.sorted_keys())


def _walk(folder: str, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    real = Path(folder).resolve()
    if real in above:  # a link that loops
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            if entry.is_dir():
                yield from _walk(entry.path, f"{prefix}{entry.name}/", above | {real})
            else:
                yield prefix + entry.name


def read_folder(folder: PathLike) -> list[Clip]:
    root = Path(folder).resolve()
    clips = []
    for file in audio_files(folder):
        try:
            clips.append(Clip(Source(f"{root}/{file}"), *_describe(file.split("/")[:-1])))
        except ValueError as error:
            raise PylidError(f"{Path(folder, file)}: {error}") from None
    loose = [clip for clip in clips if not clip.split]
    if 0 < len(loose) < len(clips):
        raise PylidError(
            f"{loose[0].source.name}: is in no train, dev or test folder, as others are; {LAYOUT}"
        )
    return clips


def _describe(folders: list[str]) -> tuple[str, str, str]:
    """The language, speaker and split that a file's folders name."""
    split = ""
    for depth, name in enumerate(folders[:2]):
        if name.lower() in SPLIT_NAMES:
            split = SPLIT_NAMES[name.lower()]
            folders = folders[:depth] + folders[depth + 1 :]
            break
    if not folders:
        raise ValueError(f"is in no language's folder; {LAYOUT}")
    language, *below = folders
    check_label(language)
    speaker = next((name for name in below if not NOT_SPEAKERS.fullmatch(name)), "")
    return language, speaker, split
