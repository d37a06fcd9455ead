"""Write each language's GMM as Kaldi's DiagGmm, in FOLDER/<language>.gmm.

Example:
  pylid extract-gmms exp/mmi/final.mdl exp/mmi/gmms
"""

from argparse import Namespace
from pathlib import Path

from pylid.data import store
from pylid.data.kaldi_gmm import write_gmm
from pylid.files import write_lines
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
    names, record = [f"{Path(language).name}.gmm" for language in model.languages], args.folder / ".written"
    for name in record.read_text().split() if record.exists() else ():  # another corpus's languages
        (args.folder / Path(name).name).unlink(missing_ok=True)
    write_lines(record, names)
    for number, name in enumerate(names):
        write_gmm(str(args.folder.absolute() / name), model.gmms.select([number]), args.binary)
    log(f"{len(model.languages)} GMMs in {args.folder}")
