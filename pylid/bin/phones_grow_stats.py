"""Grow each starting recogniser by Viterbi passes over samples of its speech, and write its statistics.

Jobs share the recognisers; `pylid phones-est` joins their statistics into the first model.

Example:
  pylid phones-grow-stats --transcripts=exp/transcripts/phones.txt --gaussians=2048 0.mdl data/train 0.acc
"""

from argparse import Namespace

from pylid.backend.trials import Trial
from pylid.data import store
from pylid.data.datadir import add_job_option, job_share
from pylid.data.featuredir import FeatureDir, spread_sample
from pylid.data.phonefiles import Transcripts, load_recognisers
from pylid.hmm.recogniser import LONGEST_RUN, Recogniser
from pylid.hmm.training import Example, gaussians_a_state, grow_recogniser
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.gmm import POOLED
from pylid.systems.ppr import FEATURES, PhoneStats

MAX_GAUSSIANS = 32_768
HELD_FRAMES = 600_000  # 94 MB, from which the passes draw their samples


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option("--transcripts", "", "from `pylid make-transcripts`", metavar="FILE")
    size = "in a recogniser; 0 chooses from the amount of speech, up to 2048"
    parser.option("--gaussians", 0, size, type=bounded(int, 0, MAX_GAUSSIANS))
    parser.option("--passes", 32, "each over another sample", type=bounded(int, 2, 1000))
    for name in ("model", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


def examples(
    data: FeatureDir, clips: list[Trial], recogniser: Recogniser, transcripts: Transcripts
) -> list[Example]:
    """Phones grow on transcribed clips only, and units on any."""
    if recogniser.spells:
        clips = [clip for clip in clips if clip in transcripts and clip.frames <= LONGEST_RUN]
    chosen = []
    for clip in spread_sample(clips, HELD_FRAMES, longest=LONGEST_RUN):
        transcript = transcripts.numbered(clip, recogniser.phones)
        if transcript is not None or not recogniser.spells:
            chosen.append(Example(data.read(clip, FEATURES)[:LONGEST_RUN].copy(), transcript))
    return chosen


def run(args: Namespace) -> None:
    model, data = load_recognisers(args.model), FeatureDir(args.data)
    transcripts, paths = Transcripts(args.transcripts), {}
    for language in job_share(model.languages, [1] * len(model.languages), args.job):
        recogniser = model.recogniser(language)
        clips = [clip for clip in data.clips if model.owner(clip.language) == language]
        frames = sum(clip.frames for clip in clips)
        size = gaussians_a_state(recogniser, args.gaussians, frames, model.languages == POOLED)
        paths[language] = grow_recogniser(
            recogniser, examples(data, clips, recogniser, transcripts), size, args.passes
        )
    store.save(args.accs, PhoneStats(model.languages, paths))
    log(f"grew {len(paths)} recognisers")
