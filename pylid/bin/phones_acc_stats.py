"""Gather the statistics of best paths: each clip aligned to its transcript, or decoded if it has none.

Example:
  pylid phones-acc-stats --transcripts=exp/transcripts/phones.txt exp/seed/final.mdl data/train 1.acc
"""

from argparse import Namespace
from collections import Counter
from itertools import groupby

from pylid.backend.trials import Trial
from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir, share
from pylid.data.phonefiles import Transcripts, load_recognisers
from pylid.hmm.training import PathAccumulator
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.systems.ppr import FEATURES, PhoneStats


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option("--transcripts", "", "from `pylid make-transcripts`", metavar="FILE")
    parser.option(
        "--adapt", False, "give each of DATA's languages that the model lacks the seed and a zero-gram"
    )
    for name in ("model", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    model, data = load_recognisers(args.model), FeatureDir(args.data)
    transcripts = Transcripts(args.transcripts)
    if args.adapt:
        model = model.for_languages(data.languages, zero_grams=True)

    def owner(clip: Trial) -> str:
        return model.owner(clip.language)

    clips = sorted((clip for clip in data.clips if clip.frames), key=owner)
    paths, decoded = {}, Counter[bool]()
    for language, own in groupby(progress(share(clips, args.job), "clips"), owner):
        recogniser = model.recogniser(language)
        accumulator = PathAccumulator(recogniser)
        for clip in own:
            frames, transcript = data.read(clip, FEATURES), transcripts.numbered(clip, recogniser.phones)
            accumulator.add(frames, recogniser.recognise(frames, transcript))
            decoded[transcript is None] += 1
        paths[language] = accumulator.stats()
    stats = PhoneStats(model.languages, paths, decoded[False], decoded[True])
    store.save(args.accs, stats)
    log(stats.summary())
