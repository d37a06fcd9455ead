"""The segments that a ridge classifier learns from. Each gives one long vector, so their number is capped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pylid.backend.ridge import Ridge, fit_ridges, untrained
from pylid.backend.trials import Trial
from pylid.hashing import stable_hash
from pylid.systems.table import examples_for

SEGMENT_FRAMES = 1500  # the most that one vector describes
HALF_WORTH_FRAMES = 300  # a vector of this little speech counts half
MOST_EXAMPLES = 30_000  # fitting takes memory by their square


@dataclass(frozen=True)
class Examples:
    """One job's segments."""

    labels: np.ndarray
    frames: np.ndarray
    vectors: dict[str, np.ndarray]  # for each classifier
    folds: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # if they are cross-validated


def segments(rows: np.ndarray, frames_a_row: int = 1) -> list[np.ndarray]:
    return np.array_split(rows, -(-len(rows) * frames_a_row // SEGMENT_FRAMES))


def choose_examples(clips: Sequence[Trial], most: int) -> Counter[str]:
    """How many of its first segments each clip gives. Languages get equal shares, and clips take turns."""
    turns = sorted(
        (turn, stable_hash(clip.key), clip.key, clip.language)
        for clip in clips
        for turn in range(-(-clip.frames // SEGMENT_FRAMES))
    )
    languages = len({clip.language for clip in clips})
    share, taken, chosen = examples_for(most, languages) / languages, Counter[str](), Counter[str]()
    for *_, key, language in turns:
        taken[language] += 1
        chosen[key] += taken[language] <= max(share, 1)
    return chosen


def fit_examples(
    prior: Ridge | None,
    batches: Sequence[Examples],
    name: str,
    widths: tuple[int, ...],
    languages: int,
    penalty: float,
    folds: int = 0,
) -> list[Ridge]:
    """The classifier of the vectors under that name, and then one without each of that many folds."""
    vectors = [batch.vectors[name] for batch in batches]
    labels = np.concatenate([batch.labels for batch in batches])
    frames = np.concatenate([batch.frames for batch in batches])
    worth = frames / (frames + HALF_WORTH_FRAMES)
    subsets = [np.ones(len(labels), bool)]
    subsets += [np.concatenate([batch.folds for batch in batches]) != fold for fold in range(folds)]
    return fit_ridges(
        prior or untrained(widths, vectors, languages), vectors, labels, worth, penalty, subsets
    )
