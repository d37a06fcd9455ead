"""How much likelier a trial is in some other language than in the model's: a logistic regression.

It weighs what the verifiers think of the best language or, with none, its lead over the rest. As in calibration,
each weight grows with the speech and none is negative. Every dev trial also plays an out-of-set one, with its own
language struck from the model. Real out-of-set trials, where the corpus has some, take up to half of that side.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.durations import HALF_WAY_SECONDS, duration_terms
from pylid.backend.posteriors import log_likelihood_ratios, log_posteriors

PENALTY = (
    0.1  # the precision of a Gaussian prior on each standardised weight, against a clip's worth of evidence
)
# A model's languages differ more from each other than strangers do from them, so this share is taken to look in set.
RELATIVES = 0.08
HALF_WORTH_CLIPS = 50  # this many real out-of-set clips get half of the share that very many would


class Heard(NamedTuple):
    """All that is known of some trials."""

    log_likelihoods: np.ndarray  # (trials, languages), calibrated
    evidence: Mapping[str, np.ndarray]  # by verifier: (trials, kinds, languages)
    seconds: np.ndarray


@dataclass(frozen=True)
class UnknownDetector:
    inputs: tuple[str, ...]  # the verifiers that it reads, in order
    weights: np.ndarray  # (their kinds of evidence, or 1 for the lead; terms)
    bias: np.ndarray  # (1 + terms,)
    longest: float  # seconds

    def __post_init__(self) -> None:
        terms = len(HALF_WAY_SECONDS)
        check_shapes(self, weights=("clues", terms), bias=(1 + terms,))

    def log_ratios(self, heard: Heard) -> np.ndarray:
        """For each trial, the log of its likelihood out of set over its likelihood in set."""
        terms = duration_terms(np.minimum(heard.seconds, self.longest))
        for_known = (terms @ self.weights.T * _clues(heard, self.inputs)).sum(axis=1)
        return self.bias[0] + terms @ self.bias[1:] - for_known


def _clues(heard: Heard, inputs: Sequence[str]) -> np.ndarray:
    """(trials, clues), each higher in set. A language's evidence counts by its posterior."""
    if not inputs:
        return log_likelihood_ratios(heard.log_likelihoods).max(axis=1, keepdims=True)
    posteriors = np.exp(log_posteriors(heard.log_likelihoods))[..., None]
    return np.hstack([(heard.evidence[name] @ posteriors)[..., 0] for name in inputs])


def fit_unknown(
    dev: Heard, labels: np.ndarray, weights: np.ndarray, strangers: Heard | None = None, clips: int = 0
) -> UnknownDetector:
    """`weights` sum to dev's clips. `strangers` are real out-of-set trials, from that many `clips`."""
    from scipy.optimize import minimize

    own = np.eye(dev.log_likelihoods.shape[1], dtype=bool)[labels]
    struck = dev._replace(log_likelihoods=np.where(own, -np.inf, dev.log_likelihoods))
    real = 0.5 * clips / (clips + HALF_WORTH_CLIPS)
    played = weights * (1 - real)
    groups = [(dev, weights, 0.0), (struck, played * (1 - RELATIVES), 1.0), (dev, played * RELATIVES, 1.0)]
    if strangers:
        count = len(strangers.seconds)
        groups.append((strangers, np.full(count, real * weights.sum() / count), 1.0))
    inputs = tuple(dev.evidence)
    clues = np.vstack([_clues(heard, inputs) for heard, _, _ in groups])
    terms = duration_terms(np.concatenate([heard.seconds for heard, _, _ in groups]))
    worth = np.concatenate([each for _, each, _ in groups])
    doubt = 1 / (weights.sum() + 2)  # Laplace's rule of succession
    targets = np.concatenate([np.full(len(each), abs(side - doubt)) for _, each, side in groups])

    # Struck languages flatter Whisper's own opinion, which a joint fit would rely on alone. So each clue counts by
    # how far it parts the two sides by itself, and only their sum is fitted.
    sides = [np.average(clues, axis=0, weights=worth * side) for side in (1 - targets, targets)]
    within = np.average(
        (clues - np.where(targets[:, None] > 0.5, sides[1], sides[0])) ** 2, axis=0, weights=worth
    )
    slopes = (sides[0] - sides[1]).clip(0) / within.clip(1e-12)
    summed = clues @ slopes
    centre, spread = summed.mean(), max(summed.std(), 1e-9)
    design = np.column_stack([np.ones(len(terms)), terms, ((centre - summed) / spread)[:, None] * terms])
    biases = 1 + terms.shape[1]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        ratios = design @ parameters
        softplus = np.logaddexp(0, ratios)
        gradient = (worth * (np.exp(ratios - softplus) - targets)) @ design + PENALTY * parameters
        return worth @ (softplus - targets * ratios) + PENALTY * parameters @ parameters / 2, gradient

    bounds = [(None, None)] * biases + [(0, None)] * (design.shape[1] - biases)
    fit = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    fitted = fit[biases:] / spread
    bias = fit[:biases] + np.r_[0, centre * fitted]
    return UnknownDetector(inputs, np.outer(slopes, fitted), bias, float(dev.seconds.max()))
