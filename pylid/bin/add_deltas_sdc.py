"""Append shifted delta cepstra, as Kaldi's program does. At --delta-window=1 they are half the paper's.

Example:
  pylid add-deltas-sdc --truncate=7 ark:mfcc.ark ark:sdc.ark
"""

from argparse import Namespace

from pylid.errors import PylidError
from pylid.frontend.dynamics import Stacking, regression_taps, shifted_deltas
from pylid.io.tables import TableWriter, read_features
from pylid.options import Parser, bounded
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--delta-window", 1, "d: frames on each side of a delta", type=bounded(int, 1, 100))
    parser.option("--block-shift", 3, "P: frames between blocks", type=bounded(int, 1, 100))
    parser.option("--num-blocks", 7, "k: blocks", type=bounded(int, 1, 100))
    parser.option("--truncate", 0, "N: first keep only this many cepstra; 0 keeps all", type=bounded(int, 0))
    parser.add_argument("rspecifier", metavar="FEATS_RSPECIFIER")
    parser.add_argument("wspecifier", metavar="FEATS_WSPECIFIER")


def run(args: Namespace) -> None:
    stacking = Stacking.of(
        shifted_deltas(regression_taps(args.delta_window), args.block_shift, args.num_blocks)
    )
    with TableWriter(args.wspecifier) as table:
        for key, cepstra in read_features(args.rspecifier):
            if len(cepstra) and args.truncate > cepstra.shape[1]:
                raise PylidError(f"{args.rspecifier}: {key} has {cepstra.shape[1]} columns; lower --truncate")
            table.write(key, stacking.apply(cepstra[:, : args.truncate or None]))
    log(f"shifted deltas of {table.count} clips")
