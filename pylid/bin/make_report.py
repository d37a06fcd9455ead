"""Measure each system's calibrated scores, and write results.tsv, suspects.tsv, report.html and report/ in EXP.

Reads EXP/backend/<set>/<system>.ark for each data directory, and EXP/backend/train.ark.

Example:
  pylid make-report exp data/dev data/test
"""

import os
import platform
from argparse import Namespace
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import numpy as np

import pylid
from pylid.data.backgrounds import view_of
from pylid.data.datadir import read_sources
from pylid.data.featuredir import FeatureDir
from pylid.data.lessons import Lessons
from pylid.data.scores import read_scores
from pylid.experiment.stamps import ancestors
from pylid.files import write_lines
from pylid.identifier.model import Model
from pylid.options import Parser
from pylid.progress import log
from pylid.report.learning import FEWEST_ROWS, LEARNING_COLUMNS, MOST_ROWS, Curves, learning_curves
from pylid.report.page import advice_section, report_page, suspects_section
from pylid.report.results import COLUMNS, Result, results_of
from pylid.report.suspects import SUSPECT_COLUMNS, Suspect, suspects_in
from pylid.report.text import write_tsv

LIBRARIES = ("numpy", "scipy", "numba", "soundfile", "soxr")


def add_arguments(parser: Parser) -> None:
    parser.option("--model", "", "by default EXP/final.lid", metavar="MODEL")
    parser.option("--train", "", "check its labels too, and say whether more data would help", metavar="DATA")
    parser.option("--outside", "", "more systems, from fuse-scores, that scored whole clips", metavar="NAMES")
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


def check_labels(model: Model, exp: Path, archives: Mapping[Path, Path]) -> list[Suspect]:
    """`archives` has the held-out scores of each data directory."""
    suspects = []
    for data, archive in archives.items():
        trials = FeatureDir(data).trials
        suspects += suspects_in(
            data.name, model.languages, trials, read_scores(archive, trials), read_sources(data)
        )
    suspects.sort(key=lambda each: (-each.log_odds, each.clip.key))
    write_tsv(exp / "suspects.tsv", SUSPECT_COLUMNS, (each.row() for each in suspects))
    return suspects


def measure_learning(model: Model, exp: Path, train: str, dev: Path) -> Curves | None:
    """None for a model with no linear system."""
    views = [view for name, each in model.frontend.extractors.items() if (view := view_of(name, each))]
    curves = None
    if views and train:
        lessons = Lessons(train, dev)
        clips = lessons.sample(max(MOST_ROWS // len(lessons.languages), FEWEST_ROWS))
        rows = [[lessons.read(clip, view.features) for clip in clips] for view in views]
        curves = learning_curves(lessons.languages, clips, views, rows)
    write_tsv(exp / "report/learning.tsv", LEARNING_COLUMNS, curves.rows() if curves else ())
    return curves


def run(args: Namespace) -> None:
    path = Path(args.model or args.exp / "final.lid")
    model, results = pylid.load(path), list[Result]()
    outside = args.outside.split()
    for data in map(FeatureDir, args.sets):
        for names, trials in ((model.systems, data.trials), (outside, data.clips)):
            folder = args.exp / "backend" / data.path.name
            scores = {name: read_scores(folder / f"{name}.ark", trials) for name in names}
            results += results_of(data.path.name, model.languages, trials, scores)
    results.sort(key=lambda result: [*model.systems, *outside].index(result.system))
    write_tables(args.exp, results)
    archives = {data: args.exp / "backend" / data.name / f"{model.default}.ark" for data in args.sets}
    if args.train and (args.exp / "backend/train.ark").exists():
        archives[Path(args.train)] = args.exp / "backend/train.ark"
    files = {data.name: short_names(data) for data in archives}
    sections = [suspects_section(check_labels(model, args.exp, archives), files, args.exp)]
    if curves := measure_learning(model, args.exp, args.train, Path(args.train).parent / "dev"):
        sections.append(advice_section(curves))
    paths = {name: args.exp / name / "convergence.tsv" for name in model.scorers}
    convergence = {
        name: np.genfromtxt(path, names=True, dtype=None, ndmin=1)
        for name, path in paths.items()
        if path.exists()
    }
    notes = [f"These figures are those of {path.name}, and not of final.lid."] * (path.name != "final.lid")
    notes += [f"{', '.join(outside)} rest on other tools' scores, and are not in the model."] * bool(outside)
    note = " ".join(notes)
    page = report_page(results, model.default, files, convergence, settings_of(args.exp), sections, note)
    write_lines(args.exp / "report.html", [page.encode(errors="replace").decode()])
    log(f"{len(results)} rows in {args.exp / 'results.tsv'}")
