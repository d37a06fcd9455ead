"""Hugging Face's audiofolder: a folder whose metadata files, and not its subfolders, give the languages."""

import os
from dataclasses import replace
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.folders import audio_files
from pylid.corpora.labels import SPLIT_NAMES
from pylid.corpora.lists import clips_of
from pylid.corpora.rows import read_records
from pylid.errors import PylidError
from pylid.progress import log

PLACES = [f"{below}metadata.{ending}" for below in ("", "*/", "data/*/") for ending in ("jsonl", "csv")]


def read_audiofolder(folder: Path) -> list[Clip]:
    """No clips if no metadata file has both `file_name` and a language."""
    root, clips = folder.resolve(), []
    for path in sorted(path for place in PLACES for path in root.glob(place) if _has_file_names(path)):
        records = read_records(path)
        if any("language" in record.cells for record in records):
            log(f"{path}: gives the languages")
            clips += clips_of(path, records)
    if not clips:
        return []
    listed = {clip.source.location for clip in clips}
    if unlisted := [file for file in audio_files(root) if f"{root}/{file}" not in listed]:
        raise PylidError(
            f"{folder}: its metadata lacks {unlisted[0]} ({len(unlisted)} in all); add those, or give the "
            "metadata file itself to use only the clips that it names"
        )
    clips = [replace(clip, split=clip.split or _split_of(clip, root)) for clip in clips]
    if any(clip.split for clip in clips) and (loose := [clip for clip in clips if not clip.split]):
        raise PylidError(
            f"{loose[0].source.name}: is in no train, dev or test folder, as others are; move it"
        )
    return clips


def _has_file_names(path: Path) -> bool:
    with path.open("rb") as file:
        return b"file_name" in file.readline(1 << 16)


def _split_of(clip: Clip, root: Path) -> str:
    folders = os.path.relpath(clip.source.location, root).lower().split("/")[:-1]
    return next((SPLIT_NAMES[name] for name in folders if name in SPLIT_NAMES), "")
