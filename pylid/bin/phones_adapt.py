"""Sum the statistics of best paths, and adapt PRIOR's recognisers: Gaussians by MLLR and MAP, and bigrams.

MODEL is the one that the statistics were gathered with; what is not updated is taken from it.

Example:
  pylid phones-adapt --bigrams=false exp/seed/final.mdl exp/seed/final.mdl 1.mdl 1.acc 2.acc
"""

from argparse import Namespace
from dataclasses import replace

from pylid.data import store
from pylid.data.phonefiles import load_recognisers
from pylid.hmm.mllr import adapt_gaussians
from pylid.hmm.training import estimate_bigram
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.ppr import PhoneStats


def add_arguments(parser: Parser) -> None:
    positive = bounded(float, 1e-3)
    parser.option("--gaussians", True, "update the Gaussians")
    parser.option("--means-only", False, "leave their variances and weights, as the paper does")
    parser.option("--bigrams", True, "update the bigrams")
    parser.option("--mllr-inertia", 1000.0, "frames that say the means need no transform", type=positive)
    parser.option("--relevance", 16.0, "the prior's weight in MAP, in frames a Gaussian", type=positive)
    parser.option("--bigram-relevance", 100.0, "the prior bigram's weight, in counts a phone", type=positive)
    for name in ("prior", "model", "model_out"):
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    total = store.load_sum(args.accs, PhoneStats)
    priors = load_recognisers(args.prior).for_languages(total.languages)
    model = load_recognisers(args.model).for_languages(total.languages, zero_grams=True)
    recognisers = []
    for language, prior, each in zip(total.languages, priors.recognisers, model.recognisers, strict=True):
        stats = total.of(language, prior)
        if args.gaussians:
            gmms = adapt_gaussians(
                prior.gmms, stats.gaussians, args.mllr_inertia, args.relevance, args.means_only
            )
            each = replace(each, gmms=gmms)
        if args.bigrams:
            each = replace(each, bigram=estimate_bigram(stats.bigrams, prior.bigram, args.bigram_relevance))
        recognisers.append(each)
    store.save(args.model_out, replace(model, recognisers=tuple(recognisers)))
    log(f"{len(recognisers)} recognisers; {total.summary()}")
