"""Trials of a fixed length of speech, as in NIST's evaluations, cut and joined from a speaker's clips."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pylid.backend.trials import Piece, Trial
from pylid.hashing import stable_hash
from pylid.rates import FRAMES_PER_SECOND

OPENING = "opening"  # the condition of cuts that serve calibration only
OPENING_FRAMES = (25, 200)


def fixed_length_cuts(clips: Sequence[Trial], seconds: int, targets: set[str]) -> list[Trial]:
    """Never across speakers or languages. None at all unless every target with clips gets one."""
    groups = defaultdict(list)
    for clip in clips:
        groups[clip.speaker, clip.language].append(clip)
    cuts = [cut for group in groups.values() for cut in _cut_group(group, seconds)]
    return cuts if {cut.language for cut in cuts} >= {clip.language for clip in clips} & targets else []


def _cut_group(clips: list[Trial], seconds: int) -> Iterator[Trial]:
    length = missing = seconds * FRAMES_PER_SECOND
    pieces: list[Piece] = []
    for clip in clips:
        start = 0
        while start < clip.frames:
            end = min(start + missing, clip.frames)
            pieces.append(Piece(clip.key, start, end))
            missing, start = missing - (end - start), end
            if not missing:
                key = f"{pieces[0].utterance}@{seconds}s-{pieces[0].start:07}"
                yield Trial(key, clip.language, clip.speaker, length, str(seconds), tuple(pieces))
                pieces, missing = [], length


def opening_cuts(clips: Sequence[Trial]) -> list[Trial]:
    """The first moments of each clip, so that calibration sees how little a word or two can tell."""
    shortest, longest = OPENING_FRAMES
    cuts = []
    for clip in clips:
        length = shortest + stable_hash(clip.key) % (longest - shortest)
        if length < clip.frames:
            piece = Piece(clip.key, 0, length)
            cuts.append(
                Trial(f"{clip.key}@{OPENING}", clip.language, clip.speaker, length, OPENING, (piece,))
            )
    return cuts
