"""Write each frame's log-likelihood under one Kaldi GMM, as Kaldi's program does.

Example:
  pylid gmm-global-get-frame-likes --average=true de.gmm scp:data/test/feats.scp ark,t:-
"""

from argparse import Namespace

from pylid.data.kaldi_gmm import read_gmm
from pylid.gmm.likelihood import frame_log_likelihoods
from pylid.io.tables import TableWriter, read_features
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--average", False, "write one number a clip: the mean over its frames")
    parser.missing("--gselect", "")
    for name in ("model", "rspecifier", "wspecifier"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    gmm, total, count = read_gmm(args.model), 0.0, 0
    with TableWriter(args.wspecifier) as table:
        for key, frames in read_features(args.rspecifier, gmm.dimension):
            likes = frame_log_likelihoods(gmm, frames)[0]
            clip_total = likes.sum(dtype=float)
            table.write(
                key, likes.dtype.type(clip_total / max(len(likes), 1))[...] if args.average else likes
            )
            total, count = total + clip_total, count + len(likes)
    log(f"{table.count} clips, {count} frames, log-likelihood {total / max(count, 1):.4f} a frame")
