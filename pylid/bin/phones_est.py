"""Sum the statistics of best paths, and re-estimate each recogniser by ML.

Example:
  pylid phones-est 1.mdl 2.mdl 1.acc 2.acc
"""

from argparse import Namespace
from dataclasses import replace

from pylid.data import store
from pylid.data.phonefiles import load_recognisers
from pylid.hmm.training import reestimate
from pylid.options import Parser
from pylid.progress import log
from pylid.systems.ppr import PhoneStats


def add_arguments(parser: Parser) -> None:
    for name in ("model", "model_out"):
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    model, total = load_recognisers(args.model), store.load_sum(args.accs, PhoneStats)
    recognisers = tuple(
        reestimate(each, total.of(language, each, may_have_grown=True))
        for language, each in zip(model.languages, model.recognisers, strict=True)
    )
    store.save(args.model_out, replace(model, recognisers=recognisers))
    log(f"{sum(each.gmms.weights.size for each in recognisers)} Gaussians; {total.summary()}")
