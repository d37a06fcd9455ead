"""Measure each system's calibrated scores, and write EXP/results.tsv, EXP/report.html and EXP/report/*.tsv.

Reads EXP/final.lid, and EXP/backend/<set>/<system>.ark for each data directory.

Example:
  pylid make-report exp data/dev data/test
"""

from argparse import Namespace
from pathlib import Path

import pylid
from pylid.io.featuredir import FeatureDir
from pylid.io.files import write_lines
from pylid.io.scores import read_scores
from pylid.options import Parser
from pylid.progress import log
from pylid.report import results as tables


def add_arguments(parser: Parser) -> None:
    parser.add_argument("exp", metavar="EXP", type=Path)
    parser.add_argument("sets", metavar="DATA", type=Path, nargs="+")


def run(args: Namespace) -> None:
    model, results = pylid.load(args.exp / "final.lid"), []
    for data in args.sets:
        trials = FeatureDir(data).trials
        scores = {
            name: read_scores(args.exp / "backend" / data.name / f"{name}.ark", trials)
            for name in model.systems
        }
        results += tables.results_of(data.name, model.languages, trials, scores)
    results.sort(key=lambda result: model.systems.index(result.system))
    (args.exp / "report").mkdir(exist_ok=True)
    for name, rows in {
        "report/intervals.tsv": [tables.INTERVAL_COLUMNS, *(result.interval_row() for result in results)],
        "report/languages.tsv": [
            tables.LANGUAGE_COLUMNS,
            *(row for result in results for row in result.language_rows()),
        ],
        "report/det.tsv": [tables.DET_COLUMNS, *(row for result in results for row in result.det_rows())],
        "results.tsv": [tables.RESULT_COLUMNS, *(result.row() for result in results)],
    }.items():
        write_lines(args.exp / name, map("\t".join, rows))
    log(f"{len(results)} rows in {args.exp / 'results.tsv'}")
