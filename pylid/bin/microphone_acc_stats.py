"""Measure the response, the noise and the distortion that each language's recordings have in common.

Example:
  pylid microphone-acc-stats --job=1/2 --dev=data/dev exp/bn-pooled/final.mdl data/train 1.acc
"""

from argparse import Namespace

from pylid.corpora.excerpts import widest
from pylid.corpora.microphones import Microphone, Microphones
from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import share
from pylid.data.lessons import Lessons, add_dev_option
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.rates import FRAMES_PER_SECOND

CLIPS = 24  # of a language
LONGEST_FRAMES = 30 * FRAMES_PER_SECOND


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    add_dev_option(parser)
    parser.add_argument("extractor", metavar="EXTRACTOR", help="a front end, whose bandwidth is measured")
    for name in ("data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    lessons, wide = Lessons(args.data, args.dev), store.load_extractor(args.extractor).wide
    clips, total = share(lessons.sample(CLIPS), args.job), Microphones({})
    for clip, speech in progress(lessons.speech(clips, wide), "clips", len(clips)):
        samples, _ = widest(speech.cut(0, min(speech.frames, LONGEST_FRAMES)))
        total += Microphones({clip.language: Microphone.of(samples)})
    store.save(args.accs, total)
    log(f"{len(clips)} clips")
