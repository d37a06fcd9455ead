"""Compute one stream of features for the speech of a data directory's clips and cuts.

Example:
  pylid compute-features exp/feats/final.mdl data/dev ark:feats.ark ark:cut_feats.ark
"""

from argparse import Namespace

from pylid.frontend.frontend import Extractor
from pylid.io import store
from pylid.io.datadir import add_job_option
from pylid.io.featuredir import FeatureDir, share
from pylid.io.speechreader import first_clip, read_speech
from pylid.io.tables import TableWriter
from pylid.options import Parser
from pylid.progress import log, progress


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option("--compress", False, "use Kaldi's lossy compression: a quarter of the size")
    for name in ("extractor", "data", "clips_wspecifier", "cuts_wspecifier"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    extractor: Extractor = store.load_with(args.extractor, "extract", "a front end from stage 2")
    data = FeatureDir(args.data)
    trials = share(sorted(data.trials, key=first_clip), args.job)
    with (
        TableWriter(args.clips_wspecifier, args.compress) as clips,
        TableWriter(args.cuts_wspecifier, args.compress) as cuts,
    ):
        for trial, speech in progress(read_speech(data.path, trials, extractor.wide), "trials", len(trials)):
            (cuts if trial.pieces else clips).write(trial.key, extractor.extract(speech))
    log(f"features of {clips.count} clips and {cuts.count} cuts")
