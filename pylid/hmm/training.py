"""Viterbi training of phone recognisers: starting models, statistics of best paths, and their updates."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pylid.additive import Additive
from pylid.gmm.accumulate import Accumulator
from pylid.gmm.ml import grow, maximise, ml_update
from pylid.gmm.model import Gmms, Stats
from pylid.hmm.recogniser import SILENCE, Recogniser, Recognition, zero_gram
from pylid.hmm.viterbi import POSITIONS, chain_states

FIRST_STAY = 0.65  # a phone of 85 ms
VARIANCE_PRIOR = 3.0  # frames of the Gaussians' mean variance in each one's
VARIANCE_FLOOR = 0.01
BIGRAM_SMOOTHING = 20.0  # counts a phone that follow the phones' frequencies
PAPER_GAUSSIANS = 2048
SAMPLE_FRAMES_A_GAUSSIAN, FEWEST_SAMPLE_FRAMES = 40, 60_000  # in a pass, while a recogniser grows
GROWING_SHARE = 0.7  # of those passes; the rest settle it
HELD_FRAMES = 50_000  # frames are sorted by state in batches of this many


def _start(phones: tuple[str, ...], means: np.ndarray, variances: np.ndarray, lm_weight: float) -> Recogniser:
    """The states of a phone start from one Gaussian."""
    shape = (POSITIONS, len(phones), means.shape[-1])
    means, variances = (np.broadcast_to(each, shape).reshape(-1, 1, shape[2]) for each in (means, variances))
    gmms = Gmms(np.ones((len(means), 1)), means, variances)
    return Recogniser(phones, gmms, np.full(len(gmms), FIRST_STAY), zero_gram(len(phones)), lm_weight)


def flat_start(phones: tuple[str, ...], frames: np.ndarray, lm_weight: float) -> Recogniser:
    return _start(phones, frames.mean(axis=0), frames.var(axis=0) + 1e-6, lm_weight)


def learnt_start(units: int, frames: np.ndarray, lm_weight: float) -> Recogniser:
    """With no text, each cluster of the frames starts a unit. The quietest is called silence."""
    clusters = maximise(grow(frames, units, VARIANCE_FLOOR), VARIANCE_FLOOR * frames.var(axis=0))
    order = np.argsort(clusters.means[0, :, 0])
    names = (SILENCE, *(f"u{number}" for number in range(1, units)))
    return _start(names, clusters.means[0, order], clusters.variances[0, order], lm_weight)


def gaussians_a_state(recogniser: Recogniser, total: int, frames: int, pooled: bool) -> int:
    """With no `total`, what the speech can support. A pooled model gets fewer, to be adapted."""
    return max(1, (total or min(frames // (400 if pooled else 100), PAPER_GAUSSIANS)) // len(recogniser.gmms))


def equal_alignment(transcript: np.ndarray, phones: int, frames: int) -> Recognition:
    """Where a flat start begins: the states share the frames equally, with silence only at the ends."""
    spoken = transcript[transcript > 0]
    states = chain_states(np.r_[0, spoken, 0], phones)
    return Recognition(states[np.arange(frames) * len(states) // frames], phones, 0.0, np.zeros(frames))


@dataclass(frozen=True)
class PathStats(Additive):
    gaussians: Stats  # its objective is the paths' log-likelihood
    visits: np.ndarray  # (states,)
    bigrams: np.ndarray  # (from, to)


class PathAccumulator:
    def __init__(self, recogniser: Recogniser) -> None:
        self._gaussians = Accumulator(recogniser.gmms)
        self._visits, self._bigrams = np.zeros(recogniser.stay.shape), np.zeros(recogniser.bigram.shape)
        self._held: list[tuple[np.ndarray, np.ndarray]] = []
        self._held_frames, self._log_likelihood = 0, 0.0

    def add(self, frames: np.ndarray, path: Recognition) -> None:
        phones = np.r_[0, path.phones]
        np.add.at(self._bigrams, (phones[:-1], phones[1:]), 1)
        self._visits += np.bincount(path.states[path.visits], minlength=len(self._visits))
        self._log_likelihood += path.log_likelihood
        self._held.append((frames, path.states))
        self._held_frames += len(frames)
        if self._held_frames >= HELD_FRAMES:
            self.flush()

    def flush(self) -> None:
        if self._held:
            frames, states = map(np.concatenate, zip(*self._held, strict=True))
            by_state = frames[np.argsort(states.astype(np.int16), kind="stable")]
            for state, own in enumerate(np.split(by_state, np.cumsum(np.bincount(states))[:-1])):
                self._gaussians.add(state, own)
        self._held, self._held_frames = [], 0

    def stats(self) -> PathStats:
        self.flush()
        gaussians = replace(self._gaussians.stats(), objective=self._log_likelihood)
        return PathStats(gaussians, self._visits, self._bigrams)


def estimate_bigram(counts: np.ndarray, background: np.ndarray, weight: float) -> np.ndarray:
    """Each row's counts, and `weight` more that follow the background."""
    return ((counts + weight * background) / (counts.sum(axis=1, keepdims=True) + weight)).astype(np.float32)


def reestimate(recogniser: Recogniser, stats: PathStats, gaussians: int | None = None) -> Recogniser:
    """The ML update, mixing up to `gaussians` a state. An unseen state moves to the middle of the data."""
    seen = stats.gaussians
    mean = seen.sums.sum(axis=(0, 1)) / seen.counts.sum()
    counts = seen.counts[..., None] + 1e-3
    means = (seen.sums + 1e-3 * mean) / counts
    scatter = seen.squares + 1e-3 * mean**2 - counts * means**2
    typical = scatter.sum(axis=(0, 1)) / counts.sum()
    variances = (scatter + VARIANCE_PRIOR * typical) / (counts + VARIANCE_PRIOR)
    smoothed = Stats(counts[..., 0], counts * means, counts * (variances + means**2))
    frames = seen.counts.sum(axis=1)
    frequencies = (stats.bigrams.sum(axis=0) + 1) / (stats.bigrams.sum() + len(stats.bigrams))
    return replace(
        recogniser,
        gmms=ml_update(smoothed, VARIANCE_FLOOR, gaussians),
        stay=((frames - stats.visits + 10 * FIRST_STAY) / (frames + 10)).clip(0.05, 0.95),
        bigram=estimate_bigram(stats.bigrams, frequencies, BIGRAM_SMOOTHING),
    )


class Example(NamedTuple):
    frames: np.ndarray
    transcript: np.ndarray | None


def grow_recogniser(
    recogniser: Recogniser, examples: Sequence[Example], gaussians: int, passes: int
) -> PathStats:
    """Viterbi passes that mix up to `gaussians` a state. Returns the last statistics.

    Each pass takes another sample. That is quick, and keeps the Gaussians from settling on their own alignments.
    """
    wanted = max(FEWEST_SAMPLE_FRAMES, SAMPLE_FRAMES_A_GAUSSIAN * gaussians * len(recogniser.gmms))
    count = min(-(-wanted * len(examples) // sum(len(each.frames) for each in examples)), len(examples))
    turns = itertools.cycle(np.random.default_rng(0).permutation(len(examples)).tolist())
    for done in range(passes):
        accumulator = PathAccumulator(recogniser)
        for frames, transcript in (examples[turn] for turn in itertools.islice(turns, count)):
            if done == 0 and transcript is not None:
                accumulator.add(frames, equal_alignment(transcript, len(recogniser.phones), len(frames)))
            else:
                accumulator.add(frames, recogniser.recognise(frames, transcript))
        stats = accumulator.stats()
        growth = min(done / (GROWING_SHARE * (passes - 2)), 1) if passes > 2 else 1
        recogniser = reestimate(recogniser, stats, round(gaussians**growth))
    return stats
