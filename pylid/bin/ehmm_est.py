"""Sum transition counts and write ergodic HMMs with MODEL's Gaussians.

They are smoothed towards MODEL's own transitions, which for a GMM are its weights.

Example:
  pylid ehmm-est exp/mmi/final.mdl exp/ehmm/final.mdl 1.acc 2.acc
"""

from argparse import Namespace

from pylid.data import store
from pylid.errors import PylidError
from pylid.hmm.ergodic import TransitionCounts, estimate_transitions
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.ergodic import ErgodicSystem, as_ergodic
from pylid.systems.gmm import GmmSystem


def add_arguments(parser: Parser) -> None:
    parser.option("--smoothing", 50.0, "frames a state that follow MODEL", type=bounded(float, 1e-3))
    parser.option(
        "--evaluation",
        "viterbi",
        "score by the best path, by all, or as MODEL does",
        choices=("viterbi", "full", "same"),
    )
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("model_out", metavar="MODEL_OUT")
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    model = as_ergodic(store.load(args.model, GmmSystem, ErgodicSystem))
    total = store.load_sum(args.accs, TransitionCounts)
    if total.counts.shape != model.log_transitions.shape:
        raise PylidError(f"{args.accs[0]}: was gathered with another model than {args.model}; give that one")
    transitions = estimate_transitions(total.counts, model.hmms.transitions, args.smoothing)
    viterbi = model.viterbi if args.evaluation == "same" else args.evaluation == "viterbi"
    store.save(args.model_out, ErgodicSystem.of(model.acoustic, transitions, viterbi))
    log(
        f"{total.frames:.0f} frames, log-likelihood {total.log_likelihood / max(total.frames, 1):.4f} a frame"
    )
