"""Describe segments of DATA/bn.scp by their second moments, for the system bn-quadratic.

Example:
  pylid quadratic-acc-stats --job=1/2 data/train 1.acc
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir, share
from pylid.nets.convnet import STRIDE
from pylid.options import Parser, bounded
from pylid.progress import log, progress
from pylid.systems.examples import MOST_EXAMPLES, choose_examples, segments
from pylid.systems.quadratic import FEATURES, accumulate


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option(
        "--examples", 4000, "the most segments in all the jobs", type=bounded(int, 1, MOST_EXAMPLES)
    )
    for name in ("data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    data = FeatureDir(args.data)
    wanted = choose_examples(data.clips, args.examples)
    clips = [clip for clip in share(data.clips, args.job) if wanted[clip.key]]
    labelled = (
        (data.languages.index(clip.language), segment)
        for clip in progress(clips, "clips")
        for segment in segments(data.read(clip, FEATURES), STRIDE)[: wanted[clip.key]]
    )
    dimension = data.read(max(data.clips, key=lambda clip: clip.frames), FEATURES).shape[1]
    store.save(args.accs, accumulate(labelled, data.languages, dimension, str(args.job[0])))
    log(f"{len(clips)} clips, {sum(wanted[clip.key] for clip in clips)} segments")
