"""Say what a finished run has come to: each system's error, where the model is, and what to do next.

Example:
  pylid summarise work
"""

import os
import shlex
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from pylid.bin._finished import FinishedRun
from pylid.options import Parser
from pylid.report.text import aligned


def add_arguments(parser: Parser) -> None:
    parser.add_argument("work", metavar="WORK", type=Path)


def table(run: FinishedRun, name: str) -> Iterator[str]:
    rows, intervals, default = run.rows(), run.rows("report/intervals.tsv"), run.model.default
    own = {system: row | intervals[system, name] for (system, its), row in rows.items() if its == name}
    if not int(own[default]["trials"]):
        yield f"No clip of {name} is in a language of the model."
        return

    def figures(system: str) -> list[str]:
        return [f"{float(own[system][column]):.1f}" for column in ("error", "error_low", "error_high")]

    lines = [["system", "error %", "95% interval", ""]]
    for system in own:
        error, low, high = figures(system)
        remark = (
            "<- the default" if system == default else "not in the model" * (system not in run.model.systems)
        )
        lines.append([system, error, f"{low} to {high}", remark])
    yield f"On {name}:\n{aligned(lines)}"
    error, low, high = figures(default)
    trials = int(own[default]["trials"])
    wrong = round(float(own[default]["error"]) * trials / 100)
    yield f"The default system gets {wrong} of these {trials} clips wrong, which is {error}%."
    if low != high:
        yield f"With other speakers like them, expect {low}% to {high}%."


def shown(path: Path) -> str:
    """As the user would type it from where the run was started."""
    caller, whole = Path(os.environ.get("PYLID_CALLER", ".")).resolve(), path.parent.resolve() / path.name
    return shlex.quote(str(whole.relative_to(caller) if whole.is_relative_to(caller) else whole))


def run(args: Namespace) -> None:
    run = FinishedRun(args.work)
    sets = list(dict.fromkeys(name for _, name in run.rows() if name != "dev"))
    for name in sets or ["dev"]:
        print("", *table(run, name), sep="\n")
    if not sets:
        print("There is no test set. Dev helped to choose settings, so its error is a little too low.")
    model = run.exp / "final.lid"
    if run.model_file != model:
        print(
            f"The model has learnt from the test set too. These figures are those of exp/{run.model_file.name}."
        )
    print(f"\nThe model:   {shown(model)}\nThe report:  {shown(run.exp / 'report.html')}")
    print(f"All figures: {shown(run.exp / 'results.tsv')}")
    root = os.environ.get("PYLID_ROOT")
    setup = f". {shown(Path(root, 'path.sh'))} && ".replace(". path.sh", ". ./path.sh") if root else ""
    print(f"Next:        {setup}pylid identify {shown(model)} AUDIO")
