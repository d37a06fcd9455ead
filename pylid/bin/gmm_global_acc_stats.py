"""Gather the ML statistics of one Kaldi GMM, as Kaldi's program does, but in float64.

Example:
  pylid gmm-global-acc-stats 1.gmm scp:data/train/feats.scp 1.acc
"""

from argparse import Namespace

from pylid.data.kaldi_gmm import read_gmm, write_accs
from pylid.errors import PylidError
from pylid.gmm.accumulate import Accumulator
from pylid.io.tables import open_lookup, read_features
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--binary", True, "write Kaldi's binary form")
    parser.option("--weights", "", "a table with a weight for each frame", metavar="RSPECIFIER")
    parser.option("--update-flags", "mvw", "changes nothing: the statistics for every update are gathered")
    parser.missing("--gselect", "")
    for name in ("model", "rspecifier", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    gmm = read_gmm(args.model)
    accumulator, table = Accumulator(gmm), open_lookup(args.weights) if args.weights else None
    for key, frames in read_features(args.rspecifier, gmm.dimension):
        weights = None if table is None else table.get(key)
        if table is not None and (weights is None or weights.shape != (len(frames),)):
            raise PylidError(
                f"{args.weights}: has no vector of {len(frames)} weights for {key}; give one a frame"
            )
        accumulator.add(0, frames, weights)
    stats = accumulator.stats()
    write_accs(args.accs, stats, args.binary)
    log(f"{stats.frames:.0f} frames, log-likelihood {stats.objective_per_frame:.4f} a frame")
