"""Gather the statistics of best paths: each clip aligned to its transcript, or decoded if it has none.

Example:
  pylid phones-acc-stats --transcripts=exp/transcripts/phones.txt exp/seed/final.mdl data/train 1.acc
"""

from argparse import Namespace
from collections import Counter
from itertools import groupby

from pylid.frontend.cuts import Trial
from pylid.hmm.recogniser import LONGEST_RUN, Recogniser
from pylid.hmm.training import PathAccumulator, equal_alignment, sample_frames
from pylid.io import store
from pylid.io.datadir import add_job_option
from pylid.io.featuredir import FeatureDir, share, spread_sample
from pylid.io.phonefiles import Transcripts, load_recognisers
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.systems.ppr import STREAM, PhoneStats

PHASES = ("flat", "early", "middle", "last")


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option("--transcripts", "", "from `pylid make-transcripts`", metavar="FILE")
    parser.option(
        "--phase",
        "last",
        "of training: flat shares the frames equally among a transcript's states; early aligns a sample; "
        "middle adds untranscribed clips to it; last hears everything",
        choices=PHASES,
    )
    parser.option(
        "--adapt", False, "give each of DATA's languages that the model lacks the seed and a zero-gram"
    )
    for name in ("model", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def choose(clips: list[Trial], recogniser: Recogniser, transcripts: Transcripts, phase: str) -> list[Trial]:
    if recogniser.spells and phase in ("flat", "early"):
        clips = [clip for clip in clips if clip in transcripts and clip.frames <= LONGEST_RUN]
        sample = spread_sample(clips, sample_frames(recogniser))
        return [clip for clip in sample if transcripts.numbered(clip, recogniser.phones) is not None]
    return clips if phase == "last" else spread_sample(clips, sample_frames(recogniser))


def run(args: Namespace) -> None:
    model, data, transcripts = (
        load_recognisers(args.model),
        FeatureDir(args.data),
        Transcripts(args.transcripts),
    )
    if args.adapt:
        model = model.for_languages(data.languages, zero_grams=True)

    def owner(clip: Trial) -> str:
        return model.owner(clip.language)

    clips = [
        clip
        for language, own in groupby(sorted((clip for clip in data.clips if clip.frames), key=owner), owner)
        for clip in choose(list(own), model.recogniser(language), transcripts, args.phase)
    ]
    paths, decoded = {}, Counter[bool]()
    for language, own in groupby(progress(share(clips, args.job), "clips"), owner):
        recogniser = model.recogniser(language)
        accumulator = PathAccumulator(recogniser)
        for clip in own:
            frames, transcript = data.read(clip, STREAM), transcripts.numbered(clip, recogniser.phones)
            if args.phase == "flat" and transcript is not None:
                accumulator.add(frames, equal_alignment(transcript, len(recogniser.phones), len(frames)))
            else:
                accumulator.add(frames, recogniser.recognise(frames, transcript))
            decoded[transcript is None] += 1
        paths[language] = accumulator.stats()
    stats = PhoneStats(model.languages, paths, decoded[False], decoded[True])
    store.save(args.accs, stats)
    log(stats.summary())
