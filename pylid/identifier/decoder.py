"""The way from a clip's speech to its answer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pylid.backend.calibration import Calibration
from pylid.backend.posteriors import log_posteriors
from pylid.errors import PylidError
from pylid.frontend.frontend import Features
from pylid.frontend.speech import Speech
from pylid.identifier.identification import Decider, Identification
from pylid.identifier.parts import ModelParts
from pylid.systems.table import cascade_start

AUTO = "auto"


@dataclass(frozen=True)
class DecodingOptions:
    """`Model.identify` describes them."""

    system: str | None = None
    languages: Iterable[str] | None = None
    priors: Mapping[str, float] | None = None
    unknown: bool = False
    cascade: float | str | None = None


class Decoder:
    """A model with decoding options, which are checked once for any number of clips."""

    def __init__(self, model: ModelParts, options: DecodingOptions) -> None:
        self.model, self.system, self._unknown = model, options.system or model.default, options.unknown
        if self.system not in model.calibrations:
            raise PylidError(
                f"the model has no system {self.system!r}; choose among {', '.join(model.systems)}"
            )
        self.decider = Decider(model.languages, options.languages, options.priors)
        self.calibration = model.calibrations[self.system]
        self._first, self._sure_enough = _first_step(model, options.cascade)

    def answer(self, speech: Speech) -> Identification:
        if not speech.frames:
            return self.decider.decide(np.zeros(len(self.model.languages)), 0.0)
        raw, features = dict[str, np.ndarray](), self.model.features(speech)
        if self._first:
            quick = self.decide(self._first, self.score(self._first, features, raw), speech.seconds)
            if quick.probability >= self._sure_enough:
                return quick
        return self.decide(self.calibration, self.score(self.calibration, features, raw), speech.seconds)

    def log_likelihoods(self, speech: Speech, systems: Sequence[str]) -> np.ndarray:
        """(systems, languages), calibrated."""
        out = np.zeros((len(systems), len(self.model.languages)))
        raw, features = dict[str, np.ndarray](), self.model.features(speech)
        for row, system in enumerate(systems if speech.frames else ()):
            calibration = self.model.calibrations[system]
            self.score(calibration, features, raw)
            out[row] = self.model.calibrate(calibration, raw, np.array([speech.seconds]))[0]
        return out

    def score(
        self, calibration: Calibration, features: Features, raw: dict[str, np.ndarray]
    ) -> dict[str, np.ndarray]:
        """Add to `raw` the (1, subscores, languages) scores that a calibration needs and that it lacks."""
        for name in self.model.scorers_of(calibration):
            if name not in raw:
                raw[name] = self.model.scorers[name].score(features)[None]
        return raw

    def decide(
        self, calibration: Calibration, raw: Mapping[str, np.ndarray], seconds: float
    ) -> Identification:
        scores = self.model.calibrate(calibration, raw, np.array([seconds]))[0]
        # The threshold was set among all the languages at equal priors, so it is judged there.
        threshold = calibration.unknown_below
        is_unknown = self._unknown and np.exp(log_posteriors(scores)[self.decider.columns].max()) < threshold
        return self.decider.decide(scores, seconds, is_unknown)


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
