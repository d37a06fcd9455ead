"""Write a set's calibrated scores in the format of one of NIST's language recognition evaluations.

LRE 2003        a line a target and segment: target, duration, segment, T or F, and the log-likelihood ratio
LRE 2015        a line a segment: its name and each language's log-likelihood ratio, parted by tabs
LRE 2017, 2022  the same with log-likelihoods, under a header of `segmentid` and the languages

Example:
  pylid make-submission --lre=2022 exp/final.lid data/eval exp/backend/eval/fusion.ark lre22.tsv
"""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import pylid
from pylid.backend.metrics import ACCEPT_ABOVE
from pylid.backend.posteriors import log_likelihood_ratios
from pylid.backend.trials import Trial
from pylid.corpora.sheets import read_lines
from pylid.data.datadir import read_sources
from pylid.data.featuredir import FeatureDir
from pylid.data.scores import read_scores
from pylid.errors import PylidError
from pylid.files import write_lines
from pylid.frontend.cuts import OPENING
from pylid.identifier.identification import spelt
from pylid.options import Parser
from pylid.progress import log
from pylid.report.results import WHOLE_CLIPS

SEGMENT_COLUMN = "segmentid"


def add_arguments(parser: Parser) -> None:
    parser.option("--lre", 2003, "the evaluation's year", choices=(2003, 2015, 2017, 2022))
    parser.option(
        "--languages", "", "the targets in the plan's order; by default the model's", metavar="de,en"
    )
    parser.option("--trials", "", "NIST's list of segments, whose order the lines then have", metavar="FILE")
    for name in ("model", "data", "scores", "submission"):
        parser.add_argument(name, metavar=name.upper())


def segment_names(data: str) -> dict[str, str]:
    """NIST knows a segment by its file's name. Clips that it does not tell apart are left out."""
    stems = {key: "_".join(Path(source.location).stem.split()) for key, source in read_sources(data).items()}
    uses = Counter(stems.values())
    return {key: stem for key, stem in stems.items() if uses[stem] == 1}


def listed_rows(path: str, names: Sequence[str]) -> list[tuple[str, int]]:
    """Each segment as the list writes it, with or without its ending, and its row among the trials."""
    rows, listed = {name: row for row, name in enumerate(names)}, []
    for name, *_ in filter(None, map(str.split, read_lines(path))):
        if (row := rows.get(name, rows.get(Path(name).stem))) is not None:
            listed.append((name, row))
        elif name.lower() != SEGMENT_COLUMN:
            raise PylidError(f"{path}: the set has no segment {name[:80]!r}; give the list of this set")
    return listed


def decision_lines(languages: Sequence[str], name: str, trial: Trial, ratios: np.ndarray) -> Iterator[str]:
    for language, ratio in zip(languages, ratios, strict=True):
        decision = "T" if ratio > ACCEPT_ABOVE else "F"
        yield f"{language} {trial.condition or WHOLE_CLIPS} {name} {decision} {ratio:.4f}"


def run(args: Namespace) -> None:
    known, data = pylid.load(args.model).languages, FeatureDir(args.data)
    languages = [spelt(name, known) for name in args.languages.split(",")] if args.languages else known
    trials = data.clips + [cut for cut in data.cuts if cut.condition != OPENING and args.lre == 2003]
    stems = segment_names(args.data)
    names = [stems.get(trial.key, trial.key) for trial in trials]
    rows = listed_rows(args.trials, names) if args.trials else [(name, row) for row, name in enumerate(names)]
    scores = read_scores(args.scores, trials, (len(known),))[:, [*map(known.index, languages)]]
    scores = scores if args.lre >= 2017 else log_likelihood_ratios(scores)
    lines = ["\t".join([SEGMENT_COLUMN, *languages])] * (args.lre >= 2017)
    for name, row in rows:
        if args.lre == 2003:
            lines += decision_lines(languages, name, trials[row], scores[row])
        else:
            lines.append("\t".join([name, *(f"{score:.5f}" for score in scores[row])]))
    write_lines(args.submission, lines)
    log(f"{len(rows)} segments in {args.submission}, in the format of LRE {args.lre}")
