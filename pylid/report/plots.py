"""Figures, drawn with matplotlib and no screen."""

import io
import warnings
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from pylid.backend.metrics import NO_DECISION, decisions, reliability
from pylid.rates import FRAMES_PER_SECOND
from pylid.report.learning import Point
from pylid.report.results import DET_FALSE_ALARMS, Result

# Labels are users' text: never mathematics, and left to the browser's fonts.
STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "pylid", "font.size": 9}
matplotlib.rcParams.update(STYLE)
DET_TICKS = (0.1, 0.5, 2, 5, 10, 20, 40, 60, 80)
COLOURS = [*matplotlib.colormaps["tab10"](range(10)), "black", "gold"]
MAX_WRITTEN_CELLS = 25  # languages; past this a confusion matrix shows colour only
probit = np.vectorize(lambda share: NormalDist().inv_cdf(min(max(share, 1e-5), 1 - 1e-5)))


def _axes(title: str, x: str, y: str, size: tuple[float, float] = (4.6, 4.0)) -> tuple[Figure, Any]:
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel=x, ylabel=y)
    axes.grid(color="0.92")
    return figure, axes


def render(figure: Figure, form: str) -> bytes:
    encoded = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(encoded, format=form, metadata={"Date": None} if form == "svg" else None)
    return encoded.getvalue()


def det_curves(results: Sequence[Result]) -> Figure:
    figure, axes = _axes("DET curves, mean over languages", "false alarms (%)", "misses (%)")
    axes.set_prop_cycle(cycler(linestyle=["-", "--", "-."]) * cycler(color=COLOURS))
    for result in results:
        if np.isfinite(misses := result.evaluation.mean_misses(DET_FALSE_ALARMS)).all():
            axes.plot(probit(DET_FALSE_ALARMS), probit(misses), label=result.system, linewidth=1.2)
    ticks = probit(np.divide(DET_TICKS, 100))
    axes.plot(ticks, ticks, ":", color="0.6", label="equal error")
    axes.set_xticks(ticks, map(str, DET_TICKS))
    axes.set_yticks(ticks, map(str, DET_TICKS))
    axes.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]])
    axes.legend(fontsize=6.5, loc="upper right", ncols=2)
    return figure


def confusion_matrix(result: Result) -> Figure:
    count = len(result.languages)
    labels = result.evaluation.labels[result.in_set]
    answers = decisions(result.scores[result.in_set])
    table = np.zeros((count, count + 1), int)
    np.add.at(table, (labels, np.where(answers == NO_DECISION, count, answers)), 1)
    side = max(4.0, 0.16 * count)
    figure, axes = _axes(f"Confusions of {result.system}", "answer", "true language", (side + 0.6, side))
    shares = table / table.sum(axis=1, keepdims=True).clip(1)
    axes.grid(False)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(count + 1), [*result.languages, "none"], rotation=90)
    axes.set_yticks(range(count), result.languages)
    if count <= MAX_WRITTEN_CELLS:
        for row, column in np.argwhere(table):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, table[row, column], ha="center", va="center", color=colour, fontsize=7)
    return figure


def calibration_curves(results: Sequence[Result]) -> Figure:
    figure, axes = _axes(f"Calibration of {results[0].system}", "stated probability", "share right")
    axes.plot([0, 1], [0, 1], ":", color="0.6")
    for result in results:
        points = reliability(result.scores[result.in_set], result.evaluation.labels[result.in_set])
        label = f"{result.duration} s" if result.duration.isdigit() else result.duration
        axes.plot(*points.T, "o-", label=label, markersize=4)
    axes.legend(title="duration", fontsize=8)
    return figure


def learning_curve(points: Sequence[Point], by_speakers: bool) -> Figure:
    title = "With more speakers" if by_speakers else "With more speech from the same speakers"
    what = "speakers" if by_speakers else "minutes of speech"
    figure, axes = _axes(title, f"{what} a language", "error on held-out speakers (%)", (4.6, 3.0))
    places = [point.speakers if by_speakers else point.minutes for point in points]
    axes.plot(places, [100 * point.error for point in points], "o-")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    return figure


def convergence(tables: Mapping[str, np.ndarray], column: str, title: str) -> Figure:
    figure, axes = _axes(title, "iteration (a dot marks the one kept)", column.replace("_", " "), (4.6, 3.0))
    for name, table in tables.items():
        (line,) = axes.plot(table["iteration"], table[column], label=name)
        kept = table["chosen"] == "yes"
        axes.plot(table["iteration"][kept], table[column][kept], "o", color=line.get_color())
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend(fontsize=8)
    return figure


def utterance(
    title: str, features: np.ndarray, voiced: np.ndarray, phones: Sequence[tuple[float, float, str]]
) -> Figure:
    """Features of the speech frames at their times in the clip, with its end-points and phones."""
    seconds = len(voiced) / FRAMES_PER_SECOND
    figure, axes = _axes(title, "seconds", "feature", (min(max(8, 2.5 * seconds), 60), 4))
    picture = np.full((len(voiced), features.shape[1] or 1), np.nan, np.float32)
    picture[voiced] = features if features.size else np.nan
    axes.grid(False)
    axes.imshow(
        picture.T,
        origin="lower",
        aspect="auto",
        extent=(0, seconds, 0, picture.shape[1]),
        cmap="RdBu_r",
        interpolation="nearest",
    )
    for edge in np.flatnonzero(np.diff(voiced, prepend=False, append=False)):
        axes.axvline(edge / FRAMES_PER_SECOND, color="green", linewidth=1.5)
    above = axes.secondary_xaxis("top")
    middles = [start + length / 2 for start, length, _ in phones]
    above.set_xticks(middles, [phone for *_, phone in phones], fontsize=8)
    above.set_xticks([start for start, *_ in phones], minor=True)
    above.tick_params(which="major", length=0)
    return figure
