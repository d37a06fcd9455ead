"""A model labels clips, for `pylid adapt --unlabelled` and `pylid label-clips`."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pylid.bin._sample import readable
from pylid.bin._workers import for_each
from pylid.corpora.clips import Clip, speakers_in_turn
from pylid.corpora.findings import examine
from pylid.corpora.labels import MODEL_LABELLED
from pylid.corpora.reading import read_corpus
from pylid.corpora.unlabelled import speaker_test
from pylid.data.backgrounds import background_for
from pylid.data.datadir import Utterance, write_data_dir
from pylid.frontend.speech import Speech
from pylid.identifier.decoder import Decoder, DecodingOptions
from pylid.identifier.model import Model
from pylid.progress import log
from pylid.systems.pretrained import PretrainedSystem
from pylid.systems.self_training import MOSTLY_OURS, NO_LABEL, self_train
from pylid.systems.sketch import RANK, Sketch
from pylid.systems.verifier import Verifier

MOST_CLIPS, ROUNDS = 10_000, 4
RELEVANCE = 100  # the most clips a language that the model counts as
SURE = 0.6  # the probability that a model with no linear system must give


class Heard(NamedTuple):
    rows: list[np.ndarray]  # pooled, for each linear system
    language: str  # the model's answer, if it has no such system and is sure


def apart_from(pool: Sequence[Clip], corpus: Path | None) -> list[Clip]:
    """Without the clips that share a speaker or their audio with the labelled corpus, which checks the result."""
    if not corpus:
        return list(pool)
    labelled = read_corpus(corpus)
    is_theirs = speaker_test(labelled)
    known = {each.checksum for each in examine(clip.source for clip in labelled)} - {""}
    found = examine(clip.source for clip in pool)
    kept = [
        clip
        for clip, each in zip(pool, found, strict=True)
        if not (each.checksum in known or is_theirs(clip))
    ]
    if len(kept) < len(pool):
        log(
            f"note: {len(pool) - len(kept)} unlabelled clips are left out, since {corpus} has their audio or speakers"
        )
    return kept


def label_clips(model: Model, pool: Sequence[Clip], cores: int, skip: bool) -> tuple[list[Clip], bool]:
    """The clips that it is sure of, with their languages; and whether that is enough of them to trust unchecked."""
    systems = [each for each in model.scorers.values() if isinstance(each, PretrainedSystem)]
    decoder = Decoder(model, DecodingOptions(unknown=True))

    def describe(speech: Speech) -> Heard | None:
        if not speech.frames:
            return None
        if not systems:
            answer = decoder.answer(speech)
            return Heard([], answer.language if answer.probability >= SURE else "")
        features = model.features(speech)
        return Heard([features[each.features].mean(axis=0) for each in systems], "")

    chosen = sorted(
        speakers_in_turn(pool, MOST_CLIPS), key=lambda clip: (clip.source.location, clip.source.start)
    )
    sources = [clip.source for clip in chosen]
    results = for_each(model.read_speech, describe, sources, cores, lambda: describe(model.any_speech()))
    spoken = [(clip, heard) for clip, heard in readable(chosen, results, skip) if heard]
    languages = [heard.language for _, heard in spoken]
    if systems and spoken:
        labels = _by_rounds(systems, [*map(np.array, zip(*(heard.rows for _, heard in spoken), strict=True))])
        languages = ["" if label == NO_LABEL else model.languages[label] for label in labels]
    guessed = [
        replace(clip, language=language, split="", origin=MODEL_LABELLED)
        for (clip, _), language in zip(spoken, languages, strict=True)
        if language in model.languages
    ]
    counts = ", ".join(
        f"{name} {count}" for name, count in sorted(Counter(clip.language for clip in guessed).items())
    )
    limit = f", of which {MOST_CLIPS} are tried" if len(chosen) < len(pool) else ""
    log(
        f"{len(pool)} clips{limit}; {len(spoken)} have speech; {len(guessed)} are model-labelled: {counts or 'none'}"
    )
    return guessed, bool(guessed) and len(guessed) >= MOSTLY_OURS * len(spoken)


def _by_rounds(systems: Sequence[PretrainedSystem], rows: Sequence[np.ndarray]) -> np.ndarray:
    sketch = Sketch([Verifier.of(each, background_for(each.encoder), RANK) for each in systems])
    means, clips = sketch.directions([view.means for view in sketch.views]), sketch.directions(rows)
    # A sum of a language's clips is as long as their number times their usual cosine with it.
    lengths = np.minimum(systems[0].clips, RELEVANCE) * max(np.median((clips @ means.T).max(axis=1)), 0.01)
    return self_train(sketch, means * np.float32(lengths[:, None]), clips, ROUNDS)[-1].labels


@contextmanager
def corpus_of(sets: Mapping[str, Sequence[Clip]]) -> Iterator[Path]:
    """A scratch folder of Kaldi data directories, which unlike a list can hold a wav.scp's commands."""
    speakers: dict[str, int] = {}
    with tempfile.TemporaryDirectory(prefix="pylid-") as scratch:
        for name, clips in sets.items():
            utterances = []
            for number, clip in enumerate(clips):
                speaker = f"s{speakers.setdefault(clip.speaker or clip.source.location, len(speakers)):07}"
                utterances.append(Utterance(f"{speaker}-{number}", clip.source, clip.language, speaker, 0.0))
            # The checksums mark it as ours, in which a recording's channels are mixed.
            write_data_dir(Path(scratch, name), utterances, {each.key: "-" for each in utterances})
        yield Path(scratch)
