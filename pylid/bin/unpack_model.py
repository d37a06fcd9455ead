"""Write the parts of a model where the recipe keeps them, and print its systems, features and languages.

The front end goes to EXP/vad and EXP/<features>, and each scorer to EXP/old/<name>.

Example:
  pylid unpack-model exp/final.lid adapted/exp
"""

from argparse import Namespace
from pathlib import Path

import pylid
from pylid.data import store
from pylid.errors import PylidError
from pylid.options import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("exp", metavar="EXP", type=Path)


def run(args: Namespace) -> None:
    model = pylid.load(args.model)
    names = *model.systems, *model.scorers, *model.frontend.extractors
    if not all(name.replace("-", "_").isidentifier() for name in names):
        raise PylidError(
            f"{args.model}: a system's name cannot be a folder's; give a model that the recipe wrote"
        )
    scorers = {f"old/{name}": scorer for name, scorer in model.scorers.items()}
    parts = {"vad": model.frontend.endpointer, **model.frontend.extractors, **scorers}
    for folder, part in parts.items():
        (args.exp / folder).mkdir(parents=True, exist_ok=True)
        store.save(args.exp / folder / "final.mdl", part)
    print(*model.systems)
    print(*model.frontend.extractors)
    print(*model.languages, sep=",")
