"""Plan the trials of 3, 10 and 30 s of speech of an end-pointed data directory, in DATA/cuts/pieces.

A corpus with conditions of its own, such as NIST's, keeps those and gets no others.

Example:
  pylid make-cuts --durations=3,10,30 data/train data/test
"""

import re
from argparse import Namespace
from collections import Counter

from pylid.data.featuredir import FeatureDir
from pylid.errors import PylidError
from pylid.frontend.cuts import fixed_length_cuts, opening_cuts
from pylid.io.keyed import read_table
from pylid.options import Parser
from pylid.progress import log
from pylid.rates import FRAMES_PER_SECOND


def add_arguments(parser: Parser) -> None:
    parser.option("--durations", "3,10,30", "seconds of speech; empty for no cuts")
    parser.option("--openings", False, "add each clip's first moments, for calibration")
    parser.add_argument(
        "train", metavar="TRAIN", help="a duration is kept if DATA fills it in each of its languages"
    )
    parser.add_argument("data", metavar="DATA")


def run(args: Namespace) -> None:
    durations = args.durations.replace(",", " ").split()
    if not all(re.fullmatch("[1-9][0-9]{0,3}", word) for word in durations):
        raise PylidError(f"{args.durations!r} is no list of durations; give whole seconds, such as 3,10,30")
    data, targets = FeatureDir(args.data), set(read_table(f"{args.train}/utt2lang").values())
    cuts = opening_cuts(data.clips) if args.openings else []
    if not any(clip.condition for clip in data.clips):
        cuts += [
            cut
            for seconds in sorted({*map(int, durations)})
            for cut in fixed_length_cuts(data.clips, seconds, targets)
        ]
    data.write_cuts(cuts)
    minutes = sum(clip.frames for clip in data.clips) / FRAMES_PER_SECOND / 60
    silent = sum(not clip.frames for clip in data.clips)
    counts = "".join(
        f"; {count} cuts of {name} s"
        for name, count in Counter(cut.condition for cut in cuts).items()
        if name.isdigit()
    )
    log(
        f"{args.data}: {minutes:.1f} minutes of speech in {len(data.clips)} clips, {silent} of them with none{counts}"
    )
