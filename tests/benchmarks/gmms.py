"""The Gaussian kernels, beside Kaldi and scikit-learn, on the 1.7 h of speech in open12's train split."""

import shlex

from tests.benchmarks.harness import PYLID, PYTHON, Timing, run_once, timed

# Dimensions and Gaussians: the usual sizes, then some that nothing was tuned to.
SHAPES = ((56, 128), (56, 512), (56, 2048), (39, 100), (80, 700))
# One E step and its sums, in float32 and in blocks, which is scikit-learn at its best.
SKLEARN = """
import sys, numpy as np
from sklearn.mixture import GaussianMixture
from sklearn.mixture._gaussian_mixture import _estimate_gaussian_parameters
from pylid.io.kaldi_gmm import read_gmm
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
        inputs, title = (
            f"{dimension}x{gaussians}.gmm ark:{dimension}.ark",
            f"ML statistics: {gaussians} × {dimension}",
        )
        ours = timed(f"{PYLID} gmm-global-acc-stats {inputs} out.acc", folder)
        table.row(
            title,
            ours,
            "Kaldi",
            timed(f"gmm-global-acc-stats {inputs} out.acc", folder),
            8,
            flops(folder, dimension, gaussians),
        )
        if gaussians in (128, 2048):
            table.row(
                title, ours, "scikit-learn", timed(f"{PYTHON} -c {shlex.quote(SKLEARN)} {inputs}", folder), 5
            )
        if gaussians == 2048:
            run_once(f"[[ -f top20.ark ]] || gmm-gselect --n=20 {inputs} ark:top20.ark", folder)
            table.row(
                title,
                ours,
                "Kaldi, stored top 20",
                timed(f"gmm-global-acc-stats --gselect=ark:top20.ark {inputs} out.acc", folder),
                2,
            )


def scoring(table, folder):
    each = [
        run_once(f"gmm-global-get-frame-likes --average=true gmms/{n}.gmm ark:56.ark ark:out.ark", folder)
        for n in range(12)
    ]
    twelve, ours = sum(each, Timing(0)), {}
    for count, theirs, peer in [
        (12, twelve, "Kaldi, 12 runs"),
        (2, each[0] + each[1], "Kaldi, 2 runs"),
        (100, twelve * (100 / 12), "Kaldi, from 12 runs"),
    ]:
        ours[count] = timed(f"{PYLID} compute-scores {count}.mdl data/train ark:out.ark", folder)
        table.row(
            f"scoring: {count} × 128",
            ours[count],
            peer,
            theirs,
            10 * (count == 12),
            flops(folder, 56, count * 128),
        )

    work = flops(folder, 56, 12 * 128)
    mmi = timed(f"{PYLID} mmi-acc-stats exp/map/final.mdl data/train no-dev out.acc", folder)
    accumulation = timed("gmm-global-acc-stats gmms/0.gmm ark:56.ark out.acc", folder)
    table.row(
        "an MMI pass: 12 × 128",
        mmi,
        "Kaldi's scoring + 12 × accumulation",
        twelve + accumulation * 12,
        20,
        work,
    )
    table.row("an MMI pass: 12 × 128", mmi, "our scoring", ours[12], 1 / 1.6)
    viterbi = timed(f"{PYLID} compute-scores exp/ehmm/final.mdl data/train ark:out.ark", folder)
    table.row("EHMM Viterbi: 12 × 128", viterbi, "our scoring", ours[12], 1 / 3, work)
    for title, program in {"EHMM statistics": "ehmm-acc-stats", "HLDA statistics": "hlda-acc-stats"}.items():
        table.row(
            f"{title}: 128 × 56",
            timed(f"{PYLID} {program} exp/map/final.mdl data/train out.acc", folder),
            flops=work / 12,
        )
