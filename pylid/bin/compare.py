"""Compare two finished runs on the clips that they share, and name the settings that differ.

Each change is the second run's figure less the first's, with a 95% interval from a paired bootstrap over speakers.
A * marks one whose interval leaves out zero. Choose settings by the rows of dev.

Example:
  pylid compare work work-more-gaussians
"""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pylid.bin._finished import FinishedRun
from pylid.data.featuredir import FeatureDir
from pylid.errors import PylidError
from pylid.options import Parser
from pylid.progress import log
from pylid.report.differences import MEASURE_NAMES, difference
from pylid.report.results import percent
from pylid.report.text import aligned

TRAINING_SETS = "train", "dev", "train.unlabelled", "dev.unknown"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("first", metavar="WORK", type=Path)
    parser.add_argument("second", metavar="WORK", type=Path)


def shared_clips(runs: list[FinishedRun], name: str) -> list[list[str]]:
    """Each run's keys for the clips that have the same audio and label, in a language of both models."""
    languages, keyed = {*runs[0].model.languages} & {*runs[1].model.languages}, []
    for run in runs:
        checksums, clips = run.checksums(name), FeatureDir(run.work / "data" / name).clips
        keyed.append({(checksums[it.key], it.language): it.key for it in clips if it.language in languages})
    shared = [identity for identity in keyed[0] if identity in keyed[1]]
    if len(shared) < max(counts := [len(run.checksums(name)) for run in runs]):
        log(f"note: {name} has {counts[0]} and {counts[1]} clips, of which {len(shared)} can be compared")
    return [[keys[identity] for identity in shared] for keys in keyed]


def changes(runs: list[FinishedRun]) -> Iterator[list[str]]:
    ours, theirs = (run.rows() for run in runs)
    defaults = tuple(run.model.default for run in runs)
    for name in dict.fromkeys(name for _, name in ours if (defaults[1], name) in theirs):
        keys = shared_clips(runs, name)
        pairs = [(system, system) for system, own in ours if own == name and (system, name) in theirs]
        for pair in dict.fromkeys([*pairs, defaults] if keys[0] else []):
            first, second = (
                run.result(system, name, own) for run, system, own in zip(runs, pair, keys, strict=True)
            )
            speakers = zip(second.trials, first.trials, strict=True)  # the runs may name them differently
            second = replace(second, trials=[replace(own, speaker=other.speaker) for own, other in speakers])
            title = " to ".join(dict.fromkeys(pair)) + " (default)" * (pair == defaults)
            errors = percent(first.measures.error), percent(second.measures.error)
            yield [name, title, str(len(keys[0])), *errors, *difference(first, second).cells()]


def differing(runs: list[FinishedRun]) -> Iterator[str]:
    ours, theirs = (run.settings() for run in runs)
    places = defaultdict[tuple[str, str, str], list[str]](list)
    for step in (step for step in ours if step in theirs):
        for name in dict.fromkeys([*ours[step], *theirs[step]]):
            if (old := ours[step].get(name, "unused")) != (new := theirs[step].get(name, "unused")):
                places[name, old, new].append(step)
    for (name, old, new), steps in places.items():
        yield f"{name}: {old} to {new}" + f" (in {', '.join(steps)})" * (name != "pylid")
    for run, own, other in ((runs[0], ours, theirs), (runs[1], theirs, ours)):
        if alone := [step for step in own if step not in other]:
            yield f"steps only in {run.work}: {', '.join(alone)}"
    for name in TRAINING_SETS:
        first, second = (labelled_audio(run, name) for run in runs)
        if first != second:
            yield f"{name}: {len(first)} clips to {len(second)}, with {len(first & second)} in both"


def labelled_audio(run: FinishedRun, name: str) -> set[tuple[str, str]]:
    if name not in (run.work / "data/sets").read_text().split():
        return set()
    checksums = run.checksums(name)
    return {(checksums[clip.key], clip.language) for clip in FeatureDir(run.work / "data" / name).clips}


def run(args: Namespace) -> None:
    runs = [FinishedRun(args.first), FinishedRun(args.second)]
    if not (rows := list(changes(runs))):
        raise PylidError(
            f"{args.first} and {args.second} share no clip of dev or a test set; give both one --test"
        )
    header = [
        "set",
        "system",
        "clips",
        "first error %",
        "second",
        *(f"change in {name}" for name in MEASURE_NAMES),
    ]
    print(aligned([header, *rows]))
    print("\nWhat differs:", *(list(differing(runs)) or ["no setting and no training clip"]), sep="\n  ")
