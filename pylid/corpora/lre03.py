"""The test segments of NIST's 2003 Language Recognition Evaluation (LDC2006S31)."""

from collections.abc import Iterator
from pathlib import Path

from pylid.corpora.clips import Clip
from pylid.corpora.layouts import (
    NIST_LANGUAGES,
    Item,
    Wanted,
    children,
    find_folders,
    malformed,
    numbered_lines,
)
from pylid.errors import PylidError
from pylid.io.audio import Source

EXPECTED = "LDC2006S31's docs/LID03_KEY.v3 and data/lid03e1/test/{3,10,30}/<id>.sph"
CONDITIONS = ("3", "10", "30")
# The key's spelling of dialects is unconfirmed; three letters tell its languages apart.
LANGUAGES = {name[:3]: label for name, label in NIST_LANGUAGES.items()}


def read(folder: Path, wanted: Wanted) -> Iterator[Item]:
    for root in find_folders(folder, _is_root, EXPECTED):
        folders = {name: _descend(root, "data", "lid03e1", "test", name) for name in CONDITIONS}
        files = {condition: children(place) for condition, place in folders.items()}
        for segment, language, speaker, condition in _read_key(_descend(root, "docs", "lid03_key.v3")):
            # A missing file stays in the list, so that stage 0 reports it and no trial vanishes.
            path = files[condition].get(f"{segment}.sph", folders[condition] / f"{segment}.sph")
            if language in wanted:
                clip = Clip(Source(str(path)), language, speaker, "test", origin="lre03", condition=condition)
                yield Item(clip, float(condition))


def _is_root(names: dict[str, Path]) -> bool:
    return "docs" in names and names["docs"].is_dir() and "lid03_key.v3" in children(names["docs"])


def _descend(place: Path, *names: str) -> Path:
    for name in names:
        if name not in (contents := children(place)):
            raise PylidError(f"{place}: has no {name}; expected {EXPECTED}")
        place = contents[name]
    return place


def _read_key(key: Path) -> Iterator[tuple[str, str, str, str]]:
    for place, line in numbered_lines(key):
        if not (fields := line.partition(";")[0].lower().split()):
            continue
        if len(fields) < 5 or fields[1][:3] not in LANGUAGES or fields[4] not in CONDITIONS:
            raise malformed(place, "a segment, one of the 13 languages, a call, a side and 3, 10 or 30")
        segment, name, call, side, condition, *_ = fields
        language = LANGUAGES[name[:3]]
        yield segment, language, f"{language}-{call}-{side[0]}", condition
