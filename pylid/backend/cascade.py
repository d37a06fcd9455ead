"""A cascade: quick systems answer when they are sure enough, and the slow one otherwise."""

from dataclasses import dataclass

import numpy as np

from pylid.backend.calibration import Calibration
from pylid.backend.posteriors import log_posteriors


@dataclass(frozen=True)
class Cascade:
    first: Calibration  # of the quick systems
    threshold: float  # the least probability at which they answer
    loss: float  # what that was allowed to add to the error rate
    share: float  # of dev's trials that they then answered


def fit_cascade(
    first: Calibration, quick: np.ndarray, slow: np.ndarray, weights: np.ndarray, loss: float
) -> Cascade:
    """The lowest threshold that adds at most `loss` to the error rate, from both sides' held-out log-likelihoods.

    A point of error is only a few of dev's clips. So errors are not counted: a quick answer is charged what the slow
    system, which is calibrated, thinks that it lacks of the best answer's probability.
    """
    quick, slow = np.exp(log_posteriors(quick)), np.exp(log_posteriors(slow))
    lacking = slow.max(axis=1) - slow[np.arange(len(slow)), quick.argmax(axis=1)]
    sureness, shares = quick.max(axis=1), weights / weights.sum()
    order = np.argsort(-sureness, kind="stable")
    refused = sureness[order][np.cumsum((shares * lacking)[order]) > loss]
    # Dev says nothing of answers that are less sure than all of its own.
    threshold = float(np.nextafter(refused[0], np.inf) if len(refused) else sureness.min())
    return Cascade(first, threshold, loss, float(shares[sureness >= threshold].sum()))
