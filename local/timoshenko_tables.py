"""Decides from the scores that local/run_timoshenko.sh left, and lays the errors out as the paper does."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pylid.backend.network import fit_network
from pylid.backend.training import describe_dev
from pylid.data.featuredir import FeatureDir
from pylid.data.scores import read_scores
from pylid.files import atomic_write, write_lines
from pylid.report.text import markdown

# A row's name, its recognisers, the channel of its ANN, and the paper's mean error.
TABLES = {
    ("Table 3: the fixed network", "fixed"): [
        ("supervised", "supervised", "fixed", 6.7),
        ("unsupervised, from the seed", "seed_to_fixed", "fixed", 10.8),
    ],
    ("Table 4: the mobile network", "mobile"): [
        ("supervised, fixed ANN", "supervised", "fixed", 19.5),
        ("supervised, mobile ANN", "supervised", "mobile", 15.4),
        ("means adapted, mobile ANN", "means_adapted", "mobile", 10.9),
        ("variances and weights too, mobile ANN", "adapted_all", "mobile", 10.9),
        ("unsupervised, from the seed, mobile ANN", "seed_to_mobile", "mobile", 12.4),
    ],
}


def errors(work: Path, system: str, network_channel: str, channel: str) -> np.ndarray:
    """(2, languages): each language's error in per cent, by the ANN and by the minimum."""
    dev = FeatureDir(work / "data" / f"{network_channel}_dev")
    test = FeatureDir(work / "data" / f"{channel}_test")
    folder = work / "exp" / system / "scores"
    spoken = [clip for clip in dev.clips if clip.frames]
    dev_scores = read_scores(folder / dev.path.name / "scores.ark", spoken)
    network, _ = fit_network(system, dev_scores, describe_dev(spoken, test.languages))
    scores = read_scores(folder / test.path.name / "scores.ark", test.clips)
    labels = np.array([test.languages.index(clip.language) for clip in test.clips])
    silent = np.array([not clip.frames for clip in test.clips])
    wrong = (silent | (each[:, 0].argmax(axis=1) != labels) for each in (network.apply(scores), scores))
    return np.array([100 * np.bincount(labels, each) / np.bincount(labels) for each in wrong])


def figure(clips: Sequence[int], means: np.ndarray, unadapted: float) -> bytes:
    from matplotlib.figure import Figure

    from pylid.report.plots import render

    picture = Figure(figsize=(4.6, 3), layout="constrained")
    axes = picture.subplots()
    axes.semilogx(clips, means, "o-", label=["ANN", "minimum"])
    axes.axhline(unadapted, linestyle="--", color="grey", label="unadapted, fixed ANN")
    axes.set(title="Figure 3", xlabel="adaptation clips", ylabel="error (%)", ylim=(0, None))
    axes.legend()
    return render(picture, "png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("sizes", nargs="+")
    args = parser.parse_args()
    lines: list[str] = []
    for (title, channel), rows in TABLES.items():
        test = FeatureDir(args.work / f"data/{channel}_test")
        cells = []
        for name, system, network_channel, paper in rows:
            network, minimum = errors(args.work, system, network_channel, channel)
            values = *network, network.mean(), minimum.mean(), paper
            cells.append([name, *(f"{value:.1f}" for value in values)])
        header = ["error, %", *test.languages, "mean", "mean, by the minimum", "paper's mean"]
        lines += markdown(f"{title}, {len(test.clips)} test clips", header, cells)

    unadapted = errors(args.work, "supervised", "fixed", "mobile")[0].mean()
    clips = [len(FeatureDir(args.work / f"data/mobile_{size}").clips) for size in args.sizes]
    means = np.array(
        [errors(args.work, f"adapted_{size}", "mobile", "mobile").mean(axis=1) for size in args.sizes]
    )
    cells = []
    for count, (network, minimum) in zip(clips, means, strict=True):
        removed = f"{round(100 - 100 * network / unadapted)}%" if unadapted else ""
        cells.append([str(count), f"{network:.1f}", f"{minimum:.1f}", removed])
    header = ["adaptation clips", "error, %", "by the minimum", "share of the mismatched error removed"]
    lines += markdown("Figure 3: the amount of adaptation speech", header, cells)
    write_lines(args.work / "tables.md", lines)
    with atomic_write(args.work / "figure.png") as file:
        file.write(figure(clips, means, unadapted))
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
