"""Sum the statistics of one GMM, ours or Kaldi's.

Example:
  pylid gmm-global-sum-accs total.acc 1.acc 2.acc
"""

from argparse import Namespace

from pylid.data.kaldi_gmm import read_accs, write_accs
from pylid.data.store import add_files
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--binary", True, "write Kaldi's binary form")
    parser.add_argument("total", metavar="ACCS_OUT")
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    total = add_files(args.accs, read_accs)
    write_accs(args.total, total, args.binary)
    log(f"summed {len(args.accs)} files, {total.counts.sum():.0f} frames")
