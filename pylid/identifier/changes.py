"""Whether the language of a call that is being followed has changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pylid.identifier.decoder import Decoder, Window
from pylid.identifier.identification import Identification

CHANGE_PRIOR = 0.1  # that the language changes after a window
RECENT_RUNS = 6  # among which a change is sought
LEAST_PROBABILITY = 1e-300


class Run(NamedTuple):
    """The last few windows, as one clip."""

    windows: int
    answer: Identification


def recent_runs(decoder: Decoder, windows: Sequence[Window], least_speech: float) -> Iterator[Run]:
    """The last window, the last two, and so on, from the first run with that many seconds of speech."""
    seconds = np.cumsum([window.seconds for window in reversed(windows)])
    for count in np.flatnonzero(seconds >= least_speech)[:RECENT_RUNS].tolist():
        yield Run(count + 1, decoder.weigh_together(windows[-count - 1 :]).answer)


def new_turn(runs: Sequence[Run], language: str, threshold: float) -> Run | None:
    """The likeliest run, if the probability that one other language began with any of them reaches the threshold."""
    answers = sorted(runs[0].answer.probabilities)
    chances = np.array([[run.answer.probabilities[name] for name in answers] for run in runs])
    chances, old = chances.clip(LEAST_PROBABILITY), answers.index(language)
    odds = chances / chances[:, [old]] * CHANGE_PRIOR / max(len(answers) - 1, 1)
    odds[:, old] = 0
    likeliest = int(odds.sum(axis=0).argmax())
    best = runs[int(odds[:, likeliest].argmax())]
    is_sure = odds[:, likeliest].sum() >= threshold * (1 + odds.sum())
    return best if is_sure and best.answer.language != language else None
