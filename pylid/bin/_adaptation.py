"""`pylid adapt` and `pylid add-language`: check the sample, then run local/adapt.sh in a scratch folder."""

import tempfile
from argparse import Namespace
from pathlib import Path

import pylid
from pylid.bin._workers import add_cores_option, run_script
from pylid.corpora.labels import spell_labels
from pylid.corpora.reading import read_corpus
from pylid.errors import PylidError
from pylid.experiment.recipe_files import lay_out
from pylid.files import atomic_write
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    add_cores_option(parser)
    parser.option("--skip-unreadable", False, "go on without the clips that cannot be read")
    for name in ("model", "corpus", "new_model"):
        parser.add_argument(name, metavar=name.upper(), type=Path)


def check_languages(args: Namespace, adding: bool) -> None:
    known = pylid.load(args.model).languages
    labels = [clip.language for clip in read_corpus(args.corpus) if clip.split != "test"]
    present = set(spell_labels(labels, known).values())
    if missing := ", ".join(name for name in known if name not in present):
        raise PylidError(
            f"{args.corpus}: has no {missing}; give a few minutes of every language of the model"
        )
    new = ", ".join(sorted(present.difference(known)))
    if new and not adding:
        raise PylidError(f"{args.corpus}: the model has no {new}; use `pylid add-language`, or leave it out")
    if adding and not new:
        raise PylidError(f"{args.corpus}: has no language that the model lacks; use `pylid adapt`")


def adapt(args: Namespace, adding: bool) -> None:
    check_languages(args, adding)
    if args.new_model.exists() and args.new_model.samefile(args.model):
        raise PylidError(f"{args.new_model}: is the model that it starts from; give the new one another name")
    if args.new_model.exists():
        pylid.load(args.new_model)  # only a model may be overwritten
    # A job that is being killed may still write in the folder.
    folder = tempfile.TemporaryDirectory(prefix="pylid-", ignore_cleanup_errors=True)
    # Opened first, so that a place that cannot be written fails before the work and not after it.
    with folder as scratch, atomic_write(args.new_model) as file:
        lay_out(Path(scratch))
        command = [
            "bash",
            f"{scratch}/local/adapt.sh",
            f"--nj={args.nj}",
            f"--skip-unreadable={args.skip_unreadable}",
            f"--dir={scratch}",
            f"--corpus={args.corpus}",
            f"--model={args.model}",
        ]
        if run_script(command):
            raise PylidError(f"{args.new_model} was not written; the cause is above")
        file.write(Path(scratch, "exp/final.lid").read_bytes())
    log(f"Wrote {args.new_model}")
