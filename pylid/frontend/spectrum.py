"""Short-time power spectra as Kaldi frames and windows them, LANES frames at a time."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.errors import PylidError
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, fma, load, store
from pylid.options import bounded, setting

Complex = tuple[simd.Vector, simd.Vector]
INT16_SCALE = 32768.0  # Kaldi computes on 16-bit sample values
CHUNK_FRAMES = 1024  # their spectra stay in the second-level cache
WINDOWS: dict[str, Callable[[int], np.ndarray]] = {
    "povey": lambda length: np.hanning(length) ** 0.85,
    "hamming": np.hamming,
    "hanning": np.hanning,
    "blackman": np.blackman,
    "sine": lambda length: np.hanning(length) ** 0.5,
    "rectangular": np.ones,
}


@dataclass(frozen=True)
class Framing:
    sample_frequency: float = setting(8000.0, "sample rate in Hz", type=bounded(float, 1000, 192000))
    frame_length: float = setting(25.0, "window length in ms", type=bounded(float, 4, 1000))
    frame_shift: float = setting(10.0, "step between frames in ms", type=bounded(float, 1, 1000))
    preemphasis_coefficient: float = setting(0.97, "pre-emphasis", type=bounded(float, 0, 1))
    remove_dc_offset: bool = setting(True, "subtract each frame's mean")
    window_type: str = setting("povey", "the window", choices=tuple(WINDOWS))
    snip_edges: bool = setting(True, "keep only whole frames; if false, mirror the signal at its ends")

    @functools.cached_property
    def length(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_length)

    @functools.cached_property
    def hop(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_shift)

    @functools.cached_property
    def fft_size(self) -> int:
        return 1 << (self.length - 1).bit_length()

    def count_frames(self, samples: int) -> int:
        if self.snip_edges:
            return max(0, 1 + (samples - self.length) // self.hop)
        return (samples + self.hop // 2) // self.hop


class Spectra(NamedTuple):
    """Frame t is lane t % LANES of block t // LANES."""

    power: np.ndarray  # (blocks, fft_size // 2 + 1, LANES)
    energy: np.ndarray  # (blocks, LANES), before pre-emphasis and windowing
    frames: int


class _Plan(NamedTuple):
    length: int
    hop: int
    preemphasis: float
    dc_weight: float
    sources: np.ndarray  # the first of the two samples in each point of the FFT's bit-reversed input
    window: np.ndarray  # in that order, and 0 for the padding
    cosines: np.ndarray
    sines: np.ndarray


@functools.cache
def _plan(framing: Framing) -> _Plan:
    size, length = framing.fft_size, framing.length
    if size < 8:
        raise PylidError(f"a frame of {length} samples is too short; raise --frame-length")
    point, bits = np.arange(size // 2), size.bit_length() - 2
    sources = 2 * sum((point >> bit & 1) << (bits - 1 - bit) for bit in range(bits))
    window = np.pad(INT16_SCALE * WINDOWS[framing.window_type](length), (0, size - length))
    angles = -2 * np.pi * np.arange(size // 2 + 1) / size
    return _Plan(
        length,
        framing.hop,
        float(framing.preemphasis_coefficient),
        framing.remove_dc_offset / length,
        np.where(sources < length, sources, 0),
        window[np.add.outer(sources, (0, 1))].ravel().astype(np.float32),
        np.cos(angles).astype(np.float32),
        np.sin(angles).astype(np.float32),
    )


def power_spectra(
    samples: np.ndarray, framing: Framing, shift: int = 0, start: int = 0, end: int | None = None
) -> Iterator[Spectra]:
    """The spectra of float samples in [-1, 1], a chunk at a time, for the frames from `start` to `end`.

    Frames start `shift` samples later.
    """
    plan, total = _plan(framing), framing.count_frames(len(samples)) if end is None else end
    samples = np.ascontiguousarray(samples, np.float32)
    lead = 0 if framing.snip_edges else framing.length // 2 - framing.hop // 2
    transposed, work = aligned_zeros(2, max(framing.fft_size, LANES), LANES, cleared=False)
    transposed, work = transposed[: simd.round_up(framing.length, LANES)], work[: framing.fft_size]
    for first in range(start, total, CHUNK_FRAMES):
        frames = min(CHUNK_FRAMES, total - first)
        blocks = -(-frames // LANES)
        power = aligned_zeros(blocks, framing.fft_size // 2 + 1, LANES, cleared=False)
        spectra = Spectra(power, np.empty((blocks, LANES), np.float32), frames)
        _fill_spectra(samples, first * plan.hop - lead + shift, plan, transposed, work, spectra)
        yield spectra


def with_windowed_energy(spectra: Spectra) -> Spectra:
    """With the energy after pre-emphasis and windowing, by Parseval's theorem."""
    power = spectra.power
    return spectra._replace(
        energy=(power.sum(axis=1) - (power[:, 0] + power[:, -1]) / 2) / (power.shape[1] - 1)
    )


@kernel
def _fill_spectra(
    samples: np.ndarray, start: int, plan: _Plan, transposed: np.ndarray, work: np.ndarray, out: Spectra
) -> None:
    for block in range(len(out.power)):
        _transpose(samples, start + block * LANES * plan.hop, plan.hop, transposed, work)
        _complex_fft(transposed, plan, _measure(transposed, plan, out.energy[block]), work)
        _real_power(work, plan, out.power[block])


def _transpose(samples: np.ndarray, start: int, hop: int, out: np.ndarray, spare: np.ndarray) -> None:
    """Row n of `out` becomes sample n of LANES frames."""
    count = len(samples)
    if start >= 0 and start + (LANES - 1) * hop + len(out) <= count:
        for n in range(0, len(out), LANES):
            simd.transpose(samples, start + n, hop, out, n * LANES, LANES, spare)
        return
    for lane in range(LANES):
        for n in range(len(out)):
            index = start + lane * hop + n
            while index < 0 or index >= count:
                index = -index - 1 if index < 0 else 2 * count - 1 - index
            out[n, lane] = samples[index]


def _measure(transposed: np.ndarray, plan: _Plan, energy_out: np.ndarray) -> simd.Vector:
    """Write the frames' energy, and return what is taken off as their offset."""
    origin = load(transposed, 0) * (plan.dc_weight * plan.length)  # near the mean, so that little cancels
    sums = squares = other_sums = other_squares = simd.splat(0.0)  # two chains hide an addition's latency
    for n in range(0, plan.length - 1, 2):
        value, other = load(transposed, n * LANES) - origin, load(transposed, (n + 1) * LANES) - origin
        sums, squares = sums + value, fma(value, value, squares)
        other_sums, other_squares = other_sums + other, fma(other, other, other_squares)
    last = (load(transposed, (plan.length - 1) * LANES) - origin) * (plan.length % 2)
    sums, squares = sums + other_sums + last, fma(last, last, squares + other_squares)
    store(energy_out, 0, (squares - sums * sums * plan.dc_weight) * (INT16_SCALE * INT16_SCALE))
    return fma(sums, plan.dc_weight, origin)


def _windowed(transposed: np.ndarray, plan: _Plan, mean: simd.Vector, point: int) -> Complex:
    """Two samples, pre-emphasised and windowed, as one point of the FFT's input."""
    n = plan.sources[point]
    before = load(transposed, max(n - 1, 0) * LANES) - mean
    even, odd = load(transposed, n * LANES) - mean, load(transposed, (n + 1) * LANES) - mean
    return (
        fma(before, -plan.preemphasis, even) * plan.window[2 * point],
        fma(even, -plan.preemphasis, odd) * plan.window[2 * point + 1],
    )


def _complex_fft(transposed: np.ndarray, plan: _Plan, mean: simd.Vector, work: np.ndarray) -> None:
    """Even rows of `work` are real parts and odd rows imaginary. A pass does two radix-2 steps."""
    points, span = len(work) // 2, 1 + simd.lowest_bit(len(work) // 2) % 2
    for at in range(0, points, 2):
        first, second = _windowed(transposed, plan, mean, at), _windowed(transposed, plan, mean, at + 1)
        if span == 2:  # an odd number of steps
            first, second = _butterfly(first, second)
        _put(work, at, first)
        _put(work, at + 1, second)
    while span < points:
        for k in range(span):
            angle = k * (points // (2 * span))
            inner, outer = _twiddle(plan, 2 * angle), _twiddle(plan, angle)
            at = k
            while at < points:
                a, b = _butterfly(_get(work, at), _times(_get(work, at + span), inner))
                c, d = _butterfly(_get(work, at + 2 * span), _times(_get(work, at + 3 * span), inner))
                _put_sum_and_difference(work, at, 2 * span, a, _times(c, outer))
                _put_sum_and_difference(work, at + span, 2 * span, b, _times(d, (outer[1], -outer[0])))
                at += 4 * span
        span *= 4


def _twiddle(plan: _Plan, angle: int) -> Complex:
    return plan.cosines[angle], plan.sines[angle]


def _get(work: np.ndarray, point: int) -> Complex:
    return load(work, 2 * point * LANES), load(work, (2 * point + 1) * LANES)


def _times(a: Complex, b: Complex) -> Complex:
    return fma(a[0], b[0], a[1] * -b[1]), fma(a[0], b[1], a[1] * b[0])


def _butterfly(a: Complex, b: Complex) -> tuple[Complex, Complex]:
    return (a[0] + b[0], a[1] + b[1]), (a[0] - b[0], a[1] - b[1])


def _put(work: np.ndarray, point: int, value: Complex) -> None:
    store(work, 2 * point * LANES, value[0])
    store(work, (2 * point + 1) * LANES, value[1])


def _put_sum_and_difference(work: np.ndarray, point: int, apart: int, a: Complex, b: Complex) -> None:
    total, difference = _butterfly(a, b)
    _put(work, point, total)
    _put(work, point + apart, difference)


def _real_power(work: np.ndarray, plan: _Plan, power: np.ndarray) -> None:
    """Untangle the spectra of the even and odd samples, which went in as real and imaginary parts."""
    points = len(work) // 2
    for k in range(points // 2 + 1):
        a, b = _get(work, k), _get(work, (points - k) & (points - 1))
        even, odd = (a[0] + b[0], a[1] - b[1]), (a[1] + b[1], b[0] - a[0])
        low, high = _butterfly(even, _times(odd, _twiddle(plan, k)))
        store(power, k * LANES, fma(low[0], low[0], low[1] * low[1]) * 0.25)
        store(power, (points - k) * LANES, fma(high[0], high[0], high[1] * high[1]) * 0.25)
