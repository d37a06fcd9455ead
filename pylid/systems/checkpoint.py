"""The system `whisper`: a checkpoint's own language logits, with no training, and any languages that were added to it.

An added language starts from the mixture of Whisper's languages that its clips were taken for. It then gains or loses
by how much nearer the pooled row is to its mean than to that of any language of the background.
"""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.calibration import Calibration
from pylid.backend.posteriors import log_posteriors
from pylid.backend.unknown import UnknownDetector
from pylid.nets.whisper_languages import CODES
from pylid.systems.background import Background
from pylid.systems.growth import Sample, grown
from pylid.systems.pretrained import FEATURES, SMALLEST_SHARE, PretrainedSystem
from pylid.systems.table import UNTRAINED
from pylid.systems.verifier import Verifier

NAME = UNTRAINED.name
LEAD_GAIN, LEAD_BIAS = 30.0, 3.0  # from its lead in cosine to logits
HALF_TRUSTED_CLIPS = 20  # a sample of this many moves the offsets half way


@dataclass(frozen=True)
class CheckpointSystem:
    languages: tuple[str, ...]
    dimension: int
    mixtures: np.ndarray  # (languages, logits): a single 1 for each of Whisper's own
    offsets: np.ndarray  # of the logits, which favour its big languages
    learnt: PretrainedSystem | None = None  # of the added languages among the background's
    feature_names = (FEATURES,)
    subscores = 1

    def __post_init__(self) -> None:
        check_shapes(self, mixtures=(len(self.languages), "logits"), offsets=("logits",))
        if self.learnt and self.learnt.dimension != self.dimension:
            raise ValueError("the added languages do not fit the checkpoint")

    @classmethod
    def of(cls, dimension: int, offsets: np.ndarray) -> "CheckpointSystem":
        codes = CODES[: len(offsets)]
        return cls(
            tuple(sorted(codes)),
            dimension,
            np.eye(len(offsets), dtype=np.float32)[np.argsort(codes)],
            offsets,
        )

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        row = features[FEATURES].mean(axis=0, dtype=float)
        scores = np.log(self.mixtures @ self.posteriors(row) + SMALLEST_SHARE)
        if self.learnt:
            ours, added, rivals = self._places
            cosines = self._cosines.score(features)[0]
            scores[ours] += LEAD_GAIN * (cosines[added] - cosines[rivals].max()) + LEAD_BIAS
        return scores[None]

    def posteriors(self, rows: np.ndarray) -> np.ndarray:
        return np.exp(log_posteriors(rows[..., -len(self.offsets) :].astype(float) - self.offsets))

    @functools.cached_property
    def _cosines(self) -> Verifier:
        assert self.learnt
        return Verifier.of(self.learnt, None)

    @functools.cached_property
    def cut(self) -> np.ndarray:
        """Flags of Whisper's languages that it no longer names."""
        return ~np.isin(CODES[: len(self.offsets)], self.languages)

    @functools.cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Flags of the added languages among ours and among the learnt ones, and of the background's among those."""
        assert self.learnt
        names, added = self.learnt.languages, self.learnt.added
        ours = np.isin(self.languages, added)
        return ours, np.isin(names, np.array(self.languages)[ours]), ~np.isin(names, added)

    def keeping(self, places: Sequence[int]) -> "CheckpointSystem":
        return replace(
            self, languages=tuple(self.languages[place] for place in places), mixtures=self.mixtures[places]
        )

    def grown(self, sample: Sample, background: Background) -> "CheckpointSystem":
        """Moved to the channel of the sample's old languages, and with its new ones."""
        moved = replace(self, offsets=self.offsets + self._shift(sample, background))
        new = sorted({*sample.languages.tolist()} - {*self.languages})
        if not new:
            return moved
        learnt = self.learnt or background.as_system()
        # A language that was cut from this model, or that only the background has, is learnt afresh.
        learnt = learnt.keeping([place for place, name in enumerate(learnt.languages) if name not in new])
        learnt = grown(learnt, sample.only(np.isin(sample.languages, [*new, *learnt.languages])), None)
        answers = np.array([sample.shares(name) for name in new]) @ moved.posteriors(sample.rows).mean(axis=1)
        mixtures = np.vstack([self.mixtures, answers], dtype=np.float32)
        joined = replace(moved, languages=(*self.languages, *new), mixtures=mixtures, learnt=learnt)
        return joined.keeping(np.argsort(joined.languages).tolist())

    def _shift(self, sample: Sample, background: Background) -> np.ndarray:
        """How the logits of other languages have moved, in those that the sample and the background share."""
        count, codes = len(self.offsets), np.array(CODES[: len(self.offsets)])
        shared = [
            name for name in background.languages if name in self.languages and name in sample.languages
        ]
        if not shared:
            return np.zeros(count)
        now = np.array([sample.shares(name) for name in shared]) @ sample.rows[:, :, -count:].mean(axis=1)
        before = background.means[[*map(background.languages.index, shared)], -count:].astype(float)
        moves = now - now.mean(axis=1, keepdims=True) - before
        # A poor channel flattens each language's own pattern of logits. That part would favour the sample's languages.
        own = before - background.offsets
        moves -= own * ((moves * own).sum(axis=1) / (own**2).sum(axis=1))[:, None]
        clips = np.isin(sample.languages, shared).sum()
        moved = moves.mean(axis=0) * ~np.isin(codes, shared) * clips / (clips + HALF_TRUSTED_CLIPS)
        return background.offsets + moved - self.offsets


@dataclass(frozen=True)
class Remainder:
    """The verifier of a checkpoint that was cut down: each language's lead over those of Whisper's that were cut."""

    system: CheckpointSystem
    feature_names = (FEATURES,)
    kinds = 1

    @property
    def dimension(self) -> int:
        return self.system.dimension

    @property
    def languages(self) -> tuple[str, ...]:
        return self.system.languages

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        posteriors = self.system.posteriors(features[FEATURES].mean(axis=0))
        return self.system.score(features) - np.log(posteriors[self.system.cut].mean() + SMALLEST_SHARE)

    def detector(self, name: str, calibration: Calibration) -> UnknownDetector:
        """The cut languages' mean likelihood over the others', for which the best of those stands."""
        bias = np.r_[np.log(len(self.languages)), 0 * calibration.weights[0]]
        return UnknownDetector((name,), calibration.weights, bias, calibration.longest)
