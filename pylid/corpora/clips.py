"""A clip as a corpus describes it, before it is checked or given a key."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from pylid.backend.trials import in_turns
from pylid.hashing import stable_hash
from pylid.io.audio import Source


@dataclass(frozen=True)
class Clip:
    source: Source
    language: str
    speaker: str = ""
    split: str = ""
    text: str = ""
    origin: str = ""  # the collection that it came from: a list's `source` column
    condition: str = ""  # a corpus's own nominal test duration, such as "30"
    name: str = ""  # its key in a Kaldi data directory; other clips are named after their file


def speakers_in_turn(clips: Iterable[Clip], most: int) -> list[Clip]:
    """At most that many clips of each language, from as many speakers as can be, whatever the order of the list."""
    shuffled = sorted(
        clips, key=lambda clip: (stable_hash(Path(clip.source.location).name), repr(clip.source))
    )
    return in_turns(shuffled, most)
