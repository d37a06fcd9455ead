"""Sum full-covariance statistics and estimate the HLDA transform, as a Kaldi matrix.

Example:
  pylid hlda-est --dimension=42 exp/hlda/transform/final.mat 1.acc 2.acc
"""

from argparse import Namespace

import numpy as np

from pylid.data import store
from pylid.errors import PylidError
from pylid.gmm.hlda import Covariances, FullStats, estimate_hlda
from pylid.io.tables import write_matrix
from pylid.options import Parser, bounded
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--dimension", 0, "rows to keep; 0 keeps three quarters", type=bounded(int, 0))
    parser.option(
        "--smoothing", 100.0, "frames of the pooled covariance in each class", type=bounded(float, 1e-3)
    )
    parser.add_argument("matrix", metavar="MATRIX")
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    covariances = Covariances(store.load_sum(args.accs, FullStats), args.smoothing)
    if args.dimension > covariances.dimension:
        raise PylidError(
            f"HLDA cannot keep {args.dimension} of {covariances.dimension} dimensions; ask for fewer"
        )
    sweeps = list(estimate_hlda(covariances, args.dimension or -(-3 * covariances.dimension // 4)))
    for number, (_, objective) in enumerate(sweeps, 1):
        log(f"sweep {number}: objective {objective:.5f}")
    matrix, objective = sweeps[-1]
    write_matrix(args.matrix, matrix.astype(np.float32))
    log(f"{covariances.dimension} dimensions to {len(matrix)}, objective {objective:.4f} a frame")
