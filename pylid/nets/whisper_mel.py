"""Whisper's input: the log of 80 or 128 mel bands, every 10 ms of 16 kHz audio."""

import functools

import numpy as np

from pylid.native.matmul import Packed, matmul, pack

RATE = 16000
FRAME_LENGTH = 400
FRAME_SHIFT = 160
BINS = FRAME_LENGTH // 2 + 1
DECADES_KEPT = 8  # below the loudest band of the window
SMALLEST_ENERGY = 1e-10
HANN = np.hanning(FRAME_LENGTH + 1)[:-1].astype(np.float32)


def log_mel(samples: np.ndarray, bands: int, frames: int) -> np.ndarray:
    """(frames, bands) for samples between -1 and 1, which silence follows."""
    half = FRAME_LENGTH // 2
    audio = np.zeros(frames * FRAME_SHIFT + half, np.float32)
    audio[: len(samples)] = samples[: len(audio)]
    centred = np.pad(audio, (half, 0), mode="reflect")
    windows = np.lib.stride_tricks.sliding_window_view(centred, FRAME_LENGTH)[::FRAME_SHIFT][:frames]
    spectra = np.fft.rfft(windows * HANN)
    energies = matmul(np.square(spectra.real) + np.square(spectra.imag), _mel_filters(bands))
    decades = np.log10(np.maximum(energies, SMALLEST_ENERGY))
    return np.maximum(decades, decades.max() - DECADES_KEPT) / 4 + 1


@functools.cache
def _mel_filters(bands: int) -> Packed:
    """Triangles of equal area on Slaney's scale: 15 even mels to 1 kHz, then 27 for each factor of 6.4."""
    mels = np.linspace(0, 15 + 27 * np.log(RATE / 2000) / np.log(6.4), bands + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27))
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.linspace(0, RATE / 2, BINS)[:, None]
    triangles = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    return pack(np.maximum(triangles, 0) * 2 / (high - low))
