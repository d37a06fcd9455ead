"""CallFriend (LDC96S46 to LDC96S60): telephone calls with a speaker on each of two channels."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.folders import is_audio
from pylid.corpora.layouts import NIST_LANGUAGES, Item, Wanted, children, find_folders
from pylid.errors import PylidError
from pylid.io.audio import Source, read_many
from pylid.progress import progress

EXPECTED = "CallFriend's train/, devtest/ or evltest/ with a .sph file a call"
SPLITS = {"train": "train", "devtest": "dev", "evltest": "test"}
FIRST_NUMBER = 46  # LDC96S46; the sets follow in this order, two of some languages for their dialects
SET_LANGUAGES = ("en", "en", "fr", "ar", "fa", "de", "hi", "ja", "ko", "zh", "zh", "es", "es", "ta", "vi")
CATALOGUE = dict(enumerate(SET_LANGUAGES, FIRST_NUMBER))
REISSUED_CALL = re.compile(r"fa_\d{4}\.flac")
RATE = 8000
# The small training set of Burget's section 4.
SMALL_SET_HOURS = 1.0
SHORTEST_SECONDS = 2.0


def read(folder: Path, wanted: Wanted) -> Iterator[Item]:
    for part in find_folders(folder, _holds_calls, EXPECTED):
        contents = children(part)
        if "ldc2014s01" in str(part).lower() or any(map(REISSUED_CALL.fullmatch, contents)):
            raise PylidError(
                f"{part}: is the Farsi re-issue LDC2014S01, which holds the calls that LRE 2003 tests on; "
                "leave it out, and give LDC96S50"
            )
        if (language := _language(part, folder)) in wanted:
            for name, split in SPLITS.items():
                for call in _calls(contents.get(name)):
                    yield from _sides(call, language, split)


def _holds_calls(names: dict[str, Path]) -> bool:
    return any(_calls(names.get(name)) for name in SPLITS) or any(map(REISSUED_CALL.fullmatch, names))


def _calls(folder: Path | None) -> list[Path]:
    contents = children(folder) if folder and folder.is_dir() else {}
    return [path for path in contents.values() if is_audio(str(path))]


def _language(part: Path, given: Path) -> str:
    """By a catalogue number in the path, or by a language's name from the given folder down."""
    for number in re.findall(r"ldc96s(\d\d)", str(part).lower()):
        if int(number) in CATALOGUE:
            return CATALOGUE[int(number)]
    below = os.path.relpath(part, given / os.pardir)
    named = {NIST_LANGUAGES[word] for word in re.findall("[a-z]+", below.lower()) if word in NIST_LANGUAGES}
    if len(named) == 1:
        return named.pop()
    raise PylidError(
        f"{part}: its path does not say which language it holds; "
        "name the folder, or a link to it, by catalogue number (LDC96S51) or language (german)"
    )


def _sides(call: Path, language: str, split: str) -> Iterator[Item]:
    for channel, side in enumerate("ab"):
        speaker = f"{language}-{call.stem.lower()}-{side}"
        yield Item(Clip(Source(str(call), channel=channel), language, speaker, split, origin="callfriend"))


def segment_training(items: Sequence[Item]) -> Iterator[Item]:
    """Each training side gives way to its stretches of speech that are longer than 2 s."""
    from pylid.frontend.endpoint import find_speech

    sides = [item.clip for item in items if item.clip.split == "train"]
    audio = read_many((side.source for side in sides), RATE)
    for side, samples in zip(progress(sides, "sides", len(sides)), audio, strict=True):
        for start, end in (find_speech(samples) / RATE).tolist():
            if end - start > SHORTEST_SECONDS:
                yield Item(replace(side, source=replace(side.source, start=start, end=end)), end - start)
    yield from (item for item in items if item.clip.split != "train")
