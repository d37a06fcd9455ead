"""Timoshenko's decision network: an input and an output a language, and ten hidden nodes between."""

from dataclasses import dataclass

import numpy as np

from pylid.backend.calibration import DevTrials, smoothed_targets
from pylid.backend.metrics import log_posteriors

HIDDEN_NODES = 10
WEIGHT_DECAY = 1.0  # a Gaussian prior's precision; the paper's dev set had 14 hours, and users' have minutes
ITERATIONS = 300


@dataclass(frozen=True)
class Network:
    source: str  # the system whose first view it reads
    mean: np.ndarray
    spread: float
    hidden: np.ndarray  # (languages + 1, nodes): the last row is the bias
    output: np.ndarray  # (nodes + 1, languages)

    def apply(self, scores: np.ndarray) -> np.ndarray:
        """(trials, 1, languages) log posteriors from the source's (trials, views, languages)."""
        return _forward((_centred(scores) - self.mean) / self.spread, self.hidden, self.output)[1][:, None]


def _centred(scores: np.ndarray) -> np.ndarray:
    return scores[:, 0] - scores[:, 0].mean(axis=1, keepdims=True, dtype=float)


def _forward(inputs: np.ndarray, hidden: np.ndarray, output: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    nodes = np.tanh(inputs @ hidden[:-1] + hidden[-1])
    return nodes, log_posteriors(nodes @ output[:-1] + output[-1])


def fit_network(source: str, scores: np.ndarray, dev: DevTrials, without_fold: int | None = None) -> Network:
    from scipy.optimize import minimize

    rows, trials = dev.sample(without_fold)
    centred, languages = _centred(scores[rows]), scores.shape[2]
    mean = np.average(centred, axis=0, weights=trials.weights)
    spread = max(float((centred - mean).std()), 1e-12)
    inputs, targets = (centred - mean) / spread, smoothed_targets(trials, languages) * trials.weights[:, None]
    boundary = (languages + 1) * HIDDEN_NODES

    def layers(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return parameters[:boundary].reshape(-1, HIDDEN_NODES), parameters[boundary:].reshape(-1, languages)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        hidden, output = layers(parameters)
        nodes, logs = _forward(inputs, hidden, output)
        errors = np.exp(logs) * trials.weights[:, None] - targets
        blame = errors @ output[:-1].T * (1 - nodes**2)
        gradient = np.r_[
            (inputs.T @ blame).ravel(), blame.sum(axis=0), (nodes.T @ errors).ravel(), errors.sum(axis=0)
        ]
        penalty = WEIGHT_DECAY * parameters
        return penalty @ parameters / 2 - np.vdot(targets, logs), gradient + penalty

    start = 0.1 * np.random.default_rng(0).standard_normal(boundary + (HIDDEN_NODES + 1) * languages)
    fit = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS})
    return Network(source, mean, spread, *layers(fit.x))
