"""Fits everything that is fitted on held-out scores, and scores dev with fits that left out its speakers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pylid.backend.calibration import Calibration, DevTrials, Price, cross_validate, fit_calibration, free
from pylid.backend.cascade import Cascade, fit_cascade
from pylid.backend.folds import speaker_folds
from pylid.backend.metrics import balanced_weights
from pylid.backend.network import Network, fit_network
from pylid.backend.posteriors import log_posteriors, top_probabilities
from pylid.backend.trials import Trial
from pylid.backend.unknown import Heard, fit_unknown
from pylid.errors import PylidError

FUSION = "fusion"
REFUSED_OF_TWO = 0.1  # the share of dev that is called unknown when there is nothing to tell it by
LEAST_GAIN = 0.01  # the share of a guess's cross-entropy that a system must save to have learnt anything


class Scored(NamedTuple):
    trials: Sequence[Trial]
    raw: Mapping[str, np.ndarray]  # by scorer: (trials, subscores, languages)

    def spoken(self) -> "Scored":
        rows = np.array([trial.frames > 0 for trial in self.trials], bool)
        return Scored(
            [trial for trial in self.trials if trial.frames],
            {name: each[rows] for name, each in self.raw.items()},
        )


class Fit(NamedTuple):
    """A calibration, and scores of the trials with speech from others that left out their speakers."""

    calibration: Calibration
    of_dev: np.ndarray
    of_train: np.ndarray  # empty unless train was fitted on too


NO_TRAIN = Scored((), {})


class Calibrator:
    """Fits on dev, and on train too where every input has scores of it that are out of fold.

    If dev is `doubtful`, those inputs are the only ones that it fuses: it could not show how far others have learnt
    a voice or a microphone.
    """

    def __init__(
        self, languages: Sequence[str], dev: Scored, train: Scored = NO_TRAIN, doubtful: bool = False
    ) -> None:
        dev, self._train, self._doubtful = dev.spoken(), train.spoken(), doubtful
        self.scores = dict(dev.raw)
        self.dev = describe_dev(dev.trials, languages)
        self._both = replace(describe_dev([*dev.trials, *self._train.trials], languages), doubtful=doubtful)

    def trusted(self, names: Collection[str]) -> list[str]:
        return [name for name in names if self._doubtful and name in self._train.raw] or list(names)

    def fit(self, names: Collection[str], price: Price = free) -> Fit:
        inputs, trials = {name: self.scores[name] for name in self.trusted(names)}, self.dev
        if inputs.keys() <= self._train.raw.keys():
            inputs = {name: np.concatenate([each, self._train.raw[name]]) for name, each in inputs.items()}
            trials = self._both
        of_dev, of_train = np.split(cross_validate(inputs, trials, price), [len(self.dev.labels)])
        return Fit(fit_calibration(inputs, trials, price), of_dev, of_train)

    def cascade(self, quick: Collection[str], slow: Fit, price: Price, loss: float) -> tuple[Cascade, Fit]:
        """From a fusion of the quick systems, which is given too, into the slow one."""
        first = self.fit(quick, price)
        return fit_cascade(first.calibration, first.of_dev, slow.of_dev, self.dev.weights, loss), first


@dataclass(frozen=True)
class Backends:
    networks: dict[str, Network]
    fits: dict[str, Fit]
    dev_bits: dict[str, float]  # the cross-entropy of those that have learnt anything, over all lengths
    default: str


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
    speakers = np.unique([trial.speaker for trial in trials], return_inverse=True)[1]
    return DevTrials(labels, seconds, weights * worth / weights.sum(), speaker_folds(trials), speakers)


def fit_backends(
    calibrator: Calibrator, networks: Mapping[str, str], fuse: bool, price: Price = free
) -> Backends:
    """`networks` names each network's scorer."""
    dev, scores, fitted = calibrator.dev, calibrator.scores, {}
    for name, source in networks.items():
        fitted[name], scores[name] = fit_network(source, scores[source], dev)
    fits = {name: calibrator.fit([name]) for name in scores}
    if fuse:
        fits[FUSION] = calibrator.fit(scores, price)
    # Out of fold, a system that always guesses can beat a weak one, so it may not compete.
    dev_bits = {
        name: _bits(fit.of_dev, dev)
        for name, fit in fits.items()
        if _bits(fit.calibration.apply(scores, dev.seconds), dev) < (1 - LEAST_GAIN) * _guess_bits(dev)
    }
    if not dev_bits:
        raise PylidError(
            f"no system has learnt to tell the languages apart on dev ({dev.seconds.mean():.1f} s of speech a "
            "trial), so no model is written; check the labels, and give longer clips or more of them"
        )
    # Fusion has made its own choice of systems. One of them that beats it on a small dev set is only lucky.
    candidates = [FUSION] if FUSION in dev_bits else calibrator.trusted(dev_bits)
    default = min(candidates, key=lambda name: dev_bits[name] * price(fits[name].calibration.inputs))
    return Backends(fitted, fits, dev_bits, default)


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
