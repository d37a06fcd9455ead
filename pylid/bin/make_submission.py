"""Write a set's calibrated scores as a NIST LRE submission: target, duration, segment, T or F, and score.

Example:
  pylid make-submission exp/final.lid data/lre03 exp/backend/lre03/fusion.ark lre03.txt
"""

from argparse import Namespace
from collections import Counter
from pathlib import Path

import pylid
from pylid.backend.metrics import ACCEPT_ABOVE
from pylid.backend.posteriors import log_likelihood_ratios
from pylid.data.datadir import read_sources
from pylid.data.featuredir import FeatureDir
from pylid.data.scores import read_scores
from pylid.files import write_lines
from pylid.frontend.cuts import OPENING
from pylid.options import Parser
from pylid.progress import log
from pylid.report.results import WHOLE_CLIPS


def add_arguments(parser: Parser) -> None:
    for name in ("model", "data", "scores", "submission"):
        parser.add_argument(name, metavar=name.upper())


def segment_names(data: str) -> dict[str, str]:
    """NIST knows a segment by its file's name. Clips that it does not tell apart are left out."""
    stems = {key: "_".join(Path(source.location).stem.split()) for key, source in read_sources(data).items()}
    uses = Counter(stems.values())
    return {key: stem for key, stem in stems.items() if uses[stem] == 1}


def run(args: Namespace) -> None:
    languages = pylid.load(args.model).languages
    data = FeatureDir(args.data)
    trials = data.clips + [cut for cut in data.cuts if cut.condition != OPENING]
    names = segment_names(args.data)
    scores = read_scores(args.scores, trials, (len(languages),))
    lines = []
    for trial, ratios in zip(trials, log_likelihood_ratios(scores), strict=True):
        segment = names.get(trial.key, trial.key)
        for language, ratio in zip(languages, ratios, strict=True):
            decision = "T" if ratio > ACCEPT_ABOVE else "F"
            lines.append(f"{language} {trial.condition or WHOLE_CLIPS} {segment} {decision} {ratio:.4f}")
    write_lines(args.submission, lines)
    log(f"{len(lines)} trials in {args.submission}")
