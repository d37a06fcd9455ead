"""Mel-frequency cepstra with Kaldi's filters, VTLN warp, DCT and lifter."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.errors import PylidError
from pylid.frontend.spectrum import Framing, Spectra, power_spectra
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, fma, load, store
from pylid.options import bounded, setting

SMALLEST_ENERGY = 1.1920929e-07  # Kaldi's floor: float32's epsilon


@dataclass(frozen=True)
class Mfcc(Framing):
    num_mel_bins: int = setting(23, "triangular filters", type=bounded(int, 3, 1024))
    low_freq: float = setting(20.0, "low edge of the filters in Hz")
    high_freq: float = setting(0.0, "high edge in Hz; zero or less counts down from half the rate")
    vtln_low: float = setting(100.0, "low knee of the VTLN warp in Hz")
    vtln_high: float = setting(-500.0, "high knee in Hz; less than zero counts down from half the rate")
    num_ceps: int = setting(13, "cepstra, c0 included", type=bounded(int, 1, 1024))
    cepstral_lifter: float = setting(22.0, "lifter; 0 for none", type=bounded(float, 0))
    use_energy: bool = setting(True, "put log energy in the place of c0")
    energy_floor: float = setting(0.0, "floor on that energy", type=bounded(float, 0))
    mel_floor: float = setting(0.0, "added to each filter's energy (not in Kaldi)", type=bounded(float, 0))

    def __post_init__(self) -> None:
        if self.num_ceps > self.num_mel_bins:
            raise PylidError(f"{self.num_ceps} cepstra need as many mel bins, not {self.num_mel_bins}")
        if not 0 <= self.low_freq < self.top <= self.sample_frequency / 2:
            raise PylidError(
                f"the band {self.low_freq:g} to {self.top:g} Hz is not within 0 to "
                f"{self.sample_frequency / 2:g} Hz; change the low or the high frequency"
            )

    @property
    def top(self) -> float:
        return self.high_freq if self.high_freq > 0 else self.sample_frequency / 2 + self.high_freq


class Filters(NamedTuple):
    """Spectrum to weighted sums, to their logs, to a linear transform of those."""

    weights: np.ndarray  # (filters, bins)
    spans: np.ndarray  # (filters, 2): the bins where the weights are not zero
    floor: float
    transform: np.ndarray  # (outputs, filters)


def make_filters(weights: np.ndarray, floor: float, transform: np.ndarray) -> Filters:
    used = weights > 0
    spans = np.stack([used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)], axis=1)
    return Filters(
        weights.astype(np.float32), spans, float(floor), np.ascontiguousarray(transform, np.float32)
    )


def mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(hertz) / 700)


def mel_weights(settings: Mfcc, warp: float = 1.0) -> np.ndarray:
    """(filters, bins). A warp under 1 moves the filters up, to meet a short vocal tract."""
    edges = np.linspace(mel(settings.low_freq), mel(settings.top), settings.num_mel_bins + 2)
    if warp != 1:
        high_knee = settings.vtln_high + (settings.sample_frequency / 2 if settings.vtln_high < 0 else 0)
        low, high = settings.vtln_low * max(1, warp), high_knee * min(1, warp)
        if not settings.low_freq < settings.vtln_low <= low < high <= high_knee < settings.top:
            raise PylidError(
                "the VTLN knees must lie inside the filters' band; change --vtln-low or --vtln-high"
            )
        knots = [settings.low_freq, low, high, settings.top]
        moved = [settings.low_freq, low / warp, high / warp, settings.top]
        edges = mel(np.interp(700 * np.expm1(edges / 1127), knots, moved))
    bins = mel(np.fft.rfftfreq(settings.fft_size, 1 / settings.sample_frequency))
    left, centre, right = edges[:-2, None], edges[1:-1, None], edges[2:, None]
    weights = np.minimum((bins - left) / (centre - left), (right - bins) / (right - centre)).clip(0)
    if not weights.any(axis=1).all():
        raise PylidError(f"{settings.num_mel_bins} mel bins are finer than the spectrum; use fewer")
    return weights


@functools.lru_cache(maxsize=256)
def _cepstral_filters(settings: Mfcc, warp: float) -> Filters:
    count, lifter = settings.num_mel_bins, settings.cepstral_lifter
    order = np.arange(settings.num_ceps)[:, None]
    dct = np.sqrt(np.where(order, 2, 1) / count) * np.cos(np.pi / count * (np.arange(count) + 0.5) * order)
    if lifter:
        dct *= 1 + lifter / 2 * np.sin(np.pi * order / lifter)
    return make_filters(mel_weights(settings, warp), settings.mel_floor, dct)


def apply_filters(spectra: Spectra, filters: Filters) -> np.ndarray:
    """(frames, outputs)."""
    outputs = len(filters.transform)
    out = np.empty((len(spectra.power) * LANES + LANES, outputs), np.float32)  # the last vector overhangs
    work = aligned_zeros(3, max(len(filters.weights), LANES), LANES, cleared=False)
    _filter(spectra.power, filters, work, out)
    return out[: spectra.frames]


def cepstra(chunks: Iterable[Spectra], settings: Mfcc, warp: float = 1.0) -> np.ndarray:
    """(frames, num_ceps) from power spectra, which VTLN computes once for all warps."""
    parts, filters = [np.empty((0, settings.num_ceps), np.float32)], _cepstral_filters(settings, warp)
    for spectra in chunks:
        parts.append(apply_filters(spectra, filters))
        if settings.use_energy:
            floor = max(settings.energy_floor, SMALLEST_ENERGY)
            parts[-1][:, 0] = np.log(np.maximum(spectra.energy.ravel()[: spectra.frames], floor))
    return parts[1] if len(parts) == 2 else np.concatenate(parts)


def in_htk_order(features: np.ndarray, settings: Mfcc) -> np.ndarray:
    """The energy comes last; or c0 does, without the factor that makes the DCT orthonormal."""
    return np.hstack(
        [features[:, 1:], features[:, :1] * np.float32(1 if settings.use_energy else np.sqrt(2))]
    )


def compute_mfcc(samples: np.ndarray, settings: Mfcc, warp: float = 1.0) -> np.ndarray:
    return cepstra(power_spectra(samples, settings), settings, warp)


@kernel
def _filter(power: np.ndarray, filters: Filters, work: np.ndarray, out: np.ndarray) -> None:
    logs, tile, spare = work[0], work[1], work[2]
    outputs, count = filters.transform.shape
    for block in range(len(power)):
        for index in range(count):
            weights, energy = filters.weights[index], simd.splat(filters.floor)
            for k in range(max(filters.spans[index, 0], 0), filters.spans[index, 1]):
                energy = fma(load(power[block], k * LANES), weights[k], energy)
            store(logs, index * LANES, simd.log(simd.maximum(energy, SMALLEST_ENERGY)))
        # The last columns come first: what their vectors spill into the next row is then overwritten.
        for first in range((outputs - 1) // LANES * LANES, -1, -LANES):
            for output in range(first, min(first + LANES, outputs)):
                total = simd.splat(0.0)
                for index in range(count):
                    total = fma(load(logs, index * LANES), filters.transform[output, index], total)
                store(tile, (output - first) * LANES, total)
            simd.transpose(tile, 0, LANES, out[block * LANES], first, outputs, spare)
