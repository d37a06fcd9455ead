"""Leaves out of one side of a call what is only the other side's echo.

An echo's bands rise and fall as the other side's did a moment before, whatever filter or codec lies between. That
gives its delay, and the frames that show it best give its loss in each band. Speech is this side's own where it is
louder than the echo that those predict.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pylid.frontend.filterbank import log_mel
from pylid.frontend.speech import FRAMING, runs

LONGEST_DELAY = 80  # frames of 10 ms
BLOCK = 300  # frames that share a path; a jitter buffer may change it
CHANGE_FRAMES = 3  # over which a band's rise is taken
SIGNIFICANCE = 2.2  # the summed cosine over the root of its frames. Two voices stay under this by chance
SMOOTHING, SURE_COSINE, FEWEST_SURE = 15, 0.25, 15  # frames, their mean cosine, and how many must reach it
DB = np.log(10) / 10  # in nats of power
LEAST_LOSS = 3 * DB
LEAST_LOSS_AT_ONCE = 21 * DB  # with no delay, a stronger copy may be a second microphone or a safety track
OWN_SHARE = 0.1  # so it is an echo only if this share of the speech is something else
MARGIN, OVER_NOISE = 6 * DB, 12 * DB
EARLY, DECAY = 2, 0.4 * DB  # frames by which an echo may lead its path, and its fall in a frame
SHORTEST_OWN, AROUND_OWN = 8, 20  # frames
FLOOR = 1e-3  # of a band's energy, far under 16-bit rounding


class Path(NamedTuple):
    centre: float  # the frame near which it was measured
    delay: int
    gains: np.ndarray  # of each band's energy
    loss: float  # nats


def without_echo(voiced: np.ndarray, samples: np.ndarray, other: np.ndarray) -> np.ndarray:
    """An end-pointer's flags for `samples`, less the frames that hold only an echo of `other`."""
    if not voiced.any() or not other.any():
        return voiced
    own, far = (log_mel(np.ascontiguousarray(each, np.float32), FLOOR, FRAMING) for each in (samples, other))
    # Silence comes before the start, so that row t + LONGEST_DELAY - d is what a delay of d brings to frame t.
    far = np.vstack([np.full((LONGEST_DELAY, far.shape[1]), np.log(FLOOR), np.float32), far])
    edges = np.linspace(0, len(own), 1 + -(-len(own) // BLOCK), dtype=int).tolist()
    blocks = [(start, end) for start, end in pairwise(edges) if voiced[start:end].any()]
    paths = [path for start, end in blocks if (path := _find_path(own, far, voiced, start, end))]
    if not paths:
        return voiced
    levels, centres = np.log(np.exp(own).sum(axis=1)), np.array([path.centre for path in paths])
    predicted = np.full(len(own), -np.inf)
    for start, end in blocks:
        predicted[start:end] = _echo_levels(far, paths[abs(centres - (start + end) / 2).argmin()], start, end)
    kept = _own_frames(voiced, levels, predicted)
    may_be_copy = all(not path.delay and path.loss < LEAST_LOSS_AT_ONCE for path in paths)
    return voiced if may_be_copy and kept.sum() < OWN_SHARE * voiced.sum() else kept


def _changes(mel: np.ndarray) -> np.ndarray:
    """How the spectrum's shape is changing at each frame, as a unit vector."""
    changes = np.zeros_like(mel)
    changes[CHANGE_FRAMES:] = mel[CHANGE_FRAMES:] - mel[:-CHANGE_FRAMES]
    changes -= changes.mean(axis=1, keepdims=True)
    return changes / (np.linalg.norm(changes, axis=1, keepdims=True) + 1e-3)


def _find_path(own: np.ndarray, far: np.ndarray, voiced: np.ndarray, start: int, end: int) -> Path | None:
    own, far, voiced = own[start:end], far[start : end + LONGEST_DELAY], voiced[start:end]
    frames = np.arange(len(own))[:, None]
    products = (_changes(own) * voiced[:, None]) @ _changes(far).T
    cosines = products[frames, frames + LONGEST_DELAY - np.arange(LONGEST_DELAY + 1)]
    delay = int(cosines.sum(axis=0).argmax())
    if cosines[:, delay].sum() < SIGNIFICANCE * np.sqrt(voiced.sum()):
        return None
    sure = voiced & (_moving_sum(cosines[:, delay], SMOOTHING) > SURE_COSINE * SMOOTHING)
    if sure.sum() < FEWEST_SURE:
        return None
    heard, sent = np.exp(own[sure]), np.exp(far[LONGEST_DELAY - delay :][: len(own)][sure])
    losses = np.log(sent.sum(axis=1) / heard.sum(axis=1))
    loss = float(np.quantile(losses, 0.6, method="nearest"))
    usual = losses > loss - MARGIN  # the others hold this side's own sound too
    if loss < LEAST_LOSS:
        return None
    return Path((start + end) / 2, delay, heard[usual].sum(axis=0) / sent[usual].sum(axis=0), loss)


def _echo_levels(far: np.ndarray, path: Path, start: int, end: int) -> np.ndarray:
    """The most that the echo may reach in these frames, with the tail that a room gives it."""
    rows = np.arange(start - LONGEST_DELAY, end) + EARLY + LONGEST_DELAY - path.delay
    levels, fall = np.log(np.exp(far[rows.clip(0, len(far) - 1)]) @ path.gains), DECAY * np.arange(len(rows))
    return (np.maximum.accumulate(levels + fall) - fall)[LONGEST_DELAY:]


def _own_frames(voiced: np.ndarray, levels: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    noise = np.quantile(levels, 0.1)
    is_own = voiced & (levels > np.maximum(predicted + MARGIN, noise + OVER_NOISE))
    near_own = np.zeros_like(voiced)
    for start, end in runs(is_own).tolist():
        near_own[max(start - AROUND_OWN, 0) : end + AROUND_OWN] |= end - start >= SHORTEST_OWN
    kept = voiced & near_own
    for start, end in runs(voiced).tolist():  # a segment that no echo reaches stays whole
        kept[start:end] |= predicted[start:end].max() + MARGIN < np.median(levels[start:end])
    return kept


def _moving_sum(values: np.ndarray, count: int) -> np.ndarray:
    return np.convolve(values, np.ones(count))[count // 2 :][: len(values)]
