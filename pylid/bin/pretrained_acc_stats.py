"""Gather a linear system's statistics from an encoder's pooled rows in DATA, and from excerpts of DATA's audio.

Example:
  pylid pretrained-acc-stats --job=1/2 exp/encoder/final.mdl data/train 1.acc
"""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from pylid.corpora.excerpts import excerpts, other_voices
from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir, share
from pylid.data.speechreader import read_speech
from pylid.errors import PylidError
from pylid.frontend.encoder import EncoderFeatures
from pylid.identifier.parts import with_weights
from pylid.options import Parser, bounded
from pylid.progress import log, progress
from pylid.systems.pretrained import FEATURES, accumulate


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option(
        "--excerpts", 2, "of 1 to 3 s from each window; half go by telephone", type=bounded(int, 0, 100)
    )
    parser.option(
        "--speed-change", 0.0, "add each window slower and faster by this share", type=bounded(float, 0, 0.5)
    )
    parser.option("--features", FEATURES, "EXTRACTOR's rows are in DATA/<features>.scp")
    for name in ("extractor", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    extractor = with_weights(store.load_extractor(args.extractor))
    if not (isinstance(extractor, EncoderFeatures) and extractor.pooled):
        raise PylidError(
            f"{args.extractor}: gives no pooled rows; give exp/bn-pooled/final.mdl or exp/encoder/final.mdl"
        )
    encoder, data = extractor.encoder, FeatureDir(args.data)
    clips = [clip for clip in share(data.clips, args.job) if clip.frames]

    def examples() -> Iterator[tuple[int, np.ndarray]]:
        for clip, speech in progress(read_speech(data.path, clips, encoder.wide), "clips", len(clips)):
            windows = encoder.windows(speech)
            more = [each for window in windows for each in excerpts(window, args.excerpts)]
            more += [each for window in windows for each in other_voices(window, args.speed_change)]
            yield (
                data.languages.index(clip.language),
                np.vstack([data.read(clip, args.features), *map(extractor.extract, more)]),
            )

    stats = accumulate(examples(), data.languages, encoder.identity, encoder.widths, args.features)
    store.save(args.accs, stats)
    log(f"{stats.rows.sum():.0f} examples from {stats.clips.sum():.0f} clips")
