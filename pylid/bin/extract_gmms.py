"""Write each language's GMM as Kaldi's DiagGmm, in FOLDER/<language>.gmm.

Example:
  pylid extract-gmms exp/mmi/final.mdl exp/mmi/gmms
"""

from argparse import Namespace
from pathlib import Path

from pylid.io import store
from pylid.io.kaldi_gmm import write_gmm
from pylid.options import Parser
from pylid.progress import log
from pylid.systems.gmm import GmmSystem


def add_arguments(parser: Parser) -> None:
    parser.option("--binary", True, "write Kaldi's binary form")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("folder", metavar="FOLDER", type=Path)


def run(args: Namespace) -> None:
    model = store.load(args.model, GmmSystem)
    args.folder.mkdir(parents=True, exist_ok=True)
    for number, language in enumerate(model.languages):
        write_gmm(
            str(args.folder.absolute() / f"{Path(language).name}.gmm"),
            model.gmms.select([number]),
            args.binary,
        )
    log(f"{len(model.languages)} GMMs in {args.folder}")
