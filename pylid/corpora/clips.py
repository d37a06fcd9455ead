"""A clip as a corpus describes it, before it is checked or given a key."""

from dataclasses import dataclass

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
