"""A corpus of synthetic telephone speech.

Every language gets the same plan: the same voices, handsets, noise levels and intended clip lengths.
Only the words differ, so nothing but the speech tells languages apart.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from pathlib import Path

import numpy as np

from pylid.corpora.channels import CHANNELS, RATE, transmit
from pylid.corpora.clips import Clip
from pylid.corpora.demo_text import Vocabulary, load_vocabulary
from pylid.corpora.labels import SPLITS
from pylid.corpora.lists import write_list
from pylid.errors import PylidError
from pylid.files import write_lines
from pylid.io import espeak
from pylid.io.audio import Source, write_audio
from pylid.io.samples import prepare_samples
from pylid.progress import progress

# No robots, whispers or long echoes, and one of each family of near twins.
LOW_VARIANTS = (
    "adam Alex Andy antonio benjamin boris caleb croak david Denis Diogo ed edward Gene grandpa gustave "
    "Henrique Hugo iven Jacky john klatt Lee m1 m2 m3 m4 m5 m6 m7 m8 marcelo Mario max Michael michel "
    "miguel Mike Nguyen norbert pablo paul pedro quincy rob robert sandro travis victor"
)
HIGH_VARIANTS = "Alicia Andrea anika Annie aunty belinda f1 f2 f3 f4 f5 grandma linda shelby steph zac"
DEALING_ORDER = ("train", "test", "dev", "train")
# Held-out speakers say enough for a 30 s trial; training wants many speakers instead.
SPEAKER_SECONDS = {"train": 22, "dev": 45, "test": 45}
PITCHES = (30, 70)
WORDS_PER_MINUTE = (140, 205)
CLIP_SECONDS = (2.5, 8.5)
MARGIN_SECONDS = (0.1, 0.3)  # of noise alone at either end


class Purpose(IntEnum):
    """Keeps the random numbers of one purpose apart from those of the others."""

    VARIANTS, VOICE, HANDSET, CALL, TEXT = range(5)


@dataclass(frozen=True)
class Speaker:
    seed: int
    split: str
    number: int
    channel: str
    voice: espeak.Voice
    clip_seconds: tuple[float, ...]
    extra_noise_db: float

    def random(self, purpose: Purpose, *keys: int) -> np.random.Generator:
        return _random(self.seed, purpose, SPLITS.index(self.split), self.number, *keys)


def _random(seed: int, *keys: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=keys))


def deal_variants(seed: int) -> dict[str, list[str]]:
    """Each split gets variants of its own, with high voices spread evenly among the low."""
    installed = espeak.variants()
    random = _random(seed, Purpose.VARIANTS)
    places: dict[str, float] = {}
    dealt: dict[str, list[str]] = {split: [] for split in SPLITS}
    for group in (LOW_VARIANTS, HIGH_VARIANTS):
        names = [str(name) for name in random.permutation(group.split()) if name in installed]
        for index, name in enumerate(names):
            places[name] = index / len(names)
            dealt[DEALING_ORDER[index % len(DEALING_ORDER)]].append(name)
    if not all(dealt.values()):
        raise PylidError("espeak-ng has too few voice variants; install its data (espeak-ng-data) whole")
    return {split: sorted(names, key=places.__getitem__) for split, names in dealt.items()}


def plan_speakers(
    minutes: Mapping[str, float], channels: Sequence[str], seed: int, mobile_noise_db: float = 0.0
) -> Iterator[Speaker]:
    """One language's speakers, as many on each channel, who fill the `minutes` of each split."""
    variants = deal_variants(seed)
    for split, total in minutes.items():
        if not total:
            continue
        count = max(1, int(60 * total / SPEAKER_SECONDS[split] / len(channels))) * len(channels)
        for number in range(count):
            random = _random(seed, Purpose.VOICE, SPLITS.index(split), number)
            lap, place = divmod(number, len(variants[split]))
            pitch = int(random.integers(*PITCHES))
            pace = int(random.integers(*WORDS_PER_MINUTE))
            voice = espeak.Voice(variants[split][place], pitch, pace)
            # With an even number of variants, each would otherwise stay on one channel.
            turn = number + (lap if len(variants[split]) % len(channels) == 0 else 0)
            seconds = _clip_seconds(60 * total / count, random)
            channel = channels[turn % len(channels)]
            extra_noise_db = mobile_noise_db if channel == "mobile" else 0.0
            yield Speaker(seed, split, number, channel, voice, seconds, extra_noise_db)


def _clip_seconds(total: float, random: np.random.Generator) -> tuple[float, ...]:
    lengths = [random.uniform(*CLIP_SECONDS)]
    while total - sum(lengths) > CLIP_SECONDS[0]:
        lengths.append(min(random.uniform(*CLIP_SECONDS), total - sum(lengths)))
    return tuple(lengths)


def _record(
    speaker: Speaker, language: str, vocabulary: Vocabulary, folder: Path
) -> list[tuple[Clip, float]]:
    name = f"{language}-{speaker.split}{speaker.number:05d}"
    pace = speaker.voice.words_per_minute / espeak.Voice().words_per_minute
    channel = CHANNELS[speaker.channel].noisier(speaker.extra_noise_db)
    recorded = []
    for index, seconds in enumerate(speaker.clip_seconds):
        call = speaker.random(Purpose.CALL, index)
        margins = call.uniform(*MARGIN_SECONDS, 2)
        words = speaker.random(Purpose.TEXT, index, *language.encode())
        text = vocabulary.sentence((seconds - margins.sum()) * pace, words)
        speech = prepare_samples(*espeak.speak(text, language, speaker.voice), RATE)
        speech = np.pad(speech, tuple((margins * RATE).astype(int)))
        received = transmit(speech, channel, speaker.random(Purpose.HANDSET), call)
        path = folder / language / f"{name}-{index:02d}.wav"
        write_audio(path, received, RATE, "PCM_16")
        clip = Clip(Source(str(path)), language, name, speaker.split, text, speaker.channel)
        recorded.append((clip, len(received) / RATE))
    return recorded


def synthesise(
    folder: Path, languages: Sequence[str], speakers: Sequence[Speaker], threads: int
) -> list[tuple[Clip, float]]:
    """Writes every speaker's audio in every language under `folder`; gives the clips and their seconds."""
    # Threads are enough: espeak-ng, the resampler and the codec all work outside the interpreter's lock.
    with ThreadPoolExecutor(threads) as pool:
        vocabularies = dict(zip(languages, pool.map(load_vocabulary, languages), strict=True))
        for language in languages:
            (folder / language).mkdir(parents=True, exist_ok=True)

        def record(task: tuple[str, Speaker]) -> list[tuple[Clip, float]]:
            language, speaker = task
            return _record(speaker, language, vocabularies[language], folder)

        work = list(product(languages, speakers))
        done = pool.map(record, work)
        try:
            return [clip for clips in progress(done, "speakers", len(work)) for clip in clips]
        finally:
            pool.shutdown(cancel_futures=True)


def claim_folder(folder: Path) -> None:
    """Removes an earlier demo's lists, which would misdescribe the new audio, and nobody else's."""
    lists = [folder / f"{name}.tsv" for name in ("corpus", *CHANNELS)]
    notice = folder / "SYNTHETIC.txt"
    for path in lists:
        if path.exists() and not notice.exists():
            raise PylidError(f"{path} exists and is not a demo's; choose another folder")
        path.unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    write_lines(notice, ["Synthetic speech, made by `pylid make-demo`, which may overwrite it."])


def write_lists(folder: Path, clips: Sequence[Clip]) -> Path:
    """A list for each channel, then the whole corpus's: once that exists, the demo is complete."""
    for channel in CHANNELS:
        if sent := [clip for clip in clips if clip.origin == channel]:
            write_list(folder / f"{channel}.tsv", sent)
    write_list(folder / "corpus.tsv", clips)
    return folder / "corpus.tsv"
