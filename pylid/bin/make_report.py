"""Measure each system's calibrated scores, and write EXP/results.tsv, EXP/report.html and EXP/report/*.tsv.

Reads EXP/final.lid, and EXP/backend/<set>/<system>.ark for each data directory.

Example:
  pylid make-report exp data/dev data/test
"""

import os
import platform
from argparse import Namespace
from importlib import metadata
from pathlib import Path

import numpy as np

import pylid
from pylid.data.datadir import read_sources
from pylid.data.featuredir import FeatureDir
from pylid.data.scores import read_scores
from pylid.experiment.stamps import ancestors
from pylid.files import write_lines
from pylid.options import Parser
from pylid.progress import log
from pylid.report.page import report_page
from pylid.report.results import COLUMNS, Result, results_of

LIBRARIES = ("numpy", "scipy", "numba", "soundfile", "soxr")


def add_arguments(parser: Parser) -> None:
    parser.add_argument("exp", metavar="EXP", type=Path)
    parser.add_argument("sets", metavar="DATA", type=Path, nargs="+")


def settings_of(exp: Path) -> dict[str, str]:
    """What each step that led to the model recorded in its stamp."""
    settings = {}
    for step in ancestors(str(exp), str(exp / "backend")):
        if given := [line for line in step.settings if not line.endswith("=''")]:
            settings[step.folder] = "  ".join(given)
    versions = [f"pylid {pylid.__version__}", f"Python {platform.python_version()}"]
    versions += [f"{name} {metadata.version(name)}" for name in LIBRARIES]
    settings["versions"] = ", ".join(versions)
    return settings


def short_names(data: Path) -> dict[str, str]:
    """Each clip's file, without the folders that all share: the page may be passed on."""
    names = {key: key if source.is_command else source.name for key, source in read_sources(data).items()}
    shared = os.path.commonpath([Path("/", name).parent for name in names.values()])
    return {key: name.removeprefix(f"{shared}/") for key, name in names.items()}


def write_tables(exp: Path, results: list[Result]) -> None:
    (exp / "report").mkdir(exist_ok=True)
    tables = {name: [columns] for name, columns in COLUMNS.items()}
    for result in results:
        for name, rows in result.tables().items():
            tables[name] += rows
    for name, rows in tables.items():
        write_lines(exp / name, map("\t".join, rows))


def run(args: Namespace) -> None:
    model = pylid.load(args.exp / "final.lid")
    results: list[Result] = []
    for data in args.sets:
        trials = FeatureDir(data).trials
        scores = {
            name: read_scores(args.exp / "backend" / data.name / f"{name}.ark", trials)
            for name in model.systems
        }
        results += results_of(data.name, model.languages, trials, scores)
    results.sort(key=lambda result: model.systems.index(result.system))
    write_tables(args.exp, results)
    files = {data.name: short_names(data) for data in args.sets}
    paths = {name: args.exp / name / "convergence.tsv" for name in model.scorers}
    convergence = {
        name: np.genfromtxt(path, names=True, dtype=None, ndmin=1)
        for name, path in paths.items()
        if path.exists()
    }
    page = report_page(results, model.default, files, convergence, settings_of(args.exp))
    write_lines(args.exp / "report.html", [page.encode(errors="replace").decode()])
    log(f"{len(results)} rows in {args.exp / 'results.tsv'}")
