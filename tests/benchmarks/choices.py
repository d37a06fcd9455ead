"""Plots error against speed, from a JSON object of names and their [speed, error].

python -m tests.benchmarks.choices POINTS FILE.png
"""

import json
import sys

from matplotlib.figure import Figure

KINDS = {  # by a word of the name
    "faster": ("Whisper's own detection, in 8 bits", "#777777", "s"),
    "cascade": ("pylid, --pretrained with --cascade auto", "#d55e00", "D"),
    "built-in": ("pylid by default", "#009e73", "^"),
    "": ("pylid, --pretrained", "#0072b2", "o"),
}


def plot(points, path):
    figure = Figure((7, 4), layout="constrained")
    axes, handles = figure.subplots(), {}
    for name, place in points.items():
        label, colour, marker = next(kind for word, kind in KINDS.items() if word in name)
        handles[label] = axes.scatter(*place, color=colour, marker=marker)
        axes.annotate(name.removesuffix(", cascade"), place, (0, 7), textcoords="offset points", ha="center")
    ticks, highest = [0.5, 1, 2, 5, 10, 20, 50], max(error for _, error in points.values())
    axes.set(xscale="log", xlim=(0.25, 100), ylim=(0, 1.3 * highest), ylabel="error on open12, %")
    axes.set_xlabel("times the speed of faster-whisper tiny, on one core")
    axes.set_xticks(ticks, map(str, ticks))
    axes.grid(alpha=0.3)
    axes.legend(handles.values(), handles.keys(), loc="upper right", fontsize="small")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    plot(json.loads(sys.argv[1]), sys.argv[2])
