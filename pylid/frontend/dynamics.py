"""Filters along time: RASTA, shifted delta cepstra and ordinary deltas (Burget, section 2)."""

import numpy as np

from pylid.native.kernel import kernel

RASTA_NUMERATOR = (0.2, 0.1, 0.0, -0.1, -0.2)
SMALLEST_VARIANCE = 1e-4


def rasta(cepstra: np.ndarray, pole: float) -> np.ndarray:
    """Band-pass each trajectory. The filter starts as if the clip's mean had always been playing.

    Started from rest, its transient would fill a short clip.
    """
    out = np.empty_like(cepstra, np.float32)
    _rasta(np.ascontiguousarray(cepstra, np.float32), float(pole), out)
    return out


@kernel
def _rasta(cepstra: np.ndarray, pole: float, out: np.ndarray) -> None:
    frames, width = cepstra.shape
    for column in range(width):
        mean = 0.0
        for t in range(frames):
            mean += cepstra[t, column]
        past1 = past2 = past3 = past4 = mean / frames
        level = 0.0
        for t in range(frames):
            now = cepstra[t, column]
            level = pole * level + (RASTA_NUMERATOR[0] * (now - past4) + RASTA_NUMERATOR[1] * (past1 - past3))
            out[t, column] = level
            past1, past2, past3, past4 = now, past1, past2, past3


def regression_taps(window: int) -> np.ndarray:
    """Kaldi's delta: the slope of a line through 2 * window + 1 frames."""
    offsets = np.arange(-window, window + 1)
    return offsets / (offsets**2).sum()


def difference_taps(spread: int) -> np.ndarray:
    """The paper's delta: c(t + d) - c(t - d)."""
    return np.r_[-1.0, np.zeros(2 * spread - 1), 1.0]


def shifted_deltas(cepstra: np.ndarray, taps: np.ndarray, shift: int, blocks: int) -> np.ndarray:
    """The statics, then for i = 0..k-1 the delta at t + iP. The printed formula applies P twice."""
    deltas = _along_time(cepstra, taps, len(cepstra) + (blocks - 1) * shift)
    out = np.empty((len(cepstra), (blocks + 1) * cepstra.shape[1]), np.float32)
    _stack(np.ascontiguousarray(cepstra, np.float32), deltas, shift, out)
    return out


def add_deltas(cepstra: np.ndarray, order: int = 2, window: int = 2) -> np.ndarray:
    """The statics and their derivatives up to `order`, as Kaldi's add-deltas gives them."""
    parts, taps = [cepstra], np.ones(1)
    for _ in range(order):
        taps = np.convolve(taps, regression_taps(window))
        parts.append(_along_time(cepstra, taps, len(cepstra)))
    return np.concatenate(parts, axis=1, dtype=np.float32)


def _along_time(cepstra: np.ndarray, taps: np.ndarray, frames: int) -> np.ndarray:
    """Correlate with centred taps. Past either end, the end frame repeats."""
    out = np.zeros((frames, cepstra.shape[1]), np.float32)
    if len(cepstra):
        _correlate(np.ascontiguousarray(cepstra, np.float32), taps.astype(np.float32), out)
    return out


@kernel
def _correlate(cepstra: np.ndarray, taps: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(taps)):
        tap = taps[index]
        if tap != 0:
            for t in range(len(out)):
                source = cepstra[min(max(t + index - len(taps) // 2, 0), len(cepstra) - 1)]
                for column in range(len(source)):
                    out[t, column] += tap * source[column]


@kernel
def _stack(cepstra: np.ndarray, deltas: np.ndarray, shift: int, out: np.ndarray) -> None:
    width = cepstra.shape[1]
    for t in range(len(out)):
        for block in range(out.shape[1] // width):
            source = deltas[t + (block - 1) * shift] if block else cepstra[t]
            target = out[t, block * width :]
            for column in range(width):
                target[column] = source[column]


def standardise(features: np.ndarray) -> None:
    """Bring each column of contiguous float32 features to zero mean and unit variance, in place."""
    _standardise(features, np.zeros(features.shape[1]), np.zeros(features.shape[1]))


@kernel
def _standardise(features: np.ndarray, means: np.ndarray, scales: np.ndarray) -> None:
    frames, width = features.shape
    for t in range(frames):
        for column in range(width):
            value = np.float64(features[t, column])
            means[column] += value
            scales[column] += value * value
    for column in range(width):
        means[column] /= frames
        scales[column] = 1 / np.sqrt(max(scales[column] / frames - means[column] ** 2, SMALLEST_VARIANCE))
    for t in range(frames):
        for column in range(width):
            features[t, column] = (features[t, column] - means[column]) * scales[column]
