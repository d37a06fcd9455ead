"""The trained parts of a model, and the scoring path through them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.calibration import Calibration
from pylid.backend.network import Network
from pylid.frontend.frontend import DeferredExtractor, Extractor, Features, Frontend, extract_features
from pylid.frontend.speech import Speech
from pylid.io.audio import Source, prepare_samples, read_audio
from pylid.rates import RATE, WIDE_RATE
from pylid.systems import System

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    Audio = str | os.PathLike[str] | Source | ArrayLike


def with_weights(extractor: Extractor | DeferredExtractor) -> Extractor:
    """The extractor, ready to run. This may read a checkpoint, so call it only for features that are needed."""
    return extractor.load() if hasattr(extractor, "load") else extractor


@dataclass(frozen=True)
class ModelParts:
    languages: tuple[str, ...]
    frontend: Frontend
    scorers: dict[str, System]
    networks: dict[str, Network]  # systems that decide from a scorer's output
    calibrations: dict[str, Calibration]  # one for each system that can be asked for
    default: str  # the best of them on dev

    def __post_init__(self) -> None:
        if self.default not in self.calibrations or any(
            each.languages != self.languages for each in self.scorers.values()
        ):
            raise ValueError("its systems do not fit each other")
        for name, scorer in self.scorers.items():
            extractor = self.frontend.extractors[scorer.feature_names[0]]
            if getattr(extractor, "dimension", scorer.dimension) != scorer.dimension:
                raise ValueError(f"{name} does not fit its features")
        subscores = {name: scorer.subscores for name, scorer in self.scorers.items()}
        for name, network in self.networks.items():
            check_shapes(network, mean=(len(self.scorers[network.source].languages),))
            subscores[name] = 1
        for each in self.calibrations.values():
            rows = sum(subscores[name] for name in each.inputs)
            check_shapes(each, weights=(rows, "terms"), bias=(len(self.languages),))

    @property
    def systems(self) -> tuple[str, ...]:
        return tuple(self.calibrations)

    def find_speech(
        self, audio: "Audio", sample_rate: int | None = None, channel: int | None = None
    ) -> Speech:
        """The speech in some audio."""
        if isinstance(audio, str | os.PathLike):
            audio = Source(os.fspath(audio), channel=channel)

        def at(rate: int) -> np.ndarray:
            if isinstance(audio, Source):
                return read_audio(audio, rate)
            return prepare_samples(audio, sample_rate, rate, channel)  # type: ignore[arg-type]

        return self.frontend.speech(at(RATE), at(WIDE_RATE) if self.frontend.wide else None)

    def features(self, speech: Speech) -> Features:
        return extract_features(lambda name: with_weights(self.frontend.extractors[name]), speech)

    def scorers_of(self, system: str) -> list[str]:
        """The scorers that a system runs."""
        inputs = self.calibrations[system].inputs
        return list(
            dict.fromkeys(self.networks[name].source if name in self.networks else name for name in inputs)
        )

    def calibrate(self, system: str, raw: Mapping[str, np.ndarray], seconds: np.ndarray) -> np.ndarray:
        """(trials, languages) log-likelihoods from its scorers' (trials, subscores, languages)."""
        calibration = self.calibrations[system]
        inputs = {
            name: self.networks[name].apply(raw[self.networks[name].source])
            if name in self.networks
            else raw[name]
            for name in calibration.inputs
        }
        return calibration.apply(inputs, seconds)
