"""From (trials, languages) natural-log likelihoods to posteriors and likelihood ratios."""

import numpy as np


def log_sum_exp(values: np.ndarray) -> np.ndarray:
    peak = values.max(axis=-1, keepdims=True)
    return peak + np.log(np.exp(values - peak).sum(axis=-1, keepdims=True))


def log_posteriors(scores: np.ndarray) -> np.ndarray:
    """At equal priors."""
    return scores - log_sum_exp(scores)


def log_odds(probabilities: np.ndarray | float) -> np.ndarray:
    return np.log(probabilities / (1 - probabilities))


def top_probabilities(scores: np.ndarray) -> np.ndarray:
    """The posterior of each trial's best language."""
    return np.exp(log_posteriors(scores).max(axis=1))


def log_likelihood_ratios(scores: np.ndarray) -> np.ndarray:
    """Each language against the mean likelihood of the others."""
    count = scores.shape[-1]
    if count == 1:
        return np.zeros_like(scores)
    nothing = np.full_like(scores[..., :1], -np.inf)
    before = np.logaddexp.accumulate(np.concatenate([nothing, scores[..., :-1]], axis=-1), axis=-1)
    after = np.logaddexp.accumulate(np.concatenate([nothing, scores[..., :0:-1]], axis=-1), axis=-1)
    return scores - np.logaddexp(before, after[..., ::-1]) + np.log(count - 1)
