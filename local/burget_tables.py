"""Lays out what local/run_burget.sh measured as the paper's tables and figures."""

import argparse
import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pylid.files import atomic_write, write_lines
from pylid.report.text import markdown

Rows = list[dict[str, str]]
FRONT_ENDS = {"mfcc38": "MFCC38", "sdc": "MFCC-SDC", "no-statics": "SDC without statics"}


def read(path: Path) -> Rows:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t"))


def best_hlda(work: Path, sizes: Iterable[str]) -> str:
    """The size that does best on dev."""
    tables = {size: read(work / f"exp/hlda{size}/convergence.tsv") for size in sizes}
    return min(tables, key=lambda size: min(float(row["dev_cllr"]) for row in tables[size]))


class Experiments:
    def __init__(self, work: Path, test_set: str) -> None:
        self.work, self.test_set = work, test_set
        self.rows: dict[tuple[str, str, str], dict[str, str]] = {}  # by front end, system and duration
        for name in FRONT_ENDS:
            results = read(work / name / "exp/results.tsv")
            intervals = read(work / name / "exp/report/intervals.tsv")
            for row, limits in zip(results, intervals, strict=True):
                if row["set"] == test_set:
                    self.rows[name, row["system"], row["duration"]] = row | limits
        self.durations = list(dict.fromkeys(duration for *_, duration in self.rows))
        self.base = self.sizes("mmi")[0]
        self.hlda = best_hlda(work / "sdc", self.sizes("hlda"))

    def sizes(self, kind: str, front_end: str = "sdc") -> list[str]:
        found = (re.fullmatch(rf"{kind}(\d+)", system) for name, system, _ in self.rows if name == front_end)
        return sorted({match[1] for match in found if match}, key=int)

    def eer(self, front_end: str, system: str, duration: str = "all", interval: bool = False) -> str:
        row = self.rows.get((front_end, system, duration))
        if row is None:
            return ""
        return f"{row['eer']} ({row['eer_low']}–{row['eer_high']})" if interval else row["eer"]

    def tables(self) -> Iterator[str]:
        yield f"EER in per cent on the set `{self.test_set}`; on whole clips, where no duration is named."
        yield ""
        sizes = self.sizes("ml")
        kinds = [(kind, name) for kind in ("ml", "mmi") for name in FRONT_ENDS if self.sizes(kind, name)]
        rows = [
            [f"{kind.upper()}, {FRONT_ENDS[name]}", *(self.eer(name, kind + size) for size in sizes)]
            for kind, name in kinds
        ]
        yield from markdown("Table 1, and the statics", ["Gaussians", *sizes], rows)
        kept = self.sizes("hlda")
        eers = [self.eer("sdc", f"hlda{size}") for size in kept]
        yield from markdown("Figure 2", ["HLDA size", *kept], [[f"MMI {self.base}", *eers]])
        systems = {
            f"ML {self.base}": f"ml{self.base}",
            f"ML {sizes[-1]}": f"ml{sizes[-1]}",
            f"MCE {self.base}": "mce",
            f"MMI {self.base}": f"mmi{self.base}",
            f"MMI + HLDA {self.hlda}": f"hlda{self.hlda}",
            "MMI + EHMM": "ehmm",
            "MMI + EHMM, full evaluation": "ehmm-full",
            f"MMI + HLDA {self.hlda} + EHMM": "hlda-ehmm",
        }
        header = ["system", *(f"{name} s" if name.isdigit() else "clips" for name in self.durations)]
        rows = [
            [title, *(self.eer("sdc", name, duration, interval=True) for duration in self.durations)]
            for title, name in systems.items()
        ]
        yield from markdown("Tables 2 and 3, with 95% intervals", header, rows)

    def figures(self) -> bytes:
        from matplotlib.figure import Figure

        from pylid.report.plots import render

        figure = Figure(figsize=(8, 3), layout="constrained")
        left, right = figure.subplots(1, 2)
        for system, style in ((f"mmi{self.base}", "-"), (f"hlda{self.hlda}", "--")):
            rows = read(self.work / "sdc/exp" / system / "convergence.tsv")
            left.plot([float(row["dev_eer"]) for row in rows], style, label=system)
        left.set(title="Figure 1: convergence", xlabel="MMI iteration", ylabel="EER on dev's segments (%)")
        kept = self.sizes("hlda")
        eers = [float(self.eer("sdc", f"hlda{size}")) for size in kept]
        right.plot(list(map(int, kept)), eers, "o-", label="HLDA")
        without_hlda = float(self.eer("sdc", f"mmi{self.base}"))
        right.axhline(without_hlda, linestyle="--", color="grey", label="no HLDA")
        right.set(title="Figure 2: HLDA", xlabel="dimensions kept", ylabel=f"EER on {self.test_set} (%)")
        left.legend()
        right.legend()
        return render(figure, "png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--best-hlda", metavar="SIZES", help="only print the folder that dev favours")
    parser.add_argument("--set", help="the set to report; by default the last test set")
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    if args.best_hlda:
        print(f"exp/hlda{best_hlda(args.work, args.best_hlda.split())}")
        return
    experiments = Experiments(args.work, args.set or (args.work / "sdc/data/sets").read_text().split()[-1])
    lines = list(experiments.tables())
    write_lines(args.work / "tables.md", lines)
    with atomic_write(args.work / "figures.png") as file:
        file.write(experiments.figures())
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
