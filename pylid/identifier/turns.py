"""From each window's log-likelihoods to its language: an HMM whose transitions are learnt from the recording itself.

Between two windows a new turn begins with a probability that depends on the pause there. A turn takes its language
by the recording's own shares. EM fits both, so a lecture comes out steady and a quick exchange does not.
"""

from typing import NamedTuple

import numpy as np

from pylid.backend.posteriors import log_posteriors

PAUSE_EDGES = (0.05, 0.5, 1.0)  # seconds. They part no pause from a short, a medium and a long one
USUAL_RATES = np.array([0.01, 0.03, 0.1, 0.15])  # of new turns at each
RATES_WORTH = np.array([40.0, 12.0, 3.0, 3.0])  # the pauses that those count as
SHARES_WORTH = 6.0  # the turns that the user's priors count as
FIRST_RATES = np.array([0.05, 0.2, 0.5, 0.5])  # EM finds few changes from many, but not many from few
ITERATIONS = 12


class Transitions(NamedTuple):
    stay: np.ndarray  # (windows,): the weight of keeping the language of the window before
    turn: np.ndarray  # (windows,): that of a new turn, whose language may be the same
    shares: np.ndarray  # (answers,)


def with_penalty(windows: int, log_priors: np.ndarray, penalty: float) -> Transitions:
    """A change to the likeliest language costs that many nats, wherever it is."""
    shares = np.exp(log_posteriors(log_priors))
    return Transitions(np.ones(windows), np.full(windows, np.exp(-penalty) / shares.max()), shares)


def estimated(scores: np.ndarray, pauses: np.ndarray, log_priors: np.ndarray) -> Transitions:
    """`pauses` are the seconds before each window."""
    kinds, priors = np.digitize(pauses, PAUSE_EDGES), np.exp(log_posteriors(log_priors))
    likelihoods = np.exp(log_posteriors(scores)).clip(1e-30)
    counts = np.bincount(kinds[1:], minlength=len(USUAL_RATES))
    rates, shares = FIRST_RATES, priors
    for _ in range(ITERATIONS):
        begun, evidence = turn_posteriors(likelihoods, Transitions(1 - rates[kinds], rates[kinds], shares))
        turns = np.bincount(kinds[1:], begun[1:].sum(axis=1), len(rates))
        rates = (turns + RATES_WORTH * USUAL_RATES) / (counts + RATES_WORTH)
        shares = (begun.sum(axis=0) + SHARES_WORTH * priors) / (begun.sum() + SHARES_WORTH)
    if np.log(likelihoods).sum(axis=0).max() > evidence:  # one language throughout explains it better
        rates, shares = 0 * rates, priors
    return Transitions(1 - rates[kinds], rates[kinds], shares)


def turn_posteriors(likelihoods: np.ndarray, transitions: Transitions) -> tuple[np.ndarray, float]:
    """By forward-backward: the probability that a turn in each language begins at each window, and the log evidence."""
    stay, turn, shares = transitions
    entering = turn[:, None] * shares
    entering[0] = shares
    scaled, forward = np.empty_like(likelihoods), np.zeros(len(shares))
    totals = np.empty(len(likelihoods))
    for t, row in enumerate(likelihoods):
        before = stay[t] * forward + entering[t]
        totals[t] = before @ row
        scaled[t] = row / totals[t]
        forward = before * scaled[t]
    after, backward = np.empty_like(likelihoods), np.ones(len(shares))
    for t in reversed(range(len(likelihoods))):
        after[t] = scaled[t] * backward
        backward = stay[t] * after[t] + entering[t] @ after[t]
    return entering * after, float(np.log(totals).sum())


def best_path(scores: np.ndarray, transitions: Transitions, may_repeat: bool = True) -> np.ndarray:
    """The language of each window, by Viterbi. If a turn `may_repeat` the language, that adds to staying."""
    stay, turn, shares = transitions
    entering = turn[:, None] * shares
    staying, entering = np.log(stay[:, None] + may_repeat * entering), np.log(entering.clip(1e-300))
    came_from, totals = np.empty(scores.shape, np.int32), scores[0] + np.log(shares)
    for t in range(1, len(scores)):
        kept, switched = totals + staying[t], totals.max() + entering[t]
        came_from[t] = np.where(kept >= switched, np.arange(len(totals)), totals.argmax())
        totals = np.maximum(kept, switched) + scores[t]
    path = [int(totals.argmax())]
    for t in range(len(scores) - 1, 0, -1):
        path.append(came_from[t, path[-1]])
    return np.array(path[::-1])
