"""Describe segments of DATA/bn.scp by their second moments, for the system bn-quadratic.

Example:
  pylid quadratic-acc-stats --job=1/2 data/train 1.acc
"""

from argparse import Namespace
from dataclasses import replace

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import share
from pylid.data.lessons import Lessons, add_dev_option
from pylid.nets.convnet import STRIDE
from pylid.options import Parser, bounded
from pylid.progress import log, progress
from pylid.systems.examples import MOST_EXAMPLES, choose_examples, segments
from pylid.systems.quadratic import FEATURES, accumulate


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    add_dev_option(parser)
    parser.option(
        "--examples",
        4000,
        "the most segments in all the jobs, for up to 12 languages",
        type=bounded(int, 1, MOST_EXAMPLES),
    )
    for name in ("data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    lessons = Lessons(args.data, args.dev)
    wanted, own = choose_examples(lessons.clips, args.examples), share(lessons.clips, args.job)
    clips = [clip for clip in own if wanted[clip.key]]
    labelled = (
        (lessons.languages.index(clip.language), lessons.folds[clip.key], segment)
        for clip in progress(clips, "clips")
        for segment in segments(lessons.read(clip, FEATURES), STRIDE)[: wanted[clip.key]]
    )
    dimension = lessons.read(lessons.clips[0], FEATURES).shape[1]
    stats = accumulate(labelled, lessons.languages, dimension, str(args.job[0]))
    store.save(args.accs, replace(stats, clips={clip.key: lessons.folds[clip.key] for clip in own}))
    log(f"{len(clips)} clips, {sum(wanted[clip.key] for clip in clips)} segments")
