"""What is scored: a whole clip, or a cut of a speaker's clips."""

from dataclasses import dataclass
from typing import NamedTuple

from pylid.rates import FRAMES_PER_SECOND


class Piece(NamedTuple):
    utterance: str
    start: int  # in frames of its speech
    end: int


@dataclass(frozen=True)
class Trial:
    """A whole clip, or a cut if it has pieces."""

    key: str
    language: str
    speaker: str
    frames: int  # of speech
    condition: str = ""
    pieces: tuple[Piece, ...] = ()

    @property
    def seconds(self) -> float:
        return self.frames / FRAMES_PER_SECOND
