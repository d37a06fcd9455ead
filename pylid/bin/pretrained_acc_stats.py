"""Gather the pretrained system's statistics from DATA/encoder.scp, and from excerpts of DATA's audio.

Example:
  pylid pretrained-acc-stats --job=1/2 exp/encoder/final.mdl data/train 1.acc
"""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from pylid.corpora.excerpts import excerpts
from pylid.data import store
from pylid.data.checkpoint import Encoder
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir, share
from pylid.data.speechreader import read_speech
from pylid.options import Parser, bounded
from pylid.progress import log, progress
from pylid.systems.pretrained import FEATURES, accumulate


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option(
        "--excerpts", 2, "of 1 to 3 s from each window; half go by telephone", type=bounded(int, 0, 100)
    )
    for name in ("extractor", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    extractor = store.load(args.extractor, Encoder).load()
    encoder, data = extractor.encoder, FeatureDir(args.data)
    clips = [clip for clip in share(data.clips, args.job) if clip.frames]

    def examples() -> Iterator[tuple[int, np.ndarray]]:
        for clip, speech in progress(read_speech(data.path, clips, encoder.wide), "clips", len(clips)):
            short = (each for window in encoder.windows(speech) for each in excerpts(window, args.excerpts))
            yield (
                data.languages.index(clip.language),
                np.vstack([data.read(clip, FEATURES), *map(extractor.extract, short)]),
            )

    stats = accumulate(examples(), data.languages, encoder.identity, encoder.widths)
    store.save(args.accs, stats)
    log(f"{stats.rows.sum():.0f} examples from {stats.clips.sum():.0f} clips")
