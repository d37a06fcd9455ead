"""From calibrated log-likelihoods to an answer."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pylid.answers import NO_SPEECH, UNKNOWN
from pylid.backend.calibration import Calibration
from pylid.backend.posteriors import log_likelihood_ratios, log_odds, log_posteriors, log_sum_exp
from pylid.backend.unknown import Heard
from pylid.errors import PylidError

UNKNOWN_PRIOR = 0.3


@dataclass(frozen=True)
class Identification:
    """The answer for one clip.

    language: the likeliest one; "none" if there is no speech; "unknown" only where that was asked for.
    probability: of that answer; 0 if there is no speech.
    probabilities: by language, likeliest first; "unknown" is among them where it was asked for.
    llrs: by language, the natural log of its likelihood over the mean of the others'. Priors play no part.
    speech_seconds: how much of the clip was speech.
    """

    language: str
    probability: float
    probabilities: dict[str, float]
    llrs: dict[str, float]
    speech_seconds: float


def spelt(name: str, known: Sequence[str]) -> str:
    """The one of a model's languages that a user means."""
    spelling = {language.casefold(): language for language in known}
    if name.strip().casefold() not in spelling:
        raise PylidError(f"the model has no language {name!r}; choose among {', '.join(known)}")
    return spelling[name.strip().casefold()]


class Decider:
    """Chooses among some of a model's languages, and perhaps `unknown`, under the user's priors."""

    def __init__(
        self,
        known: Sequence[str],
        languages: Iterable[str] | None,
        priors: Mapping[str, float] | None,
        unknown_prior: float | None = None,
    ) -> None:
        listed = languages.split(",") if isinstance(languages, str) else languages
        allowed = set(known) if listed is None else {spelt(name, known) for name in listed}
        weights = {spelt(name, known): weight for name, weight in (priors or {}).items()}
        if not all(0 <= weight < math.inf for weight in weights.values()):
            raise PylidError("a prior is negative or no number; give weights such as de=3,en=1")
        self.languages = [name for name in known if name in allowed and weights.get(name, 1)]
        if not self.languages:
            raise PylidError("no language is left to choose; allow at least one, with a prior above 0")
        if unknown_prior is not None and not 0 < unknown_prior < 1:
            raise PylidError(f"the prior of `unknown` is {unknown_prior}; give a share above 0 and under 1")
        self.columns = [known.index(name) for name in self.languages]
        self.log_priors = log_posteriors(np.log([weights.get(name, 1.0) for name in self.languages]))
        self.unknown_prior = unknown_prior
        self.answers, self.answer_priors = self.languages, self.log_priors
        if unknown_prior is not None:
            self.answers = [*self.languages, UNKNOWN]
            self.answer_priors = np.r_[self.log_priors, log_odds(unknown_prior)]

    def _unknown(self, calibration: Calibration, heard: Heard) -> float:
        """Half of out-of-set speech is taken to be in the excluded ones."""
        (scores,) = heard.log_likelihoods
        if not calibration.unknown:
            return self._by_threshold(calibration.unknown_below, scores)
        stranger = _log_mean_exp(scores) + calibration.unknown.log_ratios(heard)[0]
        excluded = np.delete(scores, self.columns)
        return _log_mean_exp(np.array([stranger, _log_mean_exp(excluded)])) if len(excluded) else stranger

    def _by_threshold(self, threshold: float, scores: np.ndarray) -> float:
        """The value that wins, at the default priors, when no allowed language reaches that posterior among all."""
        best = self.columns[int(scores[self.columns].argmax())]
        margin = log_odds(min(max(threshold, 1e-12), 1 - 1e-12)) - log_odds(UNKNOWN_PRIOR)
        return np.logaddexp.reduce(np.delete(scores, best)) + margin - math.log(len(self.columns))

    def of_answers(self, calibration: Calibration, heard: Heard) -> np.ndarray:
        """One trial's log-likelihood under each answer."""
        allowed = heard.log_likelihoods[0, self.columns]
        return np.r_[allowed, self._unknown(calibration, heard)] if self.unknown_prior else allowed

    def decide(self, log_likelihoods: np.ndarray, seconds: float) -> Identification:
        """From those of the answers."""
        probabilities = np.exp(log_posteriors(log_likelihoods + self.answer_priors))
        order = np.argsort(-probabilities, kind="stable").tolist()
        ratios = log_likelihood_ratios(log_likelihoods[: len(self.languages)])
        by_answer = {self.answers[index]: float(probabilities[index]) for index in order}
        llrs = {self.languages[index]: float(ratios[index]) for index in order if index < len(ratios)}
        if not seconds:
            return Identification(NO_SPEECH, 0.0, by_answer, llrs, 0.0)
        best = self.answers[order[0]]
        return Identification(best, by_answer[best], by_answer, llrs, seconds)


def _log_mean_exp(values: np.ndarray) -> float:
    return float(log_sum_exp(values)[0]) - math.log(len(values))
