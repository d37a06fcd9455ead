"""`pylid adapt` and `pylid add-language`: check the sample, choose the way that it allows, and write the model."""

import tempfile
from argparse import Namespace
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pylid
from pylid.answers import UNKNOWN
from pylid.bin._growing import grown_model
from pylid.bin._labelling import corpus_of, label_clips
from pylid.bin._workers import add_cores_option, run_script
from pylid.corpora.clips import Clip
from pylid.corpora.labels import spell_labels
from pylid.corpora.reading import read_corpus
from pylid.corpora.unlabelled import read_unlabelled
from pylid.data import store
from pylid.errors import PylidError
from pylid.experiment.recipe_files import lay_out
from pylid.files import atomic_write
from pylid.identifier.identification import spelt
from pylid.identifier.model import Model
from pylid.identifier.reshaping import cut_down, growing_scorers, with_calibrations_of
from pylid.options import Parser
from pylid.progress import log
from pylid.systems.table import UNTRAINED

# A language that has fewer model-labelled clips than both of these may have only the model's errors.
FEWEST_GUESSED, SCARCE_SHARE = 5, 0.25  # clips, and a share of the mean language's
ANY_AMOUNT = "--min-train-seconds=0.1"  # so that no error speaks of a corpus that the user never saw


def add_arguments(parser: Parser, adding: bool) -> None:
    add_cores_option(parser)
    parser.option("--skip-unreadable", False, "go on without the clips that cannot be read")
    parser.set_defaults(keep=None, unlabelled=None)
    if adding:
        parser.option("--keep", None, "of the model's own languages, only these stay", metavar="de,en")
    else:
        parser.option(
            "--unlabelled", None, "a folder or a list for the model to label", type=Path, metavar="PATH"
        )
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("corpus", metavar="CORPUS", type=Path, nargs="?")
    parser.add_argument("new_model", metavar="NEW_MODEL", type=Path)


def adapt(args: Namespace, adding: bool) -> None:
    model = pylid.load(args.model)
    kept = (
        {*model.languages}
        if args.keep is None
        else {spelt(name, model.languages) for name in args.keep.split(",")}
    )
    clips = _sample_of(args, model, kept, adding)
    if args.new_model.exists() and Path(args.model).exists() and args.new_model.samefile(args.model):
        raise PylidError(f"{args.new_model}: is the model that it starts from; give the new one another name")
    if args.new_model.exists():
        store.load(args.new_model, Model)  # only a model may be overwritten
    # Opened first, so that a place that cannot be written fails before the work and not after it.
    with atomic_write(args.new_model) as file:
        changed, table = (args.unlabelled and _self_trained(model, clips, args)) or _changed(
            model, kept, clips, args
        )
        store.write(file, changed)
    if gone := [name for name in model.systems if name not in changed.systems]:
        log(
            f"Left out, since they need audio of every language: {', '.join(gone)}. The default is {changed.default}."
        )
    if model.cascade and not changed.cascade:
        log("Left out with them: `--cascade auto`.")
    log(f"Wrote {args.new_model}, with {len(changed.languages)} languages")
    if table:
        log(table)


def _sample_of(args: Namespace, model: Model, kept: set[str], adding: bool) -> list[Clip]:
    """The corpus's clips other than its test split, with their languages as the model spells them."""
    if adding and not args.corpus and args.keep is None:
        raise PylidError("give a CORPUS with the new languages, or --keep with the languages to cut down to")
    if not (adding or args.corpus or args.unlabelled):
        raise PylidError(
            "give a CORPUS between the two models, or --unlabelled with audio that has no labels"
        )
    clips = [clip for clip in read_corpus(args.corpus) if clip.split != "test"] if args.corpus else []
    spelling = spell_labels((clip.language for clip in clips), model.languages)
    present = {*spelling.values()} - {UNKNOWN}
    new = ", ".join(sorted(present.difference(model.languages)))
    if args.corpus and not present:
        raise PylidError(
            f"{args.corpus}: has no labelled clip outside its test split; give some to learn from"
        )
    if new and not adding:
        raise PylidError(f"{args.corpus}: the model has no {new}; use `pylid add-language`, or leave it out")
    if args.corpus and adding and not new:
        raise PylidError(f"{args.corpus}: has no language that the model lacks; use `pylid adapt`")
    if cut := ", ".join(sorted(present.intersection(model.languages) - kept)):
        raise PylidError(f"{args.corpus}: has {cut}, which --keep cuts; add it there, or leave its clips out")
    if len(kept | present) < 2:
        raise PylidError("--keep leaves one language; a model needs two or more")
    if clips and not growing_scorers(model) and (missing := ", ".join(sorted(kept - present))):
        raise PylidError(
            f"{args.corpus}: has no {missing}, and all the systems of {args.model} need a few minutes of every "
            "language; give those, or train a model with bn-linear"
        )
    return [replace(clip, language=spelling[clip.language]) for clip in clips]


def _changed(model: Model, kept: set[str], clips: list[Clip], args: Namespace) -> tuple[Model, str]:
    """The new model, and a table of its errors if that is still to be shown."""
    present, is_cut = {clip.language for clip in clips} - {UNKNOWN}, len(kept) < len(model.languages)
    if not clips:
        return cut_down(model, sorted(kept)), ""
    if kept <= present and UNTRAINED.name not in model.scorers:
        trained, is_better = _by_the_recipe(
            cut_down(model, sorted(kept)) if is_cut else model, args.corpus, args
        )
        if is_better or present - kept:
            return trained, ""
        if not growing_scorers(model):
            log("The new model is the old one, unchanged.")
            return model, ""
        log("Trying a smaller change, which keeps the old calibration.")
    if strangers := sum(clip.language == UNKNOWN for clip in clips):
        log(f"note: the {strangers} clips labelled `{UNKNOWN}` are not used for this")
    # It is cut last, since the languages that go still show how far apart languages lie.
    changed, table = grown_model(model, [clip for clip in clips if clip.language != UNKNOWN], args)
    return cut_down(changed, sorted(kept | present)) if is_cut else changed, table


def _self_trained(model: Model, labelled: list[Clip], args: Namespace) -> tuple[Model, str] | None:
    """Adapted to the clips that it labels itself; None if the labelled ones show that this does not help."""
    pool = read_unlabelled(args.unlabelled)
    apart = read_corpus(args.corpus) if args.corpus else []  # with its test split
    guessed, is_mostly_ours = label_clips(model, pool, args.nj, args.skip_unreadable, apart)
    labelled = [clip for clip in labelled if clip.language != UNKNOWN]
    counts = Counter(clip.language for clip in guessed)
    least = max(FEWEST_GUESSED, SCARCE_SHARE * len(guessed) / len(model.languages))
    has_all = UNTRAINED.name not in model.scorers and all(counts[name] >= least for name in model.languages)
    if labelled:
        is_whole = {clip.language for clip in labelled} == {*model.languages}
        if is_whole and has_all:
            with corpus_of({"train": guessed, "dev": labelled}) as corpus:
                trained, is_better = _by_the_recipe(model, corpus, args, ANY_AMOUNT)
            if is_better:
                return trained, ""
        elif not is_whole and guessed and growing_scorers(model):
            return grown_model(model, labelled, args, guessed)
        log("Going on with the labelled clips alone.")
        return None
    if is_mostly_ours and has_all:
        log(
            "Adapting to those. In what follows, train and dev are model-labelled, so an error is a disagreement."
        )
        with corpus_of({"all": guessed}) as corpus:
            trained, _ = _by_the_recipe(model, corpus, args, ANY_AMOUNT, "--model-labelled=true")
        return with_calibrations_of(model, trained), ""
    reason = (
        "Not every language has enough of the clips" if is_mostly_ours else "Too few clips fit its languages"
    )
    log(
        f"{reason}, and no labels can check a change, so the new model is the old one. Give a labelled CORPUS too."
    )
    return model, ""


def _by_the_recipe(model: Model, corpus: Path, args: Namespace, *options: str) -> tuple[Model, bool]:
    """local/adapt.sh's model, from a scratch folder, and whether it is better on the old languages."""
    # A job that is being killed may still write in the folder.
    with tempfile.TemporaryDirectory(prefix="pylid-", ignore_cleanup_errors=True) as scratch:
        lay_out(Path(scratch))
        store.save(f"{scratch}/old.lid", model)
        command = [
            "bash",
            f"{scratch}/local/adapt.sh",
            f"--nj={args.nj}",
            f"--skip-unreadable={args.skip_unreadable}",
            f"--dir={scratch}",
            f"--corpus={corpus}",
            *options,
            f"--model={scratch}/old.lid",
        ]
        if run_script(command):
            raise PylidError(f"{args.new_model} was not written; the cause is above")
        verdict = Path(scratch, "exp/verdict")
        return pylid.load(f"{scratch}/exp/final.lid"), verdict.exists() and verdict.read_text() == "better\n"
