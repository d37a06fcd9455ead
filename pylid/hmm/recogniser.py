"""A phone recogniser: monophone HMMs, and a bigram that works inside the search (Timoshenko, section 2)."""

import functools
from dataclasses import dataclass

import numpy as np

from pylid.gmm.model import Gmms
from pylid.hmm import viterbi
from pylid.hmm.viterbi import POSITIONS

SILENCE = "sil"  # always phone 0
RARE = "spn"  # stands for every phone that is too rare to train
MAX_PHONES = 256
LONGEST_RUN = 6000  # frames in one search, which bounds its memory


@dataclass(frozen=True)
class Recogniser:
    phones: tuple[str, ...]
    gmms: Gmms  # a mixture a state, in `viterbi`'s order
    stay: np.ndarray  # (states,): the probability of lasting another frame
    bigram: np.ndarray  # (from, to) probabilities; all equal in a zero-gram
    lm_weight: float

    def __post_init__(self) -> None:
        count = len(self.phones)
        shapes = len(self.gmms), self.stay.shape, self.bigram.shape
        if shapes != (POSITIONS * count, (POSITIONS * count,), (count, count)):
            raise ValueError("the phones, their states and the bigram do not fit each other")
        if min(self.stay.min(), self.bigram.min()) < 0 or self.stay.max() > 1:
            raise ValueError("a transition is no probability")

    @property
    def spells(self) -> bool:
        """Whether its phones came from text. Units that were learnt from audio spell no transcript."""
        return RARE in self.phones

    @functools.cached_property
    def emissions(self) -> viterbi.StateScorer:
        return viterbi.StateScorer(self.gmms)

    @functools.cached_property
    def state_means(self) -> np.ndarray:
        return np.einsum("sk,skd->sd", self.gmms.weights, self.gmms.means)

    @functools.cached_property
    def _loop(self) -> viterbi.PhoneLoop:
        return viterbi.phone_loop(self.stay, self.lm_weight * np.log(self.bigram))

    def recognise(self, frames: np.ndarray, transcript: np.ndarray | None = None) -> "Recognition":
        """The best path for at least one frame: through a transcript that `fits`, or through any phones."""
        if transcript is not None:
            return self._align(frames, transcript)
        states, best, score = [], [], 0.0
        for run in np.array_split(frames, -(-len(frames) // LONGEST_RUN)):
            emissions = self.emissions(run)
            path = viterbi.decode(emissions, self._loop)
            states.append(path.states)
            best.append(emissions.best)
            score += path.score
        return Recognition(np.concatenate(states), len(self.phones), score, np.concatenate(best))

    def _align(self, frames: np.ndarray, transcript: np.ndarray) -> "Recognition":
        """Only the transcript's phones are scored, as if the recogniser had no others."""
        phones = np.union1d(transcript, 0)
        states = np.add.outer(len(self.phones) * np.arange(POSITIONS), phones).ravel()
        emissions = self.emissions(frames, states)
        path = viterbi.align(emissions, self.stay[states], phones.searchsorted(transcript))
        return Recognition(states[path.states].astype(np.int32), len(self.phones), path.score, emissions.best)


def fits(transcript: np.ndarray, frames: int) -> bool:
    return 0 < POSITIONS * int(np.count_nonzero(transcript)) <= frames <= LONGEST_RUN


def zero_gram(phones: int) -> np.ndarray:
    return np.full((phones, phones), 1 / phones, np.float32)


@dataclass(frozen=True)
class Recognition:
    states: np.ndarray  # (frames,)
    phone_count: int
    score: float  # the path's log-likelihood, less the sum of `best`
    best: np.ndarray  # (frames,): the log-likelihood of each frame's best state

    @property
    def log_likelihood(self) -> float:
        return self.score + self.best.sum(dtype=float)

    @functools.cached_property
    def visits(self) -> np.ndarray:
        """The frames at which the path enters a state."""
        return np.flatnonzero(np.r_[True, self.states[1:] != self.states[:-1]])

    @property
    def starts(self) -> np.ndarray:
        """The frames at which a phone starts."""
        return self.visits[self.states[self.visits] < self.phone_count]

    @property
    def phones(self) -> np.ndarray:
        return self.states[self.starts]
