"""Whether a changed model does better than the one that it came from, on clips that neither has learnt from."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pylid.backend.posteriors import log_posteriors
from pylid.report.text import aligned

MOST_NATS = 10.0  # that one clip costs, so that a wrong label decides nothing


class Outcomes(NamedTuple):
    """For each clip."""

    wrong: np.ndarray
    nats: np.ndarray  # minus the log of its own language's probability


def outcomes(truth: Sequence[str], languages: Sequence[str], scores: np.ndarray) -> Outcomes:
    """From (clips, languages) log-likelihoods. A clip in any other language is wrong."""
    is_own = np.equal.outer(np.array(truth), np.array(languages))
    own = np.where(is_own, log_posteriors(scores), -np.inf).max(axis=1)
    return Outcomes(~is_own[np.arange(len(scores)), scores.argmax(axis=1)], np.minimum(-own, MOST_NATS))


def helps(before: Outcomes, after: Outcomes) -> bool:
    """It makes no more errors, and its probabilities are better by over a standard error."""
    return is_clear(before.nats - after.nats) and bool(after.wrong.sum() <= before.wrong.sum())


def is_clear(gains: np.ndarray) -> bool:
    """Whether their mean is over a standard error."""
    return len(gains) > 1 and bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))


def before_and_after(truth: Sequence[str], known: Iterable[str], before: Outcomes, after: Outcomes) -> str:
    """A table of error by language. `known` are the languages that the model had."""
    labels, rows = np.array(truth), [["language", "clips", "error before %", "error after %"]]
    is_old = np.isin(labels, list(known))
    groups = {name: labels == name for name in sorted({*truth})} | {"(old)": is_old, "(new)": ~is_old}
    for name, own in groups.items():
        if own.any():
            was, now = (f"{100 * each.wrong[own].mean():.1f}" for each in (before, after))
            rows.append([name, str(own.sum()), was if is_old[own].any() else "-", now])
    return f"On held-out speakers of the sample:\n{aligned(rows)}"
