"""Update one Kaldi GMM from its statistics, as Kaldi's program does.

Example:
  pylid gmm-global-est --mix-up=64 1.gmm total.acc 2.gmm
"""

import re
from argparse import Namespace

from pylid.data.kaldi_gmm import read_accs, read_gmm, write_gmm
from pylid.errors import PylidError
from pylid.gmm.kaldi_update import KaldiUpdate, kaldi_update
from pylid.options import Parser, settings_from
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--binary", True, "write Kaldi's binary form")
    parser.add_settings(KaldiUpdate())
    for name in ("model", "accs", "model_out"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    gmm, stats = read_gmm(args.model), read_accs(args.accs)
    if not re.fullmatch("[mvw]*", args.update_flags):
        raise PylidError(f"--update-flags={args.update_flags}: give some of m, v and w")
    if stats.sums.shape != gmm.means.shape or not stats.counts.any():
        raise PylidError(
            f"{args.accs}: is empty, or was gathered with another GMM than {args.model}; gather it again"
        )
    updated = kaldi_update(gmm, stats, settings_from(args, KaldiUpdate))
    write_gmm(args.model_out, updated, args.binary)
    log(f"{updated.gaussians} Gaussians from {stats.counts.sum():.0f} frames")
