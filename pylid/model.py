"""The trained identifier that exp/final.lid holds."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from pylid.backend.calibration import Calibration
from pylid.backend.network import Network
from pylid.frontend.frontend import Frontend
from pylid.frontend.speech import RATE, WIDE_RATE, Speech
from pylid.identification import Identification
from pylid.io.audio import Source, prepare_samples, read_audio
from pylid.question import Question
from pylid.stream import MAX_SPEECH_SECONDS, THRESHOLD, Stream
from pylid.systems import System

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pylid.timeline import Span

    Audio = str | os.PathLike[str] | Source | ArrayLike


@dataclass(frozen=True)
class Model:
    """A language identifier. It never changes, so threads may share it."""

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

    @property
    def systems(self) -> tuple[str, ...]:
        return tuple(self.calibrations)

    def identify(
        self,
        audio: "Audio",
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        system: str | None = None,
        languages: Iterable[str] | None = None,
        priors: Mapping[str, float] | None = None,
        unknown: bool = False,
        cascade: float | None = None,
    ) -> Identification:
        """Name the language of a file, or of an array of samples at `sample_rate`.

        channel: the side of a call, from 0; by default the channels are mixed.
        system: one of `systems`; by default the best on dev.
        languages: choose among these only.
        priors: relative weights; a language that is left out has 1.
        unknown: answer "unknown" when less sure than a threshold that was set on dev.
        cascade: let the fast GMM answer when it is at least this sure.
        Raises PylidError, or OSError for a file that cannot be opened.
        """
        question = Question(self, system, languages, priors, unknown, cascade)
        return question.answer(self.hear(audio, sample_rate, channel))

    def timeline(
        self, path: str | os.PathLike[str], *, channel: int | None = None, **options: Any
    ) -> list["Span"]:
        """Which language is spoken when. Takes `identify`'s system, languages, priors and unknown."""
        from pylid.timeline import timeline

        return timeline(Question(self, **options), Source(os.fspath(path), channel=channel))

    def stream(
        self,
        sample_rate: int,
        *,
        threshold: float = THRESHOLD,
        max_speech: float = MAX_SPEECH_SECONDS,
        **options: Any,
    ) -> Stream:
        """Begin listening to live audio. Takes `identify`'s options, but for the channel."""
        return Stream(Question(self, **options), sample_rate, threshold, max_speech)

    def hear(self, audio: "Audio", sample_rate: int | None = None, channel: int | None = None) -> Speech:
        """The speech in some audio."""
        if isinstance(audio, str | os.PathLike):
            audio = Source(os.fspath(audio), channel=channel)

        def at(rate: int) -> np.ndarray:
            if isinstance(audio, Source):
                return read_audio(audio, rate)
            return prepare_samples(audio, sample_rate, rate, channel)  # type: ignore[arg-type]

        return self.frontend.speech(at(RATE), at(WIDE_RATE) if self.frontend.wide else None)

    def scorers_of(self, system: str) -> list[str]:
        """The scorers that a system runs."""
        inputs = self.calibrations[system].inputs
        return list(
            dict.fromkeys(self.networks[name].source if name in self.networks else name for name in inputs)
        )

    def calibrate(self, system: str, raw: Mapping[str, np.ndarray], seconds: np.ndarray) -> np.ndarray:
        """(trials, languages) log-likelihoods from its scorers' (trials, views, languages)."""
        calibration = self.calibrations[system]
        inputs = {
            name: self.networks[name].apply(raw[self.networks[name].source])
            if name in self.networks
            else raw[name]
            for name in calibration.inputs
        }
        return calibration.apply(inputs, seconds)
