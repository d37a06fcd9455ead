"""Gather a linear system's statistics, by fold, from DATA's pooled rows and from changed copies of its audio.

Example:
  pylid pretrained-acc-stats --job=1/2 --dev=data/dev exp/encoder/final.mdl data/train 1.acc
"""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from pylid.backend.folds import FOLDS
from pylid.backend.trials import Trial
from pylid.corpora.excerpts import by_another_microphone, excerpts, other_speeds, other_voices
from pylid.corpora.microphones import Microphones
from pylid.data import store
from pylid.data.datadir import add_job_option
from pylid.data.featuredir import share
from pylid.data.lessons import Lessons, add_dev_option
from pylid.errors import PylidError
from pylid.frontend.encoder import EncoderFeatures
from pylid.identifier.parts import with_weights
from pylid.options import Parser, bounded
from pylid.progress import log, progress
from pylid.rates import FRAMES_PER_SECOND
from pylid.systems.pretrained import FEATURES
from pylid.systems.pretrained_training import Example, FoldedStats, accumulate

MANY_VOICES = 12  # a language with this many gets no others
MOST_NEW_VOICES = 400  # of a language
CLIP_FRAMES = 10 * FRAMES_PER_SECOND  # a speaker's long clips count as one for each such stretch


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    add_dev_option(parser)
    count = bounded(int, 0, 100)
    parser.option("--excerpts", 2, "of 1 to 3 s from each window; half go by telephone", type=count)
    parser.option(
        "--speed-change", 0.0, "add each window slower and faster by this share", type=bounded(float, 0, 0.5)
    )
    parser.option("--voices", 4, "other voices for each clip of a lone speaker; fewer with more", type=count)
    parser.option("--microphones", None, "from microphone-acc-stats", action="append", metavar="ACCS")
    parser.option(
        "--swaps", 32, "clips of each language to give another one's microphone", type=bounded(int, 0)
    )
    parser.option("--features", FEATURES, "EXTRACTOR's rows are in DATA/<features>.scp")
    for name in ("extractor", "data", "accs"):
        parser.add_argument(name, metavar=name.upper())


class Gatherer:
    def __init__(self, extractor: EncoderFeatures, lessons: Lessons, args: Namespace) -> None:
        self._extractor, self._lessons, self._args = extractor, lessons, args
        self._revoiced = {clip.key for clip in lessons.sample(MOST_NEW_VOICES // max(args.voices, 1))}
        self._microphones = (
            store.load_sum(args.microphones, Microphones).by_language if args.microphones else {}
        )
        self._swaps = plan_swaps(lessons, args.swaps if self._microphones else 0)
        self.shifts = np.zeros((2, len(lessons.languages), 1 + extractor.dimension))

    def examples(self, clips: Sequence[Trial]) -> Iterator[Example]:
        lessons, args, encoder = self._lessons, self._args, self._extractor.encoder
        for clip, speech in progress(lessons.speech(clips, encoder.wide), "clips", len(clips)):
            windows, rows = encoder.windows(speech), lessons.read(clip, args.features)
            changed = [each for window in windows for each in excerpts(window, args.excerpts)]
            changed += [each for window in windows for each in other_speeds(window, args.speed_change)]
            if clip.key in self._revoiced:
                fewness = max(MANY_VOICES - lessons.voices[clip.language], 0) / (MANY_VOICES - 1)
                changed += other_voices(windows[0], round(args.voices * fewness))
            language = lessons.languages.index(clip.language)
            for other in self._swaps[clip.key]:
                pair = (self._microphones[lessons.languages[number]] for number in (language, other))
                moved = np.r_[
                    1, self._extractor.extract(by_another_microphone(windows[0], *pair))[0] - rows[0]
                ]
                self.shifts[0, other] += moved
                self.shifts[1, language] += moved
            spoken, frames = lessons.said_by(clip)
            worth = max(spoken, frames / CLIP_FRAMES) ** -0.5  # a speaker counts by the root of their speech
            yield Example(language, rows, [*map(self._extractor.extract, changed)], worth, 1 / spoken)


def plan_swaps(lessons: Lessons, count: int) -> dict[str, list[int]]:
    """For some clips, the numbers of the languages whose microphones they go to."""
    sample, swaps, languages = lessons.sample(count), defaultdict(list), len(lessons.languages)
    for number, language in enumerate(lessons.languages):
        own = [clip for clip in sample if clip.language == language]
        for turn in range(min(count, len(own) * (languages - 1))):
            # Each round over the clips goes on to the next microphone, and the clips start at different ones.
            lap, place = divmod(turn, len(own))
            swaps[own[place].key].append((number + 1 + (place + lap) % (languages - 1)) % languages)
    return swaps


def run(args: Namespace) -> None:
    extractor = with_weights(store.load_extractor(args.extractor))
    if not (isinstance(extractor, EncoderFeatures) and extractor.pooled):
        raise PylidError(
            f"{args.extractor}: gives no pooled rows; give exp/bn-pooled/final.mdl or exp/encoder/final.mdl"
        )
    lessons, encoder = Lessons(args.data, args.dev), extractor.encoder
    clips, gatherer, folds = share(lessons.clips, args.job), Gatherer(extractor, lessons, args), {}
    for fold in range(FOLDS):
        examples = gatherer.examples([clip for clip in clips if lessons.folds[clip.key] == fold])
        folds[str(fold)] = accumulate(
            examples, lessons.languages, encoder.identity, encoder.widths, args.features
        )
    store.save(
        args.accs, FoldedStats(folds, {clip.key: lessons.folds[clip.key] for clip in clips}, gatherer.shifts)
    )
    log(f"{sum(each.rows.sum() for each in folds.values()):.0f} examples from {len(clips)} clips")
