"""A model with fewer languages or more, from the model and a sample alone. Its calibrations keep their weights."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pylid.backend.calibration import Calibration
from pylid.errors import PylidError
from pylid.identifier.model import Model
from pylid.systems import Evidence, System
from pylid.systems.background import Background
from pylid.systems.checkpoint import CheckpointSystem, Remainder
from pylid.systems.growth import Sample, grown
from pylid.systems.pretrained import FEATURES, PretrainedSystem
from pylid.systems.verifier import Verifier, verifier_name

Growing = PretrainedSystem | CheckpointSystem
NEW_BIAS = (
    -1.0
)  # nats: an added language was never fitted against the old ones, and would take their unclear clips


def growing_scorers(model: Model) -> dict[str, Growing]:
    """Those that need no audio of a language's competitors."""
    return {name: each for name, each in model.scorers.items() if isinstance(each, Growing)}


def cut_down(model: Model, languages: Sequence[str]) -> Model:
    places = sorted({*map(model.languages.index, languages)})
    verifiers = {
        name: each.keeping(places) for name, each in model.verifiers.items() if isinstance(each, Verifier)
    }
    return _rebuilt(model, {name: each.keeping(places) for name, each in model.scorers.items()}, verifiers)


def grow(model: Model, samples: Mapping[str, Sample], backgrounds: Mapping[str, Background | None]) -> Model:
    """Both mappings are by growing scorer. The others stay as they are, unless there are new languages."""
    scorers, verifiers = dict[str, System](), dict[str, Verifier]()
    for name, scorer in growing_scorers(model).items():
        sample, background = samples[name], backgrounds[name]
        if isinstance(scorer, CheckpointSystem):
            scorers[name] = scorer.grown(sample, background) if background else scorer
            continue
        scorers[name] = bigger = grown(scorer, sample, background)
        if isinstance(before := model.verifiers.get(verifier_name(name)), Verifier):
            now = Verifier.of(bigger, background)
            verifiers[verifier_name(name)] = replace(
                now, strangers=before.strangers[now.is_foreign(before.strangers)]
            )
    if all(each.languages == model.languages for each in scorers.values()):
        scorers = model.scorers | scorers
    return _rebuilt(model, scorers, verifiers)


def softened(model: Model, scale: float) -> Model:
    """With the default system's log-likelihoods times that."""
    before = model.calibrations[model.default]
    now = replace(before, weights=scale * before.weights, bias=scale * before.bias)
    return replace(model, calibrations=model.calibrations | {model.default: now})


def with_calibrations_of(old: Model, adapted: Model) -> Model:
    """For a model that learnt from the old one's answers, on which whatever gave them would look too good.

    So the default system, the systems in it and the cascade keep their calibrations. The others keep their new ones.
    """
    inputs = old.calibrations[old.default].inputs
    kept = {name: each for name, each in old.calibrations.items() if name in (old.default, *inputs)}
    networks = adapted.networks | {name: each for name, each in old.networks.items() if name in inputs}
    return replace(
        adapted,
        calibrations=adapted.calibrations | kept,
        networks=networks,
        default=old.default,
        cascade=old.cascade,
    )


def _rebuilt(model: Model, scorers: dict[str, System], verifiers: Mapping[str, Verifier]) -> Model:
    """Without whatever needs a scorer that is gone, or a decision network of other languages."""
    languages = next(iter(scorers.values())).languages
    networks = model.networks if languages == model.languages else {}

    def carried(calibration: Calibration) -> Calibration | None:
        if not {*calibration.inputs} <= {*scorers, *networks}:
            return None
        biases = dict(zip(model.languages, calibration.bias, strict=True))
        return replace(
            calibration,
            bias=np.array([biases.get(name, calibration.bias.mean() + NEW_BIAS) for name in languages]),
        )

    calibrations = {name: kept for name, each in model.calibrations.items() if (kept := carried(each))}
    if not calibrations:
        raise PylidError("none of the model's systems would be left; train a new model")
    evidence = dict[str, Evidence](verifiers)
    for name, scorer in scorers.items():
        if isinstance(scorer, CheckpointSystem) and scorer.cut.any():
            remainder = evidence[verifier_name(name)] = Remainder(scorer)
            detector = remainder.detector(verifier_name(name), calibrations[name])
            calibrations[name] = replace(calibrations[name], unknown=detector)

    def merit(name: str) -> tuple[bool, ...]:
        scorer = scorers.get(name)
        uses_whisper = scorer is not None and FEATURES in scorer.feature_names
        return name == model.default, uses_whisper, isinstance(scorer, Growing)

    first = carried(model.cascade.first) if model.cascade else None
    features = {name for scorer in scorers.values() for name in scorer.feature_names}
    extractors = {name: each for name, each in model.frontend.extractors.items() if name in features}
    return Model(
        languages,
        replace(model.frontend, extractors=extractors),
        scorers,
        networks,
        calibrations,
        max(reversed(calibrations), key=merit),
        replace(model.cascade, first=first) if model.cascade and first else None,
        evidence,
    )
