"""What the readers of published corpora share: finding their folders, and naming their languages."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.errors import PylidError

DEEPEST = 5  # levels below the given folder at which a corpus is still found
WITHDRAWN_CODES = {"iw": "he", "jw": "jv", "in": "id", "ji": "yi", "mo": "ro"}
# Some corpora name the standard form that they recorded, where others name the language.
OTHER_CODES = WITHDRAWN_CODES | {"fil": "tl", "nb": "no", "cmn": "zh", "zh-hk": "yue"}
NIST_LANGUAGES = {
    "arabic": "ar",
    "english": "en",
    "farsi": "fa",
    "french": "fr",
    "german": "de",
    "hindi": "hi",
    "japanese": "ja",
    "korean": "ko",
    "mandarin": "zh",
    "russian": "ru",
    "spanish": "es",
    "tamil": "ta",
    "vietnamese": "vi",
}


@dataclass(frozen=True, slots=True)
class Item:
    clip: Clip
    seconds: float | None = None  # where the corpus states it


@dataclass(frozen=True)
class Wanted:
    """The languages to read; none named means all."""

    languages: Collection[str] = ()

    def __contains__(self, language: str) -> bool:
        return not self.languages or language in self.languages


def language_label(locale: str) -> str:
    """One label for a language in every corpus: `sv` for `sv-SE` and for `sv_se`."""
    code, *subtags = re.split("[-_]", locale.lower())
    return OTHER_CODES.get("-".join([code, *subtags[-1:]]), OTHER_CODES.get(code, code))


def children(folder: Path) -> dict[str, Path]:
    """A folder's visible contents by lower-case name: copies of CD-ROMs come in either case."""
    names = sorted(os.listdir(folder))  # noqa: PTH208
    return {name.lower(): folder / name for name in names if not name.startswith(".")}


def find_folders(folder: Path, is_part: Callable[[dict[str, Path]], bool], expected: str) -> list[Path]:
    """The topmost folders at or below `folder` whose `children` pass `is_part`."""
    seen: set[Path] = set()

    def search(place: Path, depth: int) -> Iterator[Path]:
        if place.resolve() in seen:  # by a link
            return
        seen.add(place.resolve())
        contents = children(place)
        if is_part(contents):
            yield place
        elif depth < DEEPEST:
            for name, child in contents.items():
                if name != "lost+found" and child.is_dir():
                    yield from search(child, depth + 1)

    if found := list(search(Path(os.path.abspath(folder)), 0)):  # noqa: PTH100  (links keep their names)
        return found
    raise PylidError(f"{folder}: expected {expected} here or below; give the folder of the unpacked corpus")


def numbered_lines(path: Path, encoding: str = "utf-8-sig") -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place as messages name it."""
    with path.open(encoding=encoding, errors="surrogateescape", newline="\n") as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield f"{path}, line {number}", line.rstrip("\r\n")


def malformed(place: str, expected: str) -> PylidError:
    return PylidError(f"{place}: expected {expected}; restore the file from the corpus's release")
