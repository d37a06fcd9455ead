"""Parallel phone recognition (Timoshenko, section 2): the system ppr-min, and the input of ppr."""

import threading
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace

import numpy as np

from pylid.additive import Additive
from pylid.errors import PylidError
from pylid.frontend.cepstral import Cepstral
from pylid.hmm.recogniser import Recogniser, Recognition, zero_gram
from pylid.hmm.training import PathStats
from pylid.systems.gmm import POOLED

FEATURES = "mfcc"


def _identity(part: object) -> Hashable:
    """Of every field. Arrays count by their ids, since systems that were loaded from one file share them."""
    if is_dataclass(part):
        return tuple(_identity(getattr(part, field.name)) for field in fields(part))
    return id(part) if isinstance(part, np.ndarray) else part


class _LastTrial(threading.local):
    """Remembers one trial's best paths, so that systems with the same recognisers decode it once."""

    frames: np.ndarray | None = None

    def __call__(self, recogniser: Recogniser, frames: np.ndarray) -> Recognition:
        if frames is not self.frames:
            self.frames, self._paths = frames, dict[Hashable, tuple[Recogniser, Recognition]]()
        key = _identity(recogniser)
        if key not in self._paths:  # the entry keeps the arrays alive, so no others get their ids
            self._paths[key] = recogniser, recogniser.recognise(frames)
        return self._paths[key][1]


recognise_once = _LastTrial()


@dataclass(frozen=True)
class PprSystem:
    languages: tuple[str, ...]  # POOLED for one recogniser of all speech
    recognisers: tuple[Recogniser, ...]
    front_end: Cepstral  # so that another run can make features that fit
    seed: Recogniser | None = None  # where a new language starts
    feature_names = (FEATURES,)
    subscores = 1

    def __post_init__(self) -> None:
        if len(self.languages) != len(self.recognisers):
            raise ValueError("the languages and their recognisers do not fit each other")
        if len({each.gmms.dimension for each in (*self.recognisers, self.seed) if each}) != 1:
            raise ValueError("the recognisers take different features")

    @property
    def dimension(self) -> int:
        return self.recognisers[0].gmms.dimension

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """The paper's normalised score, negated: a frame's best state is the best in any recogniser."""
        frames = features[FEATURES]
        paths = [recognise_once(recogniser, frames) for recogniser in self.recognisers]
        ceiling = np.max([path.best for path in paths], axis=0).sum(dtype=float)
        return (np.array([[path.log_likelihood for path in paths]]) - ceiling) / len(frames)

    def keeping(self, places: Sequence[int]) -> "PprSystem":
        recognisers = tuple(self.recognisers[place] for place in places)
        return PprSystem(
            tuple(self.languages[place] for place in places), recognisers, self.front_end, self.seed
        )

    def owner(self, language: str) -> str:
        """Whose recogniser decodes a language."""
        if self.languages != POOLED and language not in self.languages:
            raise PylidError(
                f"the model has no recogniser for {language}; it has {', '.join(self.languages)}"
            )
        return POOLED[0] if self.languages == POOLED else language

    def recogniser(self, language: str) -> Recogniser:
        return self.recognisers[self.languages.index(self.owner(language))]

    @property
    def multilingual(self) -> Recogniser:
        """The recogniser for speech in any language."""
        if len(self.recognisers) > 1 and self.seed is None:
            raise PylidError("the model has no seed; give one that run.sh trained, or exp/seed/final.mdl")
        return self.seed or self.recognisers[0]

    def as_seed(self) -> "PprSystem":
        return PprSystem(POOLED, (self.multilingual,), self.front_end)

    def for_languages(self, languages: tuple[str, ...], zero_grams: bool = False) -> "PprSystem":
        """Priors for adaptation. A new language starts from the seed, which transcribes with a zero-gram."""
        if self.languages != POOLED:
            check_has_languages(languages, self.languages)

        def start(language: str) -> Recogniser:
            if language in self.languages:
                return self.recogniser(language)
            seed = self.multilingual
            return replace(seed, bigram=zero_gram(len(seed.phones))) if zero_grams else seed

        seed = self.multilingual if self.languages == POOLED else self.seed
        return PprSystem(languages, tuple(map(start, languages)), self.front_end, seed)


def check_has_languages(given: tuple[str, ...], known: tuple[str, ...]) -> None:
    if missing := sorted({*known} - {*given}):
        raise PylidError(
            f"the data has no {', '.join(missing)}; give some clips of every language of the model"
        )


@dataclass(frozen=True)
class PhoneStats(Additive):
    languages: tuple[str, ...]
    paths: dict[str, PathStats]  # of the languages that the job had
    transcribed: int = 0  # clips
    untranscribed: int = 0

    def of(self, language: str, recogniser: Recogniser, may_have_grown: bool = False) -> PathStats:
        stats, compared = self.paths.get(language), slice(None, None, 2 if may_have_grown else 1)
        if stats is None or stats.gaussians.sums.shape[compared] != recogniser.gmms.means.shape[compared]:
            raise PylidError(
                f"the statistics do not fit the recogniser of {language}; give those of every job"
            )
        return stats

    def summary(self) -> str:
        frames = sum(each.gaussians.frames for each in self.paths.values())
        objective = sum(each.gaussians.objective for each in self.paths.values()) / max(frames, 1)
        clips = f"{self.transcribed} clips aligned, {self.untranscribed} decoded, "
        counted = clips if self.transcribed + self.untranscribed else "a sample of "
        return f"{counted}{frames:.0f} frames, log-likelihood {objective:.4f} a frame"
