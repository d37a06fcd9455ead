"""Write the parts of a model where the recipe keeps them, with a plan for adapting them.

The front end goes to EXP/vad and EXP/<features>, and each scorer to EXP/old/<name>. In EXP/old, `systems`,
`features`, `languages` and `cascade_loss` are the model's. `plan` has a line a scorer: its method, its old and its new
folder, its features and, for an ergodic system, the new folder of its Gaussians.

Example:
  pylid unpack-model exp/final.lid adapted/exp
"""

import re
from argparse import Namespace
from pathlib import Path

import numpy as np

import pylid
from pylid.data import store
from pylid.errors import PylidError
from pylid.files import write_lines
from pylid.options import Parser
from pylid.systems import System
from pylid.systems.ergodic import ErgodicSystem
from pylid.systems.gmm import GmmSystem
from pylid.systems.table import folder_of, rows_of


def add_arguments(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("exp", metavar="EXP", type=Path)


def owners_of_gaussians(scorers: dict[str, System]) -> dict[str, str]:
    """For each ergodic system, the GMM system that it was trained from. One that is missing joins `scorers`."""
    owners = {}
    for name, system in list(scorers.items()):
        if isinstance(system, ErgodicSystem):
            same = [
                other
                for other, each in scorers.items()
                if isinstance(each, GmmSystem) and np.array_equal(each.gmms.means, system.acoustic.gmms.means)
            ]
            # Where dev kept MMI's start, map has the same Gaussians as mmi.
            rows = sorted(rows_of({other: scorers[other] for other in same}), key=lambda row: row.cascade)
            owners[name] = rows[0].name if rows else f"{name}/gaussians"
            scorers.setdefault(owners[name], system.acoustic)
    return owners


def run(args: Namespace) -> None:
    model = pylid.load(args.model)
    for name in (*model.systems, *model.scorers, *model.frontend.extractors):
        if not re.fullmatch(r"\w[\w.,+@=-]*", name):
            raise PylidError(
                f"{args.model}: {name!r} cannot be a folder's name; give a model that the recipe wrote"
            )
    scorers = dict(model.scorers)
    owners = owners_of_gaussians(scorers)
    old = {f"old/{name}": scorer for name, scorer in scorers.items()}
    for folder, part in {"vad": model.frontend.endpointer, **model.frontend.extractors, **old}.items():
        (args.exp / folder).mkdir(parents=True, exist_ok=True)
        store.save(args.exp / folder / "final.mdl", part)

    plan = []
    for row in sorted(rows_of(scorers), key=lambda row: row.name in owners):  # Gaussians before transitions
        gaussians = f" {args.exp}/{folder_of(owners[row.name])}" if row.name in owners else ""
        plan.append(
            f"{row.adapts} {args.exp}/old/{row.name} {args.exp}/{row.folder} {row.features}{gaussians}"
        )
    write_lines(args.exp / "old/plan", plan)
    write_lines(args.exp / "old/systems", [" ".join(model.systems)])
    write_lines(args.exp / "old/features", [" ".join(model.frontend.extractors)])
    write_lines(args.exp / "old/cascade_loss", [f"{100 * model.cascade.loss:g}"] if model.cascade else [])
    write_lines(args.exp / "old/languages", [",".join(model.languages)])
