"""Fits everything that is fitted on dev, and scores dev with fits that left out its speakers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pylid.backend.calibration import (
    Calibration,
    DevTrials,
    Price,
    cross_validate,
    fit_calibration,
    free,
)
from pylid.backend.cascade import Cascade, fit_cascade
from pylid.backend.metrics import balanced_weights
from pylid.backend.network import Network, fit_network
from pylid.backend.posteriors import log_posteriors, top_probabilities
from pylid.backend.trials import Trial
from pylid.backend.unknown import Heard, fit_unknown
from pylid.errors import PylidError
from pylid.hashing import stable_hash

FOLDS = 5
FUSION = "fusion"
REFUSED_OF_TWO = 0.1  # the share of dev that is called unknown when there is nothing to tell it by
LEAST_GAIN = 0.01  # the share of a guess's cross-entropy that a system must save to have learnt anything


@dataclass(frozen=True)
class Backends:
    networks: dict[str, Network]
    calibrations: dict[str, Calibration]
    dev_scores: dict[str, np.ndarray]  # out of fold: (trials, languages)
    dev_bits: dict[str, float]  # their cross-entropy over all lengths

    def best(self, price: Price = free) -> str:
        """Fusion has made its own choice of systems. One of them that beats it on a small dev set is only lucky."""
        if FUSION in self.dev_bits:
            return FUSION
        return min(
            self.dev_bits, key=lambda name: self.dev_bits[name] * price(self.calibrations[name].inputs)
        )


def speaker_folds(trials: Sequence[Trial], count: int = FOLDS) -> np.ndarray:
    """Deal each language's speakers round the folds. A lone speaker's clips are dealt in their place."""
    speakers = defaultdict(set)
    for trial in trials:
        speakers[trial.language].add(trial.speaker)

    def unit(trial: Trial) -> str:
        clip = trial.pieces[0].utterance if trial.pieces else trial.key
        return trial.speaker if len(speakers[trial.language]) > 1 else clip

    folds: dict[str, int] = {}
    for trial in sorted(trials, key=lambda trial: (trial.language, stable_hash(unit(trial)))):
        folds.setdefault(unit(trial), len(folds) % count)
    return np.array([folds[unit(trial)] for trial in trials])


def describe_dev(trials: Sequence[Trial], languages: Sequence[str]) -> DevTrials:
    """Languages count equally; so do the clips and each length of cut, unless it has fewer trials."""
    if missing := set(languages) - {trial.language for trial in trials}:
        raise PylidError(f"dev has no speech in {', '.join(sorted(missing))}; add clips of it to dev")
    labels = np.array([languages.index(trial.language) for trial in trials])
    conditions = np.array([trial.condition if trial.pieces else "" for trial in trials])
    # Every length has the same speech again, so together they are worth the clips, or 10 s each of long ones.
    worth = sum(max(1, trial.seconds / 10) for trial in trials if not trial.pieces)
    weights = np.zeros(len(trials))
    for condition in np.unique(conditions):
        rows = conditions == condition
        weights[rows] = balanced_weights(labels[rows]) * min(rows.sum(), worth)
    seconds = np.array([trial.seconds for trial in trials])
    return DevTrials(labels, seconds, weights * worth / weights.sum(), speaker_folds(trials))


def fit_backends(
    raw: Mapping[str, np.ndarray],
    trials: Sequence[Trial],
    languages: Sequence[str],
    networks: Mapping[str, str],
    fuse: bool,
    price: Price = free,
) -> Backends:
    """`raw` has each scorer's (trials, subscores, languages); `networks` names each network's scorer."""
    spoken = np.array([trial.frames > 0 for trial in trials])
    dev = describe_dev([trial for trial in trials if trial.frames], languages)
    scores = {name: each[spoken] for name, each in raw.items()}
    fitted = {}
    for name, source in networks.items():
        fitted[name], scores[name] = fit_network(source, scores[source], dev)

    inputs_of = {name: {name: each} for name, each in scores.items()}
    if fuse:
        inputs_of[FUSION] = scores
    calibrations, dev_scores, dev_bits = {}, {}, {}
    for name, inputs in inputs_of.items():
        calibrations[name], held_out = _calibrate(inputs, dev, price)
        dev_scores[name] = np.zeros((len(trials), len(languages)))
        dev_scores[name][spoken] = held_out
        # Out of fold, a system that always guesses can beat a weak one, so it may not compete.
        if _bits(calibrations[name].apply(inputs, dev.seconds), dev) < (1 - LEAST_GAIN) * _guess_bits(dev):
            dev_bits[name] = _bits(held_out, dev)
    if not dev_bits:
        raise PylidError(
            f"no system has learnt to tell the languages apart on dev ({dev.seconds.mean():.1f} s of speech a "
            "trial), so no model is written; check the labels, and give longer clips or more of them"
        )
    return Backends(fitted, calibrations, dev_scores, dev_bits)


def cascade_into(
    slow: np.ndarray,
    raw: Mapping[str, np.ndarray],
    trials: Sequence[Trial],
    languages: Sequence[str],
    price: Price,
    loss: float,
) -> tuple[Cascade, np.ndarray]:
    """From the slow system's held-out dev scores, and the raw scores of the quick ones, which are fused.

    Also gives that fusion's held-out scores, for the trials with speech.
    """
    spoken = np.array([trial.frames > 0 for trial in trials])
    dev = describe_dev([trial for trial in trials if trial.frames], languages)
    first, held_out = _calibrate({name: each[spoken] for name, each in raw.items()}, dev, price)
    return fit_cascade(first, held_out, slow[spoken], dev.weights, loss), held_out


def _calibrate(
    inputs: Mapping[str, np.ndarray], dev: DevTrials, price: Price
) -> tuple[Calibration, np.ndarray]:
    """A calibration on all of dev, and dev's scores out of fold."""
    return fit_calibration(inputs, dev, price), cross_validate(inputs, dev, price)


def with_unknown(
    calibration: Calibration, heard: Heard, dev: DevTrials, strangers: Heard | None = None, clips: int = 0
) -> Calibration:
    """From dev's scores out of fold, and from any out-of-set trials, which come from that many clips."""
    if heard.evidence or len(calibration.bias) > 2:
        return replace(calibration, unknown=fit_unknown(heard, dev.labels, dev.weights, strangers, clips))
    sureness = top_probabilities(heard.log_likelihoods)
    threshold = np.quantile(sureness, REFUSED_OF_TWO, weights=dev.weights, method="inverted_cdf")
    return replace(calibration, unknown_below=float(threshold))


def _bits(log_likelihoods: np.ndarray, dev: DevTrials) -> float:
    own = log_posteriors(log_likelihoods)[np.arange(len(dev.labels)), dev.labels]
    return float(-np.average(own, weights=dev.weights) / np.log(2))


def _guess_bits(dev: DevTrials) -> float:
    """Of the best answer that ignores the audio."""
    shares = np.bincount(dev.labels, dev.weights) / dev.weights.sum()
    return float(-shares @ np.log2(shares))
