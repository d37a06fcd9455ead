"""Compute features for the speech of a data directory's clips and cuts.

Each front end from stage 2 takes three arguments: its file, and the tables for the clips and for the cuts.

Example:
  pylid compute-features data/dev exp/feats/final.mdl ark:feats.ark ark:cut_feats.ark
"""

from argparse import Namespace
from contextlib import ExitStack

from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir, share
from pylid.data.speechreader import read_speech
from pylid.errors import PylidError
from pylid.frontend.frontend import extract_features
from pylid.identifier.parts import with_weights
from pylid.io.tables import TableWriter
from pylid.options import Parser
from pylid.progress import log, progress


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option("--compress", False, "use Kaldi's lossy compression: a quarter of the size")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("triples", metavar="FRONT_END CLIPS_WSPECIFIER CUTS_WSPECIFIER", nargs="+")


def run(args: Namespace) -> None:
    if len(args.triples) % 3:
        raise PylidError("an argument is missing; give two tables after each front end")
    extractors = {path: with_weights(store.load_extractor(path)) for path in args.triples[::3]}
    data = FeatureDir(args.data)
    trials = share(sorted(data.trials, key=lambda trial: trial.clip), args.job)
    utterances = read_speech(data.path, trials, any(extractor.wide for extractor in extractors.values()))
    with ExitStack() as tables:
        clips = [tables.enter_context(TableWriter(each, args.compress)) for each in args.triples[1::3]]
        cuts = [tables.enter_context(TableWriter(each, args.compress)) for each in args.triples[2::3]]
        for trial, speech in progress(utterances, "trials", len(trials)):
            features = extract_features(extractors.__getitem__, speech)
            for path, table in zip(args.triples[::3], cuts if trial.pieces else clips, strict=True):
                table.write(trial.key, features[path])
    log(f"features of {clips[0].count} clips and {cuts[0].count} cuts")
