"""An ergodic HMM a language, over another system's Gaussians: the systems ehmm and hlda-ehmm."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pylid.hmm.ergodic import Ergodic
from pylid.systems.gmm import GmmSystem


@dataclass(frozen=True)
class ErgodicSystem:
    acoustic: GmmSystem
    log_transitions: np.ndarray  # (languages, from, to), in float16: they outnumber the Gaussians' parameters
    viterbi: bool
    subscores = 1

    def __post_init__(self) -> None:
        if self.log_transitions.shape != (*self.acoustic.gmms.weights.shape, self.acoustic.gmms.gaussians):
            raise ValueError("the transitions do not fit the Gaussians")

    @classmethod
    def of(cls, acoustic: GmmSystem, transitions: np.ndarray, viterbi: bool) -> "ErgodicSystem":
        return cls(acoustic, np.log(transitions.clip(1e-20)).astype(np.float16), viterbi)

    @property
    def languages(self) -> tuple[str, ...]:
        return self.acoustic.languages

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.acoustic.feature_names

    @property
    def dimension(self) -> int:
        return self.acoustic.dimension

    @functools.cached_property
    def hmms(self) -> Ergodic:
        transitions = np.exp(self.log_transitions, dtype=np.float32)
        return Ergodic(self.acoustic.gmms, transitions / transitions.sum(axis=2, keepdims=True))

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        frames = self.acoustic.project(features[self.acoustic.features])
        return self.hmms.log_likelihoods(frames, self.viterbi)[None] / len(frames)

    def keeping(self, places: Sequence[int]) -> "ErgodicSystem":
        return ErgodicSystem(self.acoustic.keeping(places), self.log_transitions[places], self.viterbi)


def as_ergodic(system: GmmSystem | ErgodicSystem) -> ErgodicSystem:
    """A GMM is the ergodic HMM whose every state leaves by the mixture weights."""
    if isinstance(system, ErgodicSystem):
        return system
    return ErgodicSystem.of(
        system, np.repeat(system.gmms.weights[:, None], system.gmms.gaussians, axis=1), True
    )
