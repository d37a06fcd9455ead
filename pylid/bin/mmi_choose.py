"""Keep the iteration with the lowest Cllr on dev, and write the table of all iterations.

FOLDER holds 0.mdl and 0.tsv, 1.mdl and 1.tsv, and so on, from `pylid mmi-est`.

Example:
  pylid mmi-choose exp/mmi/tmp 10 exp/mmi/convergence.tsv exp/mmi/final.mdl
"""

from argparse import Namespace
from pathlib import Path

from pylid.files import atomic_write, write_lines
from pylid.options import Parser, bounded
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("last", metavar="LAST_ITERATION", type=bounded(int, 0))
    parser.add_argument("table", metavar="TABLE")
    parser.add_argument("model", metavar="MODEL_OUT")


def run(args: Namespace) -> None:
    rows = [(args.folder / f"{number}.tsv").read_text().strip() for number in range(args.last + 1)]
    best = min(range(len(rows)), key=lambda number: float(rows[number].split()[-1]))
    lines = (f"{number}\t{row}\t{'yes' if number == best else 'no'}" for number, row in enumerate(rows))
    write_lines(args.table, ["iteration\tobjective\tdev_error\tdev_eer\tdev_cllr\tchosen", *lines])
    with atomic_write(args.model) as file:
        file.write((args.folder / f"{best}.mdl").read_bytes())
    log(f"dev chose iteration {best}")
