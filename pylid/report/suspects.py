"""The clips whose labels are probably wrong, from scores by models that never heard their speakers."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from pylid.backend import posteriors
from pylid.backend.posteriors import log_likelihood_ratios, log_posteriors
from pylid.backend.trials import Trial
from pylid.io.audio import Source

SUSPECT_COLUMNS = (
    "path",
    "set",
    "label",
    "answer",
    "doubt",
    "label_probability",
    "start",
    "end",
    "channel",
    "speaker",
    "clip",
)
USUAL_WRONG, USUAL_WORTH = 0.005, 100  # the share of wrong labels that is expected, and its weight in clips


@dataclass(frozen=True)
class Suspect:
    set: str
    clip: Trial
    source: Source
    answer: str
    label_probability: float  # from the audio alone
    log_odds: float  # that the label is wrong

    @property
    def doubt(self) -> float:
        return float(_probabilities(np.array(self.log_odds)))

    def row(self) -> list[object]:
        source, labels = self.source, [self.set, self.clip.language, self.answer]
        place = [source.start if source.is_segment else None, source.end, source.channel]
        numbers = [
            f"{self.doubt:.4f}",
            f"{self.label_probability:.2g}",
            *("" if each is None else each for each in place),
        ]
        return [source.name, *labels, *numbers, self.clip.speaker, self.clip.key]


def _probabilities(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def wrong_label_odds(ratios: np.ndarray) -> np.ndarray:
    """From the log-likelihood ratio of each clip's label. The share of wrong labels is estimated by EM."""
    share = USUAL_WRONG
    for _ in range(50):
        odds = posteriors.log_odds(share) - ratios
        share = (_probabilities(odds).sum() + USUAL_WRONG * USUAL_WORTH) / (len(ratios) + USUAL_WORTH)
    return odds


def suspects_in(
    name: str,
    languages: Sequence[str],
    trials: Sequence[Trial],
    scores: np.ndarray,
    sources: Mapping[str, Source],
) -> list[Suspect]:
    """A set's clips for which the calibrated scores name another language."""
    rows = [
        at for at, each in enumerate(trials) if each.frames and not each.pieces and each.language in languages
    ]
    if not rows:
        return []
    clips, scores = [trials[row] for row in rows], scores[rows]
    own = np.arange(len(rows)), np.array([languages.index(clip.language) for clip in clips])
    log_odds, probabilities = (
        wrong_label_odds(log_likelihood_ratios(scores)[own]),
        np.exp(log_posteriors(scores)[own]),
    )
    return [
        Suspect(
            name,
            clips[at],
            sources[clips[at].key],
            languages[scores[at].argmax()],
            probabilities[at],
            log_odds[at],
        )
        for at in np.flatnonzero(scores.argmax(axis=1) != own[1])
    ]


def address_of(source: Source, folder: Path) -> str:
    """By which a page in that folder plays a clip; empty if it is no plain file.

    It is relative, so it still holds on a mounted share, and tells a reader as little of the machine as it can.
    """
    if source.is_command or source.is_archived:
        return ""
    span = (
        f"#t={source.start:.3f}" + (f",{source.end:.3f}" if source.end else "") if source.is_segment else ""
    )
    return f"./{quote(os.fsencode(os.path.relpath(source.location, folder.resolve())))}{span}"
