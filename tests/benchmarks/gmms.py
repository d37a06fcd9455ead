"""The Gaussian kernels, beside Kaldi and scikit-learn, on the 1.7 h of speech in open12's train split."""

import shlex

from tests.benchmarks.harness import AVX2, PYLID, PYTHON, Timing, race, run_once, timed

# Dimensions and Gaussians: the usual sizes, then some that nothing was tuned to.
SHAPES = ((56, 128), (56, 512), (56, 2048), (39, 100), (80, 700))
# One E step and its sums, in float32 and in blocks, which is scikit-learn at its best.
SKLEARN = """
import sys, numpy as np
from sklearn.mixture import GaussianMixture
from sklearn.mixture._gaussian_mixture import _estimate_gaussian_parameters
from pylid.data.kaldi_gmm import read_gmm
from pylid.io.tables import read_entries
gmm, model = read_gmm(sys.argv[1]), GaussianMixture(covariance_type="diag")
model.weights_, model.means_, model.precisions_cholesky_ = gmm.weights[0], gmm.means[0], gmm.variances[0] ** -0.5
frames = np.concatenate([each for _, each in read_entries(sys.argv[2])])
for block in np.array_split(frames, len(frames) // 2000):
    _estimate_gaussian_parameters(block, np.exp(model._e_step(block)[1]), 1e-6, "diag")
"""


def flops(folder, dimension, gaussians):
    """Of one dense product of [x, x²] by all the Gaussians."""
    return 4 * dimension * gaussians * int((folder / "frames").read_text())


def statistics(table, folder):
    for dimension, gaussians in SHAPES:
        inputs = f"{dimension}x{gaussians}.gmm ark:{dimension}.ark"
        command, title = f"gmm-global-acc-stats {inputs} out.acc", f"ML statistics: {gaussians} × {dimension}"
        commands = {title: f"{PYLID} {command}"}
        if gaussians in (128, 2048):
            commands["the same with AVX2"] = f"{AVX2} {PYLID} {command}"
        ours = table.compare(commands, "Kaldi", command, 8, flops(folder, dimension, gaussians))
        if gaussians in (128, 2048):
            table.row(
                title, ours, "scikit-learn", timed(f"{PYTHON} -c {shlex.quote(SKLEARN)} {inputs}", folder), 5
            )
        if gaussians == 2048:
            run_once(f"[[ -f top20.ark ]] || gmm-gselect --n=20 {inputs} ark:top20.ark", folder)
            selected = timed(f"gmm-global-acc-stats --gselect=ark:top20.ark {inputs} out.acc", folder)
            table.row(title, ours, "Kaldi, stored top 20", selected, 2)


def scoring(table, folder):
    def score(model):
        return f"{PYLID} compute-scores {model} data/train ark:out.ark"

    def mmi_pass(model):
        return f"{PYLID} mmi-acc-stats {model} data/train no-dev out.acc"

    commands = {
        "scoring": score("12.mdl"),
        "scoring, AVX2": f"{AVX2} {score('12.mdl')}",
        "scoring, no shortlist": score("exact.mdl"),
        "an MMI pass": mmi_pass("12.mdl"),
        "an MMI pass, AVX2": f"{AVX2} {mmi_pass('12.mdl')}",
        "an MMI pass, no shortlist": mmi_pass("exact.mdl"),
        "EHMM Viterbi": score("exp/ehmm/final.mdl"),
        "two": score("2.mdl"),
        "hundred": score("100.mdl"),
        "Kaldi's accumulation": "gmm-global-acc-stats gmms/de.gmm ark:56.ark out.acc",
    }
    gmms = sorted(path.name for path in (folder / "gmms").glob("*.gmm"))
    likes = [f"gmm-global-get-frame-likes --average=true gmms/{name} ark:56.ark ark:out.ark" for name in gmms]
    took = dict(zip(commands, race(folder, *commands.values()), strict=True))
    each = [run_once(command, folder) for command in likes]
    twelve, work = sum(each, Timing(0)), flops(folder, 56, 12 * 128)

    for kind, peer, theirs, target in (
        ("scoring", "Kaldi, 12 runs", twelve, 10),
        (
            "an MMI pass",
            "Kaldi's scoring + 12 × accumulation",
            twelve + took["Kaldi's accumulation"] * 12,
            20,
        ),
    ):
        table.row(f"{kind}: 12 × 128", took[kind], peer, theirs, target, work)
        table.row("the same with AVX2", took[f"{kind}, AVX2"], peer, theirs, flops=work)
        table.row("the same with no shortlist", took[f"{kind}, no shortlist"], peer, theirs, flops=work)
    table.row("an MMI pass: 12 × 128", took["an MMI pass"], "our scoring", took["scoring"], 1 / 1.6)
    table.row("EHMM Viterbi: 12 × 128", took["EHMM Viterbi"], "our scoring", took["scoring"], 1 / 3, work)
    table.row("scoring: 2 × 128", took["two"], "Kaldi, 2 runs", each[0] + each[1], flops=work / 6)
    table.row(
        "scoring: 100 × 128",
        took["hundred"],
        "Kaldi, from 12 runs",
        twelve * (100 / 12),
        flops=work * 100 / 12,
    )
