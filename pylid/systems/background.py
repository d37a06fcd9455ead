"""What an encoder makes of many languages: the competitors of a model that has only a few, or no audio of its own."""

from dataclasses import dataclass

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.calibration import Calibration
from pylid.backend.linear import LinearClassifier
from pylid.backend.posteriors import log_posteriors
from pylid.backend.whitening import Spread
from pylid.systems.pretrained import PretrainedSystem, split_row

MOST_SHARE, HALF_SHARE_VOICES = 0.7, 300


def background_share(voices: float) -> float:
    """Of a covariance: a few speakers cannot show all the ways in which voices and microphones differ."""
    return MOST_SHARE / (1 + voices / HALF_SHARE_VOICES)


@dataclass(frozen=True)
class Background:
    """local/make_background.sh fits one."""

    languages: tuple[str, ...]
    clips: np.ndarray  # (languages,)
    means: np.ndarray  # (languages, columns of a pooled row), in float16; logits are less their own mean
    spreads: tuple[Spread, ...]  # within a language, for each part but the logits
    offsets: np.ndarray  # each of Whisper's logits, on average over speech in other languages
    calibration: Calibration | None  # of the logits less their offsets

    def __post_init__(self) -> None:
        check_shapes(self, clips=(len(self.languages),), means=(len(self.languages), sum(self.widths)))

    @property
    def widths(self) -> list[int]:
        return [*(len(each.deviations) for each in self.spreads), len(self.offsets)]

    @property
    def centres(self) -> list[np.ndarray]:
        """Of all speech, for each part but the logits."""
        return split_row(self.means.mean(axis=0, dtype=np.float32), self.widths)[:-1]

    def as_system(self) -> PretrainedSystem:
        """To grow from: it has no weights yet."""
        *parts, logits = split_row(self.means.astype(np.float32), self.widths)
        classifiers = tuple(
            LinearClassifier(0 * means, np.zeros(len(means)), means, spread.deviations, spread.factors)
            for means, spread in zip(parts, self.spreads, strict=True)
        )
        return PretrainedSystem(self.languages, (), self.clips, classifiers, np.exp(log_posteriors(logits)))
