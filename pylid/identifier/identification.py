"""From calibrated log-likelihoods to an answer."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pylid.backend.posteriors import log_likelihood_ratios, log_posteriors
from pylid.errors import PylidError

NO_SPEECH, UNKNOWN = "none", "unknown"


@dataclass(frozen=True)
class Identification:
    """The answer for one clip.

    language: the likeliest one; "none" if there is no speech; "unknown" only where that was asked for.
    probability: of the likeliest language; 0 if there is no speech.
    probabilities: by language, likeliest first.
    llrs: by language, the natural log of its likelihood over the mean of the others'. Priors play no part.
    speech_seconds: how much of the clip was speech.
    """

    language: str
    probability: float
    probabilities: dict[str, float]
    llrs: dict[str, float]
    speech_seconds: float


class Decider:
    """Chooses among some of a model's languages, under the user's priors."""

    def __init__(
        self, known: Sequence[str], languages: Iterable[str] | None, priors: Mapping[str, float] | None
    ) -> None:
        spelling = {name.casefold(): name for name in known}

        def spelt(name: str) -> str:
            if name.strip().casefold() not in spelling:
                raise PylidError(f"the model has no language {name!r}; choose among {', '.join(known)}")
            return spelling[name.strip().casefold()]

        listed = languages.split(",") if isinstance(languages, str) else languages
        allowed = set(known if listed is None else map(spelt, listed))
        weights = {spelt(name): weight for name, weight in (priors or {}).items()}
        if not all(0 <= weight < math.inf for weight in weights.values()):
            raise PylidError("a prior is negative or no number; give weights such as de=3,en=1")
        self.languages = [name for name in known if name in allowed and weights.get(name, 1)]
        if not self.languages:
            raise PylidError("no language is left to choose; allow at least one, with a prior above 0")
        self.columns = [known.index(name) for name in self.languages]
        self.log_priors = np.log([weights.get(name, 1.0) for name in self.languages])

    def decide(self, log_likelihoods: np.ndarray, seconds: float, is_unknown: bool = False) -> Identification:
        allowed = log_likelihoods[self.columns]
        probabilities = np.exp(log_posteriors(allowed + self.log_priors))
        order = np.argsort(-probabilities, kind="stable").tolist()
        ratios = log_likelihood_ratios(allowed)
        by_language = {self.languages[index]: float(probabilities[index]) for index in order}
        llrs = {self.languages[index]: float(ratios[index]) for index in order}
        if not seconds:
            return Identification(NO_SPEECH, 0.0, by_language, llrs, 0.0)
        best = self.languages[order[0]]
        return Identification(UNKNOWN if is_unknown else best, by_language[best], by_language, llrs, seconds)
