"""The way from a clip's speech to its answer."""

from collections.abc import Iterable, Mapping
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

    def answer(self, speech: Speech) -> Identification:
        return self.weigh(self.model.features(speech), speech.seconds, {}).answer

    def weigh(self, features: Features, seconds: float, raw: Raw) -> Decision:
        """Several decoders of one model may share a clip's `features` and `raw`."""
        if not seconds:
            answer = self.decider.decide(np.zeros(len(self.decider.answers)), 0.0)
            return Decision(answer, np.zeros(len(self.model.languages)))
        if self._first:
            quick = self.decide(self._first, self.score(self._first, features, raw), seconds)
            if quick.answer.probability >= self._sure_enough:
                return quick
        return self.decide(self.calibration, self.score(self.calibration, features, raw), seconds)

    def score(self, calibration: Calibration, features: Features, raw: Raw) -> Raw:
        """Add to `raw` what a calibration needs and it lacks."""
        needed = {name: self.model.scorers[name].score for name in self.model.scorers_of(calibration)}
        if calibration.unknown and self.decider.unknown_prior:
            needed |= {name: self.model.verifiers[name].score for name in calibration.unknown.inputs}
        raw |= {name: score(features)[None] for name, score in needed.items() if name not in raw}
        return raw

    def hear(self, calibration: Calibration, raw: Raw, seconds: float, windows: int = 1) -> Heard:
        """`raw` may be a mean over several windows. Unlike a score, a cosine is then that of one window's length."""
        lengths = np.array([seconds])
        return Heard(self.model.calibrate(calibration, raw, lengths), raw, lengths / windows)

    def decide(self, calibration: Calibration, raw: Raw, seconds: float, windows: int = 1) -> Decision:
        heard = self.hear(calibration, raw, seconds, windows)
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
