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

    @property
    def length(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_length)

    @property
    def hop(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_shift)

    @property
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
    hop: int
    preemphasis: float
    dc_weight: float
    window: np.ndarray
    slots: np.ndarray  # where each sample of a padded frame goes in the FFT's bit-reversed input
    cosines: np.ndarray
    sines: np.ndarray


@functools.cache
def _plan(framing: Framing) -> _Plan:
    size, hop = framing.fft_size, framing.hop
    if size < 8:
        raise PylidError(f"a frame of {framing.length} samples is too short; raise --frame-length")
    sample, bits = np.arange(size), size.bit_length() - 2
    reversed_pairs = sum((sample // 2 >> bit & 1) << (bits - 1 - bit) for bit in range(bits))
    angles = -2 * np.pi * np.arange(size // 2 + 1) / size
    return _Plan(
        hop,
        float(framing.preemphasis_coefficient),
        framing.remove_dc_offset / framing.length,
        (INT16_SCALE * WINDOWS[framing.window_type](framing.length)).astype(np.float32),
        (2 * reversed_pairs + sample % 2) * LANES,
        np.cos(angles).astype(np.float32),
        np.sin(angles).astype(np.float32),
    )


def power_spectra(samples: np.ndarray, framing: Framing) -> Iterator[Spectra]:
    """The spectra of float samples in [-1, 1], a chunk of frames at a time."""
    plan, total = _plan(framing), framing.count_frames(len(samples))
    samples = np.ascontiguousarray(samples, np.float32)
    lead = 0 if framing.snip_edges else framing.length // 2 - framing.hop // 2
    transposed, work = aligned_zeros(2, max(framing.fft_size, LANES), LANES, cleared=False)
    transposed, work = transposed[: simd.round_up(framing.length, LANES)], work[: framing.fft_size]
    for first in range(0, total, CHUNK_FRAMES):
        frames = min(CHUNK_FRAMES, total - first)
        blocks = -(-frames // LANES)
        power = aligned_zeros(blocks, framing.fft_size // 2 + 1, LANES, cleared=False)
        spectra = Spectra(power, np.empty((blocks, LANES), np.float32), frames)
        _fill_spectra(samples, first * plan.hop - lead, plan, transposed, work, spectra)
        yield spectra


@kernel
def _fill_spectra(
    samples: np.ndarray, start: int, plan: _Plan, transposed: np.ndarray, work: np.ndarray, out: Spectra
) -> None:
    for block in range(len(out.power)):
        _transpose(samples, start + block * LANES * plan.hop, plan.hop, transposed, work)
        _window(transposed, plan, work, out.energy[block])
        _complex_fft(work, plan)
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


def _window(transposed: np.ndarray, plan: _Plan, work: np.ndarray, energy_out: np.ndarray) -> None:
    # The sums take turns, so that no addition waits for the one before it.
    zero = sum0 = sum1 = sum2 = sum3 = simd.splat(0.0)
    for n in range(len(plan.window)):
        sum0, sum1, sum2, sum3 = sum1, sum2, sum3, sum0 + load(transposed, n * LANES)
    mean = (sum0 + sum1 + sum2 + sum3) * plan.dc_weight
    previous = load(transposed, 0) - mean
    sum0 = sum1 = zero
    for n in range(len(plan.window)):
        current = load(transposed, n * LANES) - mean
        sum0, sum1 = sum1, fma(current, current, sum0)
        store(work, plan.slots[n], fma(previous, -plan.preemphasis, current) * plan.window[n])
        previous = current
    for slot in plan.slots[len(plan.window) :]:
        store(work, slot, zero)
    store(energy_out, 0, (sum0 + sum1) * (INT16_SCALE * INT16_SCALE))


def _complex_fft(work: np.ndarray, plan: _Plan) -> None:
    """In place. Even rows are real parts and odd rows imaginary. A pass does two radix-2 steps."""
    points, span = len(work) // 2, 1
    if simd.lowest_bit(points) % 2:
        for at in range(0, points, 2):
            first, second = _get(work, at), _get(work, at + 1)
            _put_sum_and_difference(work, at, 1, first, second)
        span = 2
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


def _put_sum_and_difference(work: np.ndarray, point: int, apart: int, a: Complex, b: Complex) -> None:
    total, difference = _butterfly(a, b)
    store(work, 2 * point * LANES, total[0])
    store(work, (2 * point + 1) * LANES, total[1])
    store(work, 2 * (point + apart) * LANES, difference[0])
    store(work, (2 * (point + apart) + 1) * LANES, difference[1])


def _real_power(work: np.ndarray, plan: _Plan, power: np.ndarray) -> None:
    """Untangle the spectra of the even and odd samples, which went in as real and imaginary parts."""
    points = len(work) // 2
    for k in range(points // 2 + 1):
        a, b = _get(work, k), _get(work, (points - k) & (points - 1))
        even, odd = (a[0] + b[0], a[1] - b[1]), (a[1] + b[1], b[0] - a[0])
        low, high = _butterfly(even, _times(odd, _twiddle(plan, k)))
        store(power, k * LANES, fma(low[0], low[0], low[1] * low[1]) * 0.25)
        store(power, (points - k) * LANES, fma(high[0], high[0], high[1] * high[1]) * 0.25)
