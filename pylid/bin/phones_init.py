"""Write the recognisers that Viterbi training starts from: a flat start, or units clustered from the audio.

FRONT_END is the one that made DATA/mfcc.scp.

Example:
  pylid phones-init --transcripts=exp/transcripts/phones.txt --pooled data/train exp/mfcc/final.mdl 0.mdl
"""

from argparse import Namespace

import numpy as np

from pylid.backend.trials import Trial
from pylid.data import store
from pylid.data.featuredir import FeatureDir, spread_sample
from pylid.data.phonefiles import Transcripts, load_recognisers
from pylid.frontend.cepstral import Cepstral
from pylid.hmm.phoneset import choose_phones
from pylid.hmm.recogniser import LONGEST_RUN, MAX_PHONES, Recogniser
from pylid.hmm.training import flat_start, learnt_start
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.gmm import POOLED
from pylid.systems.ppr import FEATURES, PprSystem

FEWEST_TRANSCRIBED_FRAMES = 12_000  # two minutes
SAMPLE_FRAMES, FRAMES_A_UNIT = 400_000, 500
STRIDE = 4  # more voices, fewer frames of each


def add_arguments(parser: Parser) -> None:
    parser.option("--transcripts", "", "from `pylid make-transcripts`", metavar="FILE")
    parser.option("--pooled", False, "one recogniser for all the languages, over a common phone set")
    parser.option("--units", 64, "to learn when there is too little text", type=bounded(int, 2, MAX_PHONES))
    parser.option("--lm-weight", 6.0, "of the bigram against the acoustics", type=bounded(float, 0, 1000))
    parser.option("--seed", "", "keep this model's seed, for adding languages later", metavar="MODEL")
    for name in ("data", "front_end", "model"):
        parser.add_argument(name, metavar=name.upper())


def start(args: Namespace, data: FeatureDir, clips: list[Trial], transcripts: Transcripts) -> Recogniser:
    sample = spread_sample(clips, SAMPLE_FRAMES)
    frames = np.concatenate([data.read(clip, FEATURES)[::STRIDE].copy() for clip in sample])
    transcribed = [clip for clip in clips if clip in transcripts and clip.frames <= LONGEST_RUN]
    several = len({clip.language for clip in transcribed}) > 1
    phones = choose_phones((transcripts[clip] for clip in transcribed), several)
    usable = (clip.frames for clip in transcribed if transcripts.numbered(clip, phones) is not None)
    if sum(usable) >= FEWEST_TRANSCRIBED_FRAMES:
        return flat_start(phones, frames, args.lm_weight)
    units = min(args.units, max(STRIDE * len(frames) // FRAMES_A_UNIT, 2))
    return learnt_start(units, frames, args.lm_weight)


def run(args: Namespace) -> None:
    data, transcripts = FeatureDir(args.data), Transcripts(args.transcripts)
    languages = POOLED if data.languages and args.pooled else data.languages
    recognisers = tuple(
        start(
            args, data, [clip for clip in data.clips if args.pooled or clip.language == language], transcripts
        )
        for language in languages
    )
    seed = load_recognisers(args.seed).multilingual if args.seed else None
    store.save(args.model, PprSystem(languages, recognisers, store.load(args.front_end, Cepstral), seed))
    log(
        ", ".join(
            f"{language}: " * (not args.pooled)
            + f"{len(each.phones)} {'phones' if each.spells else 'units, learnt without text'}"
            for language, each in zip(languages, recognisers, strict=True)
        )
    )
