"""The trained parts of a model, and the scoring path through them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pylid.arrays import check_shapes
from pylid.backend.calibration import Calibration
from pylid.backend.cascade import Cascade
from pylid.backend.network import Network
from pylid.frontend.frontend import DeferredExtractor, Extractor, Features, Frontend, Sound, extract_features
from pylid.frontend.speech import Speech, select_speech
from pylid.io.audio import AudioReader, Source
from pylid.io.samples import convert_frames, sides_of
from pylid.rates import RATE, WIDE_RATE
from pylid.systems import Evidence, System


def with_weights(extractor: Extractor | DeferredExtractor) -> Extractor:
    """The extractor, ready to run. This may read a checkpoint, so call it only for features that are needed."""
    return extractor.load() if hasattr(extractor, "load") else extractor


def read_sound(reader: AudioReader, source: Source, wide: bool = False) -> Sound:
    samples, other = reader.read_sides(source, RATE)
    return Sound(samples, reader.read(source, WIDE_RATE) if wide else None, other)


@dataclass(frozen=True)
class ModelParts:
    languages: tuple[str, ...]
    frontend: Frontend
    scorers: dict[str, System]
    networks: dict[str, Network]  # systems that decide from a scorer's output
    calibrations: dict[str, Calibration]  # one for each system that can be asked for
    default: str  # the fusion, or else the best of them on dev
    cascade: Cascade | None = None  # into the default, where the model has Whisper and quicker systems
    verifiers: dict[str, Evidence] = field(default_factory=dict)  # the evidence for `unknown`

    def __post_init__(self) -> None:
        scoring: dict[str, System | Evidence] = {**self.scorers, **self.verifiers}
        if self.default not in self.calibrations or any(
            each.languages != self.languages for each in scoring.values()
        ):
            raise ValueError("its systems do not fit each other")
        for name, scorer in scoring.items():
            extractor = self.frontend.extractors[scorer.feature_names[0]]
            if getattr(extractor, "dimension", scorer.dimension) != scorer.dimension:
                raise ValueError(f"{name} does not fit its features")
        subscores = {name: scorer.subscores for name, scorer in self.scorers.items()}
        for name, network in self.networks.items():
            check_shapes(network, mean=(len(self.scorers[network.source].languages),))
            subscores[name] = 1
        for each in [*self.calibrations.values(), *([self.cascade.first] if self.cascade else [])]:
            rows = sum(subscores[name] for name in each.inputs)
            check_shapes(each, weights=(rows, "terms"), bias=(len(self.languages),))
            if each.unknown:
                kinds = sum(self.verifiers[name].kinds for name in each.unknown.inputs)
                check_shapes(each.unknown, weights=(max(kinds, 1), "terms"))

    @property
    def systems(self) -> tuple[str, ...]:
        return tuple(self.calibrations)

    def read_speech(self, reader: AudioReader, source: Source) -> Speech:
        return read_sound(reader, source, self.frontend.wide).speech(self.frontend.endpointer)

    def sound_of(self, name: str, frames: np.ndarray, sample_rate: Any, channel: int | None) -> Sound:
        """Of frames by channels."""
        own, *other = (
            convert_frames(name, frames, sample_rate, RATE, side)
            for side in sides_of(channel, frames.shape[1])
        )
        wide = convert_frames(name, frames, sample_rate, WIDE_RATE, channel) if self.frontend.wide else None
        return Sound(own, wide, *other)

    def any_speech(self) -> Speech:
        """Half a second of noise as speech, to make it load its kernels and weights."""
        noise = np.sin(np.arange(8000, dtype=np.float32) ** 2) / 10
        voiced = np.ones_like(self.frontend.endpointer.detect(noise[:4000]))
        return select_speech(noise[:4000], voiced, noise if self.frontend.wide else None)

    def features(self, speech: Speech) -> Features:
        return extract_features(lambda name: with_weights(self.frontend.extractors[name]), speech)

    def scorers_of(self, calibration: Calibration) -> list[str]:
        """The scorers that must run for it."""
        inputs = calibration.inputs
        return list(
            dict.fromkeys(self.networks[name].source if name in self.networks else name for name in inputs)
        )

    def calibrate(
        self, calibration: Calibration, raw: Mapping[str, np.ndarray], seconds: np.ndarray
    ) -> np.ndarray:
        """(trials, languages) log-likelihoods from its scorers' (trials, subscores, languages)."""
        inputs = {
            name: self.networks[name].apply(raw[self.networks[name].source])
            if name in self.networks
            else raw[name]
            for name in calibration.inputs
        }
        return calibration.apply(inputs, seconds)
