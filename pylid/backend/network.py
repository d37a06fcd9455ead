"""Timoshenko's decision network: an input and an output a language, and ten hidden nodes between.

With over twelve languages it has more, or it could not even pass their scores through.
"""

from dataclasses import dataclass

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.calibration import DevTrials, smoothed_targets
from pylid.backend.metrics import best_scale
from pylid.backend.posteriors import log_posteriors

HIDDEN_NODES = 10
DECAYS = (2.0, 30.0, 500.0)  # a prior's precisions: the paper's dev set had 14 hours, and users' have minutes
ITERATIONS = 300
INPUT_GAIN = 0.3  # keeps the first network's nodes nearly linear


@dataclass(frozen=True)
class Network:
    source: str  # the system whose first subscore it reads
    mean: np.ndarray
    spread: float
    hidden: np.ndarray  # (languages + 1, nodes): the last row is the bias
    output: np.ndarray  # (nodes + 1, languages)

    def __post_init__(self) -> None:
        languages, nodes = len(self.mean), self.hidden.shape[-1]
        check_shapes(self, mean=(languages,), hidden=(languages + 1, nodes), output=(nodes + 1, languages))
        if not self.spread > 0:
            raise ValueError("a network's spread is not positive")

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """(trials, 1, languages) log posteriors from the source's (trials, subscores, languages)."""
        inputs = (_centred(scores) - self.mean) / self.spread
        _, logs = _forward(inputs, self.hidden, self.output)
        return logs[:, None]


def hidden_nodes(languages: int) -> int:
    return max(HIDDEN_NODES, languages - 2)


def _centred(scores: np.ndarray) -> np.ndarray:
    return scores[:, 0] - scores[:, 0].mean(axis=1, keepdims=True, dtype=float)


def _forward(inputs: np.ndarray, hidden: np.ndarray, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    nodes = np.tanh(inputs @ hidden[:-1] + hidden[-1])
    return nodes, log_posteriors(nodes @ output[:-1] + output[-1])


def _imitating_the_minimum(inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Parameters that pass the scores through. Fitting starts here, and leaves only as far as dev warrants."""
    languages = inputs.shape[1]
    nodes = hidden_nodes(languages)
    hidden = np.random.default_rng(0).normal(0, 0.1, (languages + 1, nodes))
    output = np.zeros((nodes + 1, languages))
    # The principal directions, largest first. Centred scores do not vary along the smallest.
    directions = np.linalg.eigh(inputs.T @ inputs)[1][:, :0:-1][:, :nodes]
    hidden[:, : directions.shape[1]] = np.vstack([INPUT_GAIN * directions, np.zeros(directions.shape[1])])
    output[: directions.shape[1]] = directions.T * min(best_scale(inputs, labels), 3.0) / INPUT_GAIN
    return np.r_[hidden.ravel(), output.ravel()]


def fit_network(source: str, scores: np.ndarray, dev: DevTrials) -> tuple[Network, np.ndarray]:
    """The network with the decay that cross-validation favours, and its out-of-fold scores."""
    held_out = np.zeros((len(DECAYS), len(scores), 1, scores.shape[2]))
    for number, decay in enumerate(DECAYS):
        for fold in np.unique(dev.folds):
            rows = dev.folds == fold
            held_out[number, rows] = _fit(source, scores, dev, decay, fold).apply(scores[rows])
    best = np.argmax(held_out[:, np.arange(len(scores)), 0, dev.labels] @ dev.weights)
    return _fit(source, scores, dev, DECAYS[best]), held_out[best]


def _fit(
    source: str, scores: np.ndarray, dev: DevTrials, decay: float, without_fold: int | None = None
) -> Network:
    from scipy.optimize import minimize

    rows, trials = dev.sample(without_fold)
    languages = scores.shape[2]
    centred = _centred(scores[rows])
    mean = np.average(centred, axis=0, weights=trials.weights)
    spread = max(float((centred - mean).std()), 1e-12)
    inputs = (centred - mean) / spread
    targets = smoothed_targets(trials, languages) * trials.weights[:, None]
    start = _imitating_the_minimum(inputs, trials.labels)
    boundary = (languages + 1) * hidden_nodes(languages)

    def layers(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return parameters[:boundary].reshape(languages + 1, -1), parameters[boundary:].reshape(-1, languages)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        hidden, output = layers(parameters)
        nodes, logs = _forward(inputs, hidden, output)
        errors = np.exp(logs) * trials.weights[:, None] - targets
        node_gradient = errors @ output[:-1].T * (1 - nodes**2)
        gradient = np.r_[
            (inputs.T @ node_gradient).ravel(),
            node_gradient.sum(axis=0),
            (nodes.T @ errors).ravel(),
            errors.sum(axis=0),
        ]
        penalty = decay * (parameters - start)
        return penalty @ (parameters - start) / 2 - np.vdot(targets, logs), gradient + penalty

    fit = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS})
    return Network(source, mean, spread, *layers(fit.x))
