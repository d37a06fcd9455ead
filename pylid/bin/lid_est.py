"""Sum ML statistics and update each language's GMM, by ML or by MAP from a prior.

Example:
  pylid lid-est --prior=exp/ubm/final.mdl exp/map/final.mdl 1.acc 2.acc
"""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from pylid.data import store
from pylid.gmm.ml import map_update, ml_update
from pylid.gmm.shortlist import list_length
from pylid.io.tables import read_matrix
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.gmm import POOLED, GmmStats, GmmSystem


def add_arguments(parser: Parser) -> None:
    parser.option("--variance-floor", 0.3, "as a share of the data's variance", type=bounded(float, 0, 1))
    parser.option("--transform", "", "the matrix that was applied to the features, for ML", metavar="FILE")
    parser.option("--prior", "", "adapt this model by MAP", metavar="MODEL")
    parser.option("--relevance", 16.0, "the prior's weight in frames", type=bounded(float, 1e-3))
    parser.option(
        "--known-relevance", 100.0, "the same, for a language that the prior has", type=bounded(float, 1e-3)
    )
    parser.option(
        "--shortlist", True, "let what is adapted from this background model score few Gaussians a frame"
    )
    parser.add_argument("model", metavar="MODEL_OUT")
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    total = store.load_sum(args.accs, GmmStats)
    if args.prior:
        prior = store.load(args.prior, GmmSystem)
        tau = np.where(np.isin(total.languages, prior.languages), args.known_relevance, args.relevance)
        prior = prior.for_languages(total.languages)
        prior.check_fits(total.languages, total.stats)
        model = replace(prior, gmms=map_update(prior.gmms, total.stats, tau))
    else:
        transform = read_matrix(args.transform) if args.transform else None
        gmms = ml_update(total.stats, args.variance_floor)
        if args.shortlist and total.languages == POOLED:
            gmms = replace(gmms, shortlist=list_length(gmms.gaussians))
        model = GmmSystem(total.languages, gmms, transform, total.features)
    store.save(args.model, model)
    size = f"{len(model.languages)} × {model.gmms.gaussians} Gaussians"
    log(
        f"{size}, {total.stats.frames:.0f} frames, log-likelihood {total.stats.objective_per_frame:.4f} a frame"
    )
