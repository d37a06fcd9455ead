"""What is scored: a whole clip, or a cut of a speaker's clips."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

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
    def clip(self) -> str:
        """The key of the clip that it is, or that it begins in."""
        return self.pieces[0].utterance if self.pieces else self.key

    @property
    def seconds(self) -> float:
        return self.frames / FRAMES_PER_SECOND


class Spoken(Protocol):
    @property
    def language(self) -> str: ...

    @property
    def speaker(self) -> str: ...


AnyClip = TypeVar("AnyClip", bound=Spoken)


def in_turns(clips: Iterable[AnyClip], most: int) -> list[AnyClip]:
    """At most that many of each language: every speaker's first, then every speaker's second, and so on."""
    spoken, turns = Counter[tuple[str, str]](), []
    for clip in clips:
        spoken[clip.language, clip.speaker] += 1
        turns.append((spoken[clip.language, clip.speaker], clip))
    taken, kept = Counter[str](), []
    for _, clip in sorted(turns, key=lambda pair: pair[0]):
        taken[clip.language] += 1
        if taken[clip.language] <= most:
            kept.append(clip)
    return kept
