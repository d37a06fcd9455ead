"""Short-time power spectra as Kaldi frames and windows them, LANES frames at a time."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.errors import PylidError
from pylid.native import simd
from pylid.native.kernel import aligned_zeros, kernel
from pylid.native.simd import LANES, fma, load, store
from pylid.options import bounded, setting

INT16_SCALE = 32768.0  # Kaldi computes on 16-bit sample values
CHUNK_FRAMES = 1024  # their spectra stay in the second-level cache
WINDOWS = {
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
    places: np.ndarray  # where each sample of a frame lies in the transposed signal
    slots: np.ndarray  # and where it goes in the FFT's bit-reversed input
    cosines: np.ndarray
    sines: np.ndarray


@functools.cache
def _plan(framing: Framing) -> _Plan:
    size, hop = framing.fft_size, framing.hop
    if size < 8:
        raise PylidError(f"a frame of {framing.length} samples is too short; raise --frame-length")
    sample, bits = np.arange(framing.length), size.bit_length() - 2
    reversed_pairs = sum((sample // 2 >> bit & 1) << (bits - 1 - bit) for bit in range(bits))
    angles = -2 * np.pi * np.arange(size // 2 + 1) / size
    return _Plan(
        hop,
        float(framing.preemphasis_coefficient),
        framing.remove_dc_offset / framing.length,
        (INT16_SCALE * WINDOWS[framing.window_type](framing.length)).astype(np.float32),
        sample % hop * (LANES + framing.length // hop) + sample // hop,
        (2 * reversed_pairs + sample % 2) * LANES,
        np.cos(angles).astype(np.float32),
        np.sin(angles).astype(np.float32),
    )


def power_spectra(samples: np.ndarray, framing: Framing) -> Iterator[Spectra]:
    """The spectra of float samples in [-1, 1], a chunk of frames at a time."""
    plan, total = _plan(framing), framing.count_frames(len(samples))
    samples = np.ascontiguousarray(samples, np.float32)
    lead = 0 if framing.snip_edges else framing.length // 2 - framing.hop // 2
    transposed = np.empty((plan.hop, LANES + framing.length // plan.hop), np.float32)
    work = aligned_zeros(framing.fft_size, LANES)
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
        _transpose(samples, start + block * LANES * plan.hop, transposed)
        _window(transposed, plan, work, out.energy[block])
        _complex_fft(work, plan)
        _real_power(work, plan, out.power[block])


def _transpose(samples: np.ndarray, start: int, out: np.ndarray) -> None:
    """Put hop after hop in columns: the same sample of consecutive frames is then one vector."""
    hop, columns = out.shape
    count = len(samples)
    if start >= 0 and start + hop * columns <= count:
        for column in range(columns):
            source = samples[start + column * hop :]
            for row in range(hop):
                out[row, column] = source[row]
    else:
        for column in range(columns):
            for row in range(hop):
                index = start + column * hop + row
                while index < 0 or index >= count:
                    index = -index - 1 if index < 0 else 2 * count - 1 - index
                out[row, column] = samples[index]


def _window(transposed: np.ndarray, plan: _Plan, work: np.ndarray, energy_out: np.ndarray) -> None:
    zero = mean = energy = simd.splat(0.0)
    for place in plan.places:
        mean += load(transposed, place)
    mean *= plan.dc_weight
    for row in range(len(work)):
        store(work, row * LANES, zero)
    previous = load(transposed, 0) - mean
    for n in range(len(plan.places)):
        current = load(transposed, plan.places[n]) - mean
        energy = fma(current, current, energy)
        store(work, plan.slots[n], fma(previous, -plan.preemphasis, current) * plan.window[n])
        previous = current
    store(energy_out, 0, energy * (INT16_SCALE * INT16_SCALE))


def _complex_fft(work: np.ndarray, plan: _Plan) -> None:
    """In place, radix 2. Even rows are real parts and odd rows imaginary."""
    points = len(work) // 2
    half = 1
    while half < points:
        for k in range(half):
            cosine, sine = plan.cosines[k * (points // half)], plan.sines[k * (points // half)]
            a = 2 * k * LANES
            while a < 2 * points * LANES:
                b = a + 2 * half * LANES
                a_real, a_imag, b_real, b_imag = load(work, a), load(work, a + LANES), load(work, b), load(work, b + LANES)
                real, imag = fma(b_real, cosine, b_imag * -sine), fma(b_real, sine, b_imag * cosine)
                store(work, a, a_real + real)
                store(work, a + LANES, a_imag + imag)
                store(work, b, a_real - real)
                store(work, b + LANES, a_imag - imag)
                a += 4 * half * LANES
        half *= 2


def _real_power(work: np.ndarray, plan: _Plan, power: np.ndarray) -> None:
    """Untangle the spectra of the even and odd samples, which went in as real and imaginary parts."""
    points = len(work) // 2
    for k in range(points // 2 + 1):
        a, b = 2 * k * LANES, 2 * ((points - k) & (points - 1)) * LANES
        even_real, odd_imag = load(work, a) + load(work, b), load(work, b) - load(work, a)
        even_imag = load(work, a + LANES) - load(work, b + LANES)
        odd_real = load(work, a + LANES) + load(work, b + LANES)
        real = fma(odd_real, plan.cosines[k], odd_imag * -plan.sines[k])
        imag = fma(odd_real, plan.sines[k], odd_imag * plan.cosines[k])
        store(power, k * LANES, _quarter_norm(even_real + real, even_imag + imag))
        store(power, (points - k) * LANES, _quarter_norm(even_real - real, even_imag - imag))


def _quarter_norm(real: simd.Vector, imag: simd.Vector) -> simd.Vector:
    return fma(real, real, imag * imag) * 0.25
