"""Lay out the recipe in a folder, to run with this installation. Run it again after an upgrade.

A file that you have edited stays; if its original has changed, the new one is written beside it as NAME.new.

Example:
  pylid init my-recipe && cd my-recipe && ./run.sh
"""

import shlex
from argparse import Namespace
from pathlib import Path

from pylid.experiment.recipe_files import lay_out
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)


def run(args: Namespace) -> None:
    for name in lay_out(args.folder):
        advice = f"; compare it with {name}.new" if (args.folder / f"{name}.new").exists() else ""
        log(f"kept your {name}{advice}")
    log(f"The recipe is ready: cd {shlex.quote(str(args.folder))} && ./run.sh")
