"""Tokenise clips: count each language's n-grams, and describe segments for the classifiers.

Example:
  pylid pprlm-acc-stats --job=1/2 0.mdl data/train 1.acc
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir
from pylid.options import Parser, bounded
from pylid.progress import log, progress
from pylid.systems.examples import MOST_EXAMPLES, choose_examples, segments
from pylid.systems.ppr import FEATURES
from pylid.systems.pprlm import PprlmSystem, TokenAccumulator


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option(
        "--examples",
        2500,
        "the most segments in all the jobs, for up to 12 languages",
        type=bounded(int, 1, MOST_EXAMPLES),
    )
    for name in ("model", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    data = FeatureDir(args.data)
    accumulator = TokenAccumulator(store.load(args.model, PprlmSystem), data.languages)
    wanted, clips, examples = choose_examples(data.clips, args.examples), 0, 0
    for clip, language, frames in progress(data.labelled(args.job, data.languages, FEATURES), "clips"):
        accumulator.count(language, frames)
        for segment in segments(frames)[: wanted[clip.key]]:
            accumulator.add_example(language, segment)
        clips, examples = clips + 1, examples + wanted[clip.key]
    store.save(args.accs, accumulator.stats(str(args.job[0])))
    log(f"{clips} clips, {examples} segments for the classifiers")
