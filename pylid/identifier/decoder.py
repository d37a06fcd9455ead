"""The way from a clip's speech to its answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.backend.calibration import Calibration
from pylid.backend.unknown import Heard
from pylid.errors import PylidError
from pylid.frontend.frontend import Features
from pylid.frontend.speech import Speech
from pylid.identifier.identification import UNKNOWN_PRIOR, Decider, Identification
from pylid.identifier.parts import ModelParts
from pylid.systems.pretrained import FEATURES as WHISPER
from pylid.systems.table import cascade_start

AUTO = "auto"
Raw = dict[str, np.ndarray]  # by scorer or verifier: (1, subscores, languages)


@dataclass(frozen=True)
class DecodingOptions:
    """`Model.identify` describes them."""

    system: str | None = None
    languages: Iterable[str] | None = None
    priors: Mapping[str, float] | None = None
    unknown: bool = False
    cascade: float | str | None = None
    unknown_prior: float | None = None


class Window(NamedTuple):
    """A clip's speech, or a few seconds of a long recording's."""

    features: Mapping[str, np.ndarray]
    seconds: float
    raw: Raw  # as far as it has been scored


class Decision(NamedTuple):
    answer: Identification
    log_likelihoods: np.ndarray  # of all the model's languages


class Decoder:
    """A model with decoding options, which are checked once for any number of clips."""

    def __init__(self, model: ModelParts, options: DecodingOptions) -> None:
        self.model, self.system = model, options.system or model.default
        if self.system not in model.calibrations:
            raise PylidError(
                f"the model has no system {self.system!r}; choose among {', '.join(model.systems)}"
            )
        prior = UNKNOWN_PRIOR if options.unknown and options.unknown_prior is None else options.unknown_prior
        self.decider = Decider(model.languages, options.languages, options.priors, prior)
        self.calibration = model.calibrations[self.system]
        self._first, self._sure_enough = _first_step(model, options.cascade)
        scorers = (model.scorers[name] for name in model.scorers_of(self.calibration))
        self.is_slow = any(WHISPER in scorer.feature_names for scorer in scorers)  # by ten times or more

    def answer(self, speech: Speech) -> Identification:
        return self.weigh(self.model.features(speech), speech.seconds, {}).answer

    def warm_up(self) -> None:
        """Load the kernels and weights now, so that forked workers share them."""
        self.of_answers(self.window(self.model.any_speech()))

    def weigh(self, features: Features, seconds: float, raw: Raw) -> Decision:
        """Several decoders of one model may share a clip's `features` and `raw`."""
        return self.weigh_together([Window(features, seconds, raw)] if seconds else [])

    def window(self, speech: Speech) -> Window:
        """Its audio and features are let go at once, unless a cascade may come back to them."""
        window = Window(self.model.features(speech), speech.seconds, {})
        return window if self._first else Window({}, speech.seconds, self._scored(self.calibration, window))

    def weigh_together(self, windows: Sequence[Window]) -> Decision:
        """As one clip, whose scores are the mean of theirs."""
        if not windows:
            answer = self.decider.decide(np.zeros(len(self.decider.answers)), 0.0)
            return Decision(answer, np.zeros(len(self.model.languages)))
        if self._first:
            quick = self._decide(self._first, windows)
            if quick.answer.probability >= self._sure_enough:
                return quick
        return self._decide(self.calibration, windows)

    def of_answers(self, window: Window) -> np.ndarray:
        """Its log-likelihood under each answer."""
        return self.decider.of_answers(self.calibration, self._hear(self.calibration, [window]))

    def _scored(self, calibration: Calibration, window: Window) -> Raw:
        """What a calibration needs. No system scores a window twice."""
        needed = {name: self.model.scorers[name].score for name in self.model.scorers_of(calibration)}
        if calibration.unknown and self.decider.unknown_prior:
            needed |= {name: self.model.verifiers[name].score for name in calibration.unknown.inputs}
        for name in needed:
            if name not in window.raw:
                window.raw[name] = needed[name](window.features)[None]
        return {name: window.raw[name] for name in needed}

    def _hear(self, calibration: Calibration, windows: Sequence[Window]) -> Heard:
        """Unlike a score, a mean of cosines is that of one window's length."""
        raw, *others = scored = [self._scored(calibration, window) for window in windows]
        seconds = np.array([window.seconds for window in windows])
        total = seconds.sum(keepdims=True)
        if others:
            raw = {name: np.tensordot(seconds / total, [each[name] for each in scored], 1) for name in raw}
        return Heard(self.model.calibrate(calibration, raw, total), raw, total / len(windows))

    def _decide(self, calibration: Calibration, windows: Sequence[Window]) -> Decision:
        heard, seconds = self._hear(calibration, windows), round(sum(each.seconds for each in windows), 2)
        answer = self.decider.decide(self.decider.of_answers(calibration, heard), seconds)
        return Decision(answer, heard.log_likelihoods[0])


def _first_step(model: ModelParts, cascade: float | str | None) -> tuple[Calibration | None, float]:
    """What a cascade asks first, and how sure that must be."""
    if cascade is None:
        return None, 0.0
    if cascade == AUTO:
        if not model.cascade:
            raise PylidError(
                f"the model has no threshold for the cascade {AUTO!r}; give a probability, or train it with "
                "--pretrained beside other systems"
            )
        return model.cascade.first, model.cascade.threshold
    first = (
        model.cascade.first if model.cascade else model.calibrations.get(cascade_start(model.scorers) or "")
    )
    if isinstance(cascade, str) or not (first and 0 <= cascade <= 1):
        raise PylidError(
            f"a cascade needs {AUTO!r} or a probability from 0 to 1, and a model with GMMs, such as mmi"
        )
    return first, cascade
