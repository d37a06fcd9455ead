"""`adapt` and `add-language` on a sample that lacks some of the model's languages, checked on held-out speakers."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from pylid.backend.folds import speaker_folds
from pylid.backend.metrics import best_scale
from pylid.bin._sample import HeardSample, hear
from pylid.corpora.clips import Clip
from pylid.data.backgrounds import view_of
from pylid.errors import PylidError
from pylid.identifier.model import Model
from pylid.identifier.reshaping import grow, growing_scorers, softened
from pylid.progress import log
from pylid.report.before_and_after import Outcomes, before_and_after, helps, outcomes
from pylid.systems.background import Background
from pylid.systems.checkpoint import CheckpointSystem
from pylid.systems.growth import Sample

FOLDS = 3
LEAST_SECONDS = 20.0  # of speech in a new language: more than one piece, so that some can be held out
SOFTEST = 0.3


def grown_model(
    model: Model, clips: Sequence[Clip], args: Namespace, guessed: Sequence[Clip] = ()
) -> tuple[Model, str]:
    """The model to keep, and a table of its errors before and after. Model-labelled clips are only learnt from."""
    growing, new = growing_scorers(model), sorted({clip.language for clip in clips} - {*model.languages})
    backgrounds = {name: _background(model, name) for name in growing}
    if new and any(
        isinstance(each, CheckpointSystem) and not backgrounds[name] for name, each in growing.items()
    ):
        raise PylidError(
            f"{args.model}: pylid has no tables for this checkpoint, and a new language needs competitors; use "
            "openai/whisper-base, or make some with local/make_background.sh"
        )
    has_old = any(clip.language in model.languages for clip in clips)
    others = [name for name in model.scorers_of(model.calibrations[model.default]) if name not in growing]
    heard = hear(model, clips, others if has_old else [], args.nj, args.skip_unreadable)
    _check_amounts(heard, new, args)
    more = hear(model, guessed, [], args.nj, args.skip_unreadable).samples if guessed else {}

    def grown_by(samples: Mapping[str, Sample]) -> Model:
        return grow(
            model, {name: each + more[name] if more else each for name, each in samples.items()}, backgrounds
        )

    truth, everything = [trial.language for trial in heard.trials], np.ones(len(heard.trials), bool)
    was = _scores(model, heard, everything) if has_old else np.zeros((len(truth), len(model.languages)))
    before, whole = outcomes(truth, model.languages, was), grown_by(heard.samples)
    now = _held_out_scores(grown_by, model, whole.languages, heard)
    if new:
        return whole, before_and_after(truth, model.languages, before, outcomes(truth, whole.languages, now))

    moved = outcomes(truth, model.languages, now)
    is_moved = helps(before, moved)
    kept, scores, after = (whole, now, moved) if is_moved else (model, was, before)
    # Only softening is tried: a sample of a few languages cannot show that the model may be surer of them all.
    scale = min(max(best_scale(scores, np.array([*map(model.languages.index, truth)])), SOFTEST), 1.0)
    if helps(after, softer := outcomes(truth, model.languages, scale * scores)):
        kept, after = softened(kept, scale), Outcomes(after.wrong, softer.nats)
        log("The model was too sure of itself on this sample, so its probabilities are softened.")
    if not is_moved:
        log(
            "Moving the model to this sample did not clearly help, so it names the languages that it named before."
        )
    else:
        log(f"Moved to the sample's channel: {', '.join(growing)}")
    return kept, before_and_after(truth, model.languages, before, after)


def _background(model: Model, scorer: str) -> Background | None:
    features = model.scorers[scorer].feature_names[0]
    view = view_of(features, model.frontend.extractors[features])
    return view.background if view else None


def _check_amounts(heard: HeardSample, new: Sequence[str], args: Namespace) -> None:
    seconds = Counter[str]()
    for trial in heard.trials:
        seconds[trial.language] += trial.seconds  # type: ignore[assignment]
    if scarce := [f"{name} ({seconds[name]:.0f} s)" for name in new if seconds[name] < LEAST_SECONDS]:
        raise PylidError(
            f"{args.corpus}: has too little speech in {', '.join(scarce)}; give a new language at least "
            f"{LEAST_SECONDS:.0f} s, and a few minutes if you can"
        )
    if len(heard.trials) < 2:
        raise PylidError(f"{args.corpus}: has too little speech to check anything on; give a minute or more")
    voices = Counter(language for language, _ in {(trial.language, trial.speaker) for trial in heard.trials})
    if alone := ", ".join(sorted(name for name, count in voices.items() if count == 1)):
        log(
            f"note: the sample has one speaker of {alone}: the model may learn the voice, and the table will flatter"
        )


def _scores(model: Model, heard: HeardSample, rows: np.ndarray) -> np.ndarray:
    """The default system's log-likelihoods."""
    raw = {name: each[rows] for name, each in heard.raw.items()}
    for name, scorer in growing_scorers(model).items():
        pooled = heard.samples[name].rows[rows, :1]
        raw[name] = np.array([scorer.score({scorer.feature_names[0]: each}) for each in pooled])
    seconds = np.array([trial.seconds for trial in heard.trials])[rows]
    return model.calibrate(model.calibrations[model.default], raw, seconds)


def _held_out_scores(
    grown_by: Callable[[Mapping[str, Sample]], Model],
    model: Model,
    languages: Sequence[str],
    heard: HeardSample,
) -> np.ndarray:
    folds, scores = speaker_folds(heard.trials, FOLDS), np.full((len(heard.trials), len(languages)), -1e3)
    for fold in np.unique(folds):
        rest = {name: each.only(folds != fold) for name, each in heard.samples.items()}
        changed = grown_by(rest) if (folds != fold).any() else model
        scores[np.ix_(folds == fold, np.isin(languages, changed.languages))] = _scores(
            changed, heard, folds == fold
        )
    return scores
