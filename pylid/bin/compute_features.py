"""Compute streams of features for the speech of a data directory's clips and cuts.

Each stream is three arguments: its front end from stage 2, and the tables for the clips and for the cuts.

Example:
  pylid compute-features data/dev exp/feats/final.mdl ark:feats.ark ark:cut_feats.ark
"""

from argparse import Namespace
from contextlib import ExitStack

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir, share
from pylid.data.speechreader import first_clip, read_speech
from pylid.errors import PylidError
from pylid.frontend.frontend import Extractor
from pylid.io.tables import TableWriter
from pylid.options import Parser
from pylid.progress import log, progress


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option("--compress", False, "use Kaldi's lossy compression: a quarter of the size")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("streams", metavar="FRONT_END CLIPS_WSPECIFIER CUTS_WSPECIFIER", nargs="+")


def run(args: Namespace) -> None:
    if len(args.streams) % 3:
        raise PylidError("a stream is incomplete; give a front end and two tables for each")
    extractors: list[Extractor] = [
        store.load_with(path, "extract", "a front end from stage 2") for path in args.streams[::3]
    ]
    data = FeatureDir(args.data)
    trials = share(sorted(data.trials, key=first_clip), args.job)
    heard = read_speech(data.path, trials, any(extractor.wide for extractor in extractors))
    with ExitStack() as tables:
        clips = [tables.enter_context(TableWriter(each, args.compress)) for each in args.streams[1::3]]
        cuts = [tables.enter_context(TableWriter(each, args.compress)) for each in args.streams[2::3]]
        for trial, speech in progress(heard, "trials", len(trials)):
            for extractor, table in zip(extractors, cuts if trial.pieces else clips, strict=True):
                table.write(trial.key, extractor.extract(speech))
    log(f"features of {clips[0].count} clips and {cuts[0].count} cuts")
