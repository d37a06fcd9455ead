"""Gives a model its verifiers, and each of its calibrations a detector of `unknown`, from dev's archives."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from pylid.backend.calibration import MAX_FITTED, Calibration
from pylid.backend.folds import speaker_folds
from pylid.backend.training import Fit, describe_dev, with_unknown
from pylid.backend.trials import Trial
from pylid.backend.unknown import Heard
from pylid.data.backgrounds import background_for
from pylid.data.featuredir import FeatureDir
from pylid.identifier.model import Model
from pylid.systems.folds import Folds
from pylid.systems.pretrained import PretrainedSystem
from pylid.systems.table import SAME_PASS
from pylid.systems.verifier import Verifier, verifier_name


class Strangers(NamedTuple):
    """The corpus's out-of-set examples."""

    data: FeatureDir
    raw: Mapping[str, np.ndarray]  # by scorer, for all its trials


def with_detectors(
    model: Model,
    dev: FeatureDir,
    folds: Mapping[str, Folds],
    fits: Mapping[str, Fit],
    first: Fit | None,
    strangers: Strangers | None,
) -> Model:
    """`folds` is by scorer, `fits` by system, and `first` is of the cascade's first step."""
    spoken = [trial for trial in dev.trials if trial.frames]
    rows, trials = describe_dev(spoken, model.languages).sample()
    all_others = strangers.data.trials if strangers else []
    other_rows = [row for row, trial in enumerate(all_others) if trial.frames][
        :: len(all_others) // MAX_FITTED + 1
    ]
    others = [all_others[row] for row in other_rows]
    verifiers, of_dev, of_others = dict[str, Verifier](), {}, {}
    for scorer, system in model.scorers.items():
        if isinstance(system, PretrainedSystem):
            name, verifier = verifier_name(scorer), Verifier.of(system, background_for(system.encoder))
            if strangers:
                verifier, of_others[name] = _learn_strangers(verifier, strangers.data, others)
            verifiers[name] = verifier
            of_dev[name] = _held_out_evidence(
                verifier, system, folds.get(scorer), dev, [spoken[row] for row in rows]
            )

    def completed(calibration: Calibration, scores: np.ndarray) -> Calibration:
        features = {
            name for scorer in model.scorers_of(calibration) for name in model.scorers[scorer].feature_names
        }
        passes = {SAME_PASS.get(name, name) for name in features}
        # Only the verifiers that come free with the calibration's own passes over the speech.
        free = [
            name for name, each in verifiers.items() if SAME_PASS.get(each.features, each.features) in passes
        ]
        heard = Heard(scores[rows], {name: of_dev[name] for name in free}, trials.seconds)
        if not strangers:
            return with_unknown(calibration, heard, trials)
        seconds = np.array([trial.seconds for trial in others])
        raw = {name: each[other_rows] for name, each in strangers.raw.items()}
        real = Heard(model.calibrate(calibration, raw, seconds), of_others, seconds)
        return with_unknown(calibration, heard, trials, real, sum(not trial.pieces for trial in others))

    cascade = (
        model.cascade and first and replace(model.cascade, first=completed(first.calibration, first.of_dev))
    )
    calibrations = {name: completed(fit.calibration, fit.of_dev) for name, fit in fits.items()}
    return replace(model, calibrations=calibrations, cascade=cascade, verifiers={**verifiers})


def _held_out_evidence(
    verifier: Verifier,
    system: PretrainedSystem,
    folds: Folds | None,
    dev: FeatureDir,
    trials: Sequence[Trial],
) -> np.ndarray:
    """From verifiers like that one which have not heard the speaker."""
    background, folds = background_for(system.encoder), folds or Folds((), {})
    twins = [Verifier.of(cast(PretrainedSystem, each), background) for each in folds.systems]
    twins = [replace(each, strangers=verifier.strangers) for each in twins]
    judges = (twins[folds.clips[trial.clip]] if trial.clip in folds.clips else verifier for trial in trials)
    return np.array([judge.score(dev.features(trial)) for judge, trial in zip(judges, trials, strict=True)])


def _learn_strangers(
    verifier: Verifier, data: FeatureDir, trials: Sequence[Trial]
) -> tuple[Verifier, np.ndarray]:
    """The verifier with those strangers, and their evidence from verifiers that left their speaker out."""
    rows = np.array([data.read(trial, verifier.features).mean(axis=0) for trial in trials])
    is_clip, folds = np.array([not trial.pieces for trial in trials]), speaker_folds(trials)
    evidence = np.zeros((len(rows), verifier.kinds, len(verifier.languages)))
    for fold in np.unique(folds):
        rest = rows[is_clip & (folds != fold)]
        evidence[folds == fold] = (verifier.with_strangers(rest) if len(rest) else verifier).evidence(
            rows[folds == fold]
        )
    return verifier.with_strangers(rows[is_clip]), evidence
