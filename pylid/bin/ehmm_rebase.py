"""Put an ergodic system's transitions on other Gaussians, which were adapted from its own.

A new language has none of its own yet, and follows its mixture weights.

Example:
  pylid ehmm-rebase old/ehmm/final.mdl exp/mmi/final.mdl exp/ehmm/final.mdl
"""

from argparse import Namespace
from dataclasses import replace

from pylid.data import store
from pylid.errors import PylidError
from pylid.options import Parser
from pylid.progress import log
from pylid.systems.ergodic import ErgodicSystem, as_ergodic
from pylid.systems.gmm import GmmSystem


def add_arguments(parser: Parser) -> None:
    for name in ("ergodic", "gmms", "model_out"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    old, new = store.load(args.ergodic, ErgodicSystem), as_ergodic(store.load(args.gmms, GmmSystem))
    if old.log_transitions.shape[1:] != new.log_transitions.shape[1:] or {*old.languages} - {*new.languages}:
        raise PylidError(f"{args.gmms}: was not adapted from {args.ergodic}; give the GMMs that were")
    new.log_transitions[[new.languages.index(name) for name in old.languages]] = old.log_transitions
    store.save(args.model_out, replace(new, viterbi=old.viterbi))
    log(f"transitions of {len(old.languages)} languages kept")
