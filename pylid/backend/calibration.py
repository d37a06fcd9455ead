"""Calibration and fusion are one thing: multi-class logistic regression over one or more systems' scores.

    log-likelihood(language) = Σ over subscores s of weight(s, seconds) · score(s, language) + bias(language)

A weight is a sum of terms that grow with the speech and level off. None is negative, so more speech never
makes an answer less sure, and a system that adds nothing gets zero.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.durations import HALF_WAY_SECONDS, duration_terms
from pylid.backend.metrics import balanced_weights
from pylid.backend.posteriors import log_posteriors
from pylid.backend.unknown import UnknownDetector

# The precisions of Gaussian priors, against a clip's worth of evidence each.
WEIGHT_PENALTY = 0.02
UNEVEN_PENALTY = 10.0  # on doubtful trials, for how far the subscores' weights differ from each other
BIAS_PENALTY = 3.0  # against a voice's worth
MAX_FITTED = 8000  # trials; more would make the parameters no surer
FITTED_A_LANGUAGE = 660  # if that is more
MIN_GAIN = 1.5  # nats over all dev clips: what a system must save to be worth running

# From the names of some systems, the factor by which their loss counts for more because of the time that they take.
Price = Callable[[Sequence[str]], float]


def free(_: Sequence[str]) -> float:
    return 1.0


@dataclass(frozen=True)
class Calibration:
    inputs: tuple[str, ...]  # the systems whose subscores it weighs, in order
    weights: np.ndarray  # (subscores, terms)
    bias: np.ndarray  # (languages,)
    longest: float  # seconds; dev says nothing about how sure to be beyond
    unknown_below: float = (
        0.0  # without a detector, the probability under which an answer may be called unknown
    )
    unknown: UnknownDetector | None = None

    def __post_init__(self) -> None:
        check_shapes(self, weights=("subscores", len(HALF_WAY_SECONDS)), bias=("languages",))
        if not self.longest > 0:
            raise ValueError("a calibration holds for no length of speech")

    def apply(self, scores: Mapping[str, np.ndarray], seconds: np.ndarray) -> np.ndarray:
        """(trials, languages) from each input's (trials, subscores, languages). No speech gives zeros."""
        weights = duration_terms(np.minimum(seconds, self.longest)) @ self.weights.T
        combined = (weights[:, :, None] * _subscores(scores, self.inputs)).sum(axis=1) + self.bias
        return np.where(seconds[:, None] > 0, combined, 0.0)


@dataclass(frozen=True)
class DevTrials:
    """Labelled trials with speech, and what is known of them besides their scores."""

    labels: np.ndarray
    seconds: np.ndarray
    weights: np.ndarray  # they sum to the number of clips, since cuts of a clip repeat its evidence
    folds: np.ndarray  # by speaker
    speakers: np.ndarray  # a number for each
    doubtful: bool = False  # too few, or too like train, to choose among systems by

    def sample(self, without_fold: int | None = None) -> tuple[np.ndarray, "DevTrials"]:
        """The rows to fit on, and their trials."""
        rows = np.flatnonzero(self.folds != without_fold)
        most = max(MAX_FITTED, FITTED_A_LANGUAGE * len(np.unique(self.labels)))
        rows = np.sort(np.random.default_rng(0).permutation(rows)[:most])
        labels, weights = self.labels[rows], self.weights[rows]
        # Evened out again, or a fit would learn to avoid the languages that the missing fold is rich in.
        weights = balanced_weights(labels, weights) * weights.sum()
        return rows, DevTrials(
            labels, self.seconds[rows], weights, self.folds[rows], self.speakers[rows], self.doubtful
        )

    def voices(self, languages: int) -> np.ndarray:
        """How many speakers each language has."""
        return np.bincount(
            np.unique(self.speakers * languages + self.labels) % languages, minlength=languages
        )


def _subscores(scores: Mapping[str, np.ndarray], inputs: Sequence[str]) -> np.ndarray:
    subscores = np.concatenate([scores[name] for name in inputs], axis=1, dtype=float)
    return subscores - subscores.mean(axis=2, keepdims=True)


def smoothed_targets(trials: DevTrials, languages: int) -> np.ndarray:
    """Laplace's rule of succession: a dev set with no errors still does not prove certainty."""
    doubt = 1 / (trials.weights.sum() + 2)
    return np.where(np.eye(languages, dtype=bool), 1 - doubt, doubt / (languages - 1))[trials.labels]


def _regress(
    scores: Mapping[str, np.ndarray], inputs: Sequence[str], trials: DevTrials
) -> tuple[Calibration, float]:
    from scipy.optimize import minimize

    subscores = _subscores(scores, inputs)
    terms = duration_terms(trials.seconds)
    spread = subscores.std(axis=(0, 2)).clip(1e-12)
    subscores /= spread[:, None]
    languages = subscores.shape[2]
    shape = len(spread), terms.shape[1]
    count = shape[0] * shape[1]  # the parameters are this many weights, and then a bias a language
    targets = smoothed_targets(trials, languages) * trials.weights[:, None]
    # A bias from one voice would be that voice's. The others sum to zero, or together they would stand in for it.
    voices = trials.voices(languages)
    is_free = voices > 1
    centring = np.diag(is_free) - np.outer(is_free, is_free) / max(is_free.sum(), 1)
    clips_a_voice = (trials.weights.sum() / languages / voices.clip(1)).clip(1)
    penalties = np.r_[np.full(count, WEIGHT_PENALTY), BIAS_PENALTY * clips_a_voice]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:count].reshape(shape)
        logs = log_posteriors(
            ((terms @ weights.T)[:, None] @ subscores)[:, 0] + centring @ parameters[count:]
        )
        errors = np.exp(logs) * trials.weights[:, None] - targets
        of_weights = (subscores @ errors[..., None])[..., 0].T @ terms
        gradient = np.r_[of_weights.ravel(), centring @ errors.sum(axis=0)]
        pull = penalties * parameters
        pull[:count] += trials.doubtful * UNEVEN_PENALTY * (weights - weights.mean(axis=0)).ravel()
        return pull @ parameters / 2 - np.vdot(targets, logs), gradient + pull

    bounds = [(0, None)] * count + [(None, None)] * languages
    fit = minimize(
        loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-10}
    )
    weights, bias = fit.x[:count].reshape(shape) / spread[:, None], centring @ fit.x[count:]
    return Calibration(tuple(inputs), weights, bias, float(trials.seconds.max())), fit.fun


def fit_calibration(
    scores: Mapping[str, np.ndarray], dev: DevTrials, price: Price = free, without_fold: int | None = None
) -> Calibration:
    """Fit on all the systems, then drop them one by one while what they gain is not worth their price."""
    rows, trials = dev.sample(without_fold)
    scores = {name: each[rows] for name, each in scores.items()}
    best, loss = _regress(scores, list(scores), trials)
    while len(best.inputs) > 1:
        owners = np.repeat(best.inputs, [scores[name].shape[1] for name in best.inputs])
        busy = tuple(name for name in best.inputs if best.weights[owners == name].any()) or best.inputs[-1:]
        if busy != best.inputs:  # those with no weight go at once, and the fit stands
            best = replace(best, inputs=busy, weights=best.weights[np.isin(owners, busy)])
            continue
        if trials.doubtful:
            break
        fits = [_regress(scores, [other for other in busy if other != name], trials) for name in busy]
        smaller, its_loss = min(fits, key=lambda fit: fit[1] * price(fit[0].inputs))
        if its_loss * price(smaller.inputs) > (loss + MIN_GAIN) * price(best.inputs):
            break
        best, loss = smaller, its_loss
    return best


def cross_validate(scores: Mapping[str, np.ndarray], trials: DevTrials, price: Price = free) -> np.ndarray:
    """Each trial's log-likelihoods from a fit, choice of systems included, that left out its speaker."""
    out = np.zeros((len(trials.labels), next(iter(scores.values())).shape[2]))
    for fold in np.unique(trials.folds):
        calibration = fit_calibration(scores, trials, price, without_fold=fold)
        rows = trials.folds == fold
        held_out = {name: scores[name][rows] for name in calibration.inputs}
        out[rows] = calibration.apply(held_out, trials.seconds[rows])
    return out
