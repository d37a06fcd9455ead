"""The papers' features, from a clip's speech: MFCC, VTLN, RASTA, then shifted or ordinary deltas."""

import functools
import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pylid.errors import PylidError
from pylid.frontend import dynamics
from pylid.frontend.mfcc import Mfcc, cepstra
from pylid.frontend.spectrum import Spectra, power_spectra
from pylid.frontend.speech import Speech
from pylid.frontend.vtln import Vtln
from pylid.options import bounded, setting

KNEE_MARGINS = 50.0, 300.0  # Hz from the band's edges to the knees of the VTLN warp
MAX_DIMENSION = 512


@dataclass(frozen=True)
class Cepstral:
    kind: str = setting(
        "sdc", "SDC, the paper's MFCC38, or that with c0", choices=("sdc", "mfcc38", "mfcc39")
    )
    sdc: str = setting("7-1-3-7", "N-d-P-k: cepstra, delta spread, block shift, blocks")
    statics: bool = setting(True, "put the N cepstra before their shifted deltas")
    rasta_pole: float = setting(
        0.98, "the RASTA filter's pole; 0 for no RASTA", type=bounded(float, 0, 0.999)
    )
    normalise: bool = setting(True, "bring each clip's features to zero mean and unit variance")
    low_freq: float = setting(100.0, "low edge of the band in Hz")
    high_freq: float = setting(3700.0, "high edge in Hz; above it, resamplers and codecs differ")
    mel_floor: float = setting(
        3e4, "added to mel energies, which speech brings to about 1e7", type=bounded(float, 0)
    )
    vtln: Vtln | None = None
    wide = False  # these always take 8 kHz

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[1-9]\d?(-[1-9]\d?){3}", self.sdc) or self.dimension > MAX_DIMENSION:
            raise PylidError(
                f"{self.sdc!r} is no SDC set-up of at most {MAX_DIMENSION} values; write N-d-P-k, such as 7-1-3-7"
            )
        if self.vtln and self.vtln.gmm.dimension != self.dimension:
            raise ValueError("the GMM of VTLN does not fit its features")

    @functools.cached_property
    def _shape(self) -> list[int]:
        return [int(number) for number in self.sdc.split("-")]

    @property
    def dimension(self) -> int:
        count, _, _, blocks = self._shape
        return count * (blocks + self.statics) if self.kind == "sdc" else int(self.kind[-2:])

    @functools.cached_property
    def mfcc(self) -> Mfcc:
        return Mfcc(
            num_ceps=self._shape[0] if self.kind == "sdc" else 13,
            use_energy=False,
            snip_edges=False,  # a frame a hop, as the end-pointer counts them
            low_freq=self.low_freq,
            high_freq=self.high_freq,
            vtln_low=self.low_freq + KNEE_MARGINS[0],
            vtln_high=self.high_freq - KNEE_MARGINS[1],
            mel_floor=self.mel_floor,
        )

    @functools.cached_property
    def _stacking(self) -> dynamics.Stacking:
        if self.kind != "sdc":
            return dynamics.Stacking.of(dynamics.double_deltas(), skipped=int(self.kind == "mfcc38"))
        _, spread, shift, count = self._shape
        blocks = dynamics.shifted_deltas(dynamics.difference_taps(spread), shift, count)
        # The last blocks look past the end. Repeating the last frame, as Kaldi does, makes them
        # exactly 0, and Gaussians collapse on that; so the clip's opening follows its end.
        return dynamics.Stacking.of(blocks if self.statics else blocks[1:], loops=True)

    def extract(self, speech: Speech) -> np.ndarray:
        """(frames, dimension)."""
        if not speech.frames:
            return np.zeros((0, self.dimension), np.float32)
        spectra, warp = power_spectra(speech.samples, self.mfcc), 1.0
        if self.vtln:
            opening = next(spectra)  # its ten seconds settle the warp
            warp = self.vtln.best_warp(functools.partial(self.from_spectra, [opening]))
            spectra = itertools.chain([opening], spectra)
        features = self.from_spectra(spectra, warp)
        if self.normalise:
            dynamics.standardise(features)
        return features

    def from_spectra(self, spectra: Iterable[Spectra], warp: float = 1.0, stride: int = 1) -> np.ndarray:
        """Every `stride`th frame's features, not yet normalised."""
        statics = cepstra(spectra, self.mfcc, warp)
        if self.rasta_pole:
            statics = dynamics.rasta(statics, self.rasta_pole)
        return self._stacking.apply(statics, stride)
