"""Sum MMI statistics and update the GMMs by extended Baum-Welch.

ROW receives how MODEL did: its objective, and its error, EER and Cllr on dev's segments.

Example:
  pylid mmi-est 3.mdl 3.tsv 4.mdl 1.acc 2.acc
"""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from pylid.backend.metrics import Evaluation, best_scale
from pylid.data import store
from pylid.errors import PylidError
from pylid.files import write_lines
from pylid.gmm.mmi import extended_baum_welch
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.gmm import DiscriminativeStats, GmmSystem


def add_arguments(parser: Parser) -> None:
    parser.option("--smoothing", 1.0, "E: D is at least this many denominator counts", type=bounded(float, 0))
    parser.option("--inertia", 0.0, "frames added to every D", type=bounded(float, 0))
    for name in ("model", "row", "model_out"):
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    model, total = store.load(args.model, GmmSystem), store.load_sum(args.accs, DiscriminativeStats)
    model.check_fits(total.languages, total.stats.difference)
    rows = np.concatenate(list(total.dev_scores.values()))
    if not len(rows):
        raise PylidError("dev has no speech; listen to its clips, or add others")
    labels, scores = rows[:, 0].astype(int), rows[:, 1:]
    dev = Evaluation(best_scale(scores, labels) * scores, labels).measures()
    objective = total.stats.difference.objective_per_frame
    write_lines(args.row, [f"{objective:.5f}\t{100 * dev.error:.2f}\t{100 * dev.eer:.2f}\t{dev.cllr:.4f}"])
    gmms = extended_baum_welch(model.gmms, total.stats, args.smoothing, args.inertia)
    store.save(args.model_out, replace(model, gmms=gmms))
    log(
        f"objective {objective:.4f}; dev error {100 * dev.error:.1f}%, EER {100 * dev.eer:.1f}%, Cllr {dev.cllr:.3f}"
    )
