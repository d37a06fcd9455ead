"""A model labels clips, for `pylid adapt --unlabelled` and `pylid label-clips`."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pylid.bin._sample import readable
from pylid.bin._workers import for_each
from pylid.corpora.clips import Clip, speakers_in_turn
from pylid.corpora.entries import make_entries
from pylid.corpora.findings import Finding, measure
from pylid.corpora.labels import MODEL_LABELLED
from pylid.corpora.unlabelled import usable_entries
from pylid.data.backgrounds import background_for
from pylid.data.datadir import Utterance, write_data_dir
from pylid.frontend.speech import Speech
from pylid.identifier.decoder import Decoder, DecodingOptions
from pylid.identifier.model import Model
from pylid.progress import log
from pylid.systems.pretrained import PretrainedSystem
from pylid.systems.self_training import (
    BATCH_CLIPS,
    MOSTLY_OURS,
    NO_LABEL,
    changes_language,
    near_copies,
    self_train,
)
from pylid.systems.sketch import RANK, Sketch, language_sums
from pylid.systems.verifier import Verifier

MOST_CLIPS, ROUNDS = 10_000, 4
RELEVANCE = 100  # the most clips a language that the model counts as
SURE = 0.6  # the probability that a model with no linear system must give


class Heard(NamedTuple):
    rows: list[np.ndarray]  # for each linear system, the mean of its pooled rows
    windows: np.ndarray | None  # the first one's rows, if there are several
    language: str  # the model's answer, if it has no such system and is sure


def _in_order(clips: Iterable[Clip]) -> list[Clip]:
    """So that a recording with many segments is decoded once."""
    return sorted(clips, key=lambda clip: (clip.source.location, clip.source.start))


def _apart_from(pool: list[Clip], labelled: list[Clip], cores: int, skip: bool) -> list[Clip]:
    """Without the clips that share a speaker or any audio with the labelled ones, as in the recipe."""

    def findings(clips: list[Clip], skip: bool) -> list[tuple[Clip, Finding]]:
        sources = [clip.source for clip in clips]
        return readable(clips, for_each(measure, lambda found: found, sources, cores, lambda: None), skip)

    held_out = make_entries(findings([replace(clip, split="dev") for clip in labelled], skip=True), [])
    kept, notes = usable_entries(findings(pool, skip), held_out)
    for note in notes[1:]:
        log(f"note: {note}")
    return _in_order(entry.clip for entry in kept)


def label_clips(
    model: Model, pool: Sequence[Clip], cores: int, skip: bool, labelled: Sequence[Clip] = ()
) -> tuple[list[Clip], bool]:
    """The clips that it is sure of, with their languages; and whether that is enough of them to trust unchecked.

    The `labelled` clips will check the result, so nothing that they hold is used.
    """
    systems = [each for each in model.scorers.values() if isinstance(each, PretrainedSystem)]
    decoder = Decoder(model, DecodingOptions(unknown=True))

    def describe(speech: Speech) -> Heard | None:
        if not speech.frames:
            return None
        if not systems:
            answer = decoder.answer(speech)
            return Heard([], None, answer.language if answer.probability >= SURE else "")
        features = model.features(speech)
        first, *_ = rows = [features[each.features] for each in systems]
        return Heard([each.mean(axis=0) for each in rows], first if len(first) > 1 else None, "")

    def hear(clips: list[Clip], skip: bool) -> list[tuple[Clip, Heard]]:
        sources = [clip.source for clip in clips]
        results = for_each(model.read_speech, describe, sources, cores, lambda: describe(model.any_speech()))
        return [(clip, heard) for clip, heard in readable(clips, results, skip) if heard]

    chosen, others = _in_order(speakers_in_turn(pool, MOST_CLIPS)), _in_order(labelled)
    limit = f", of which {MOST_CLIPS} are tried" if len(chosen) < len(pool) else ""
    spoken = hear(_apart_from(chosen, others, cores, skip) if others else chosen, skip)
    languages = [heard.language for _, heard in spoken]
    if systems and spoken:
        labels = _by_rounds(
            systems, *([heard for _, heard in each] for each in (spoken, hear(others, skip=True)))
        )
        languages = ["" if label == NO_LABEL else model.languages[label] for label in labels]
    guessed = [
        replace(clip, language=language, split="", origin=MODEL_LABELLED)
        for (clip, _), language in zip(spoken, languages, strict=True)
        if language in model.languages
    ]
    counts = ", ".join(
        f"{name} {count}" for name, count in sorted(Counter(clip.language for clip in guessed).items())
    )
    log(
        f"{len(pool)} clips{limit}; {len(spoken)} have speech; {len(guessed)} are model-labelled: {counts or 'none'}"
    )
    return guessed, bool(guessed) and len(guessed) >= MOSTLY_OURS * len(spoken)


def _by_rounds(
    systems: Sequence[PretrainedSystem], pool: Sequence[Heard], apart: Sequence[Heard]
) -> np.ndarray:
    sketch = Sketch([Verifier.of(each, background_for(each.encoder), RANK) for each in systems])

    def directions(heard: Sequence[Heard]) -> np.ndarray:
        return sketch.directions([*map(np.array, zip(*(each.rows for each in heard), strict=True))])

    means, clips = sketch.directions([view.means for view in sketch.views]), directions(pool)
    batches = (directions(apart[start : start + BATCH_CLIPS]) for start in range(0, len(apart), BATCH_CLIPS))
    is_copy, labels = near_copies(clips, batches), np.full(len(pool), NO_LABEL)
    if is_copy.any():
        log(
            f"note: {is_copy.sum()} unlabelled clips are left out, since they are labelled ones in another format"
        )
    if is_copy.all():
        return labels
    # A sum of a language's clips is as long as their number times their usual cosine with it.
    lengths = np.minimum(systems[0].clips, RELEVANCE) * max(np.median((clips @ means.T).max(axis=1)), 0.01)
    known = means * np.float32(lengths[:, None])
    labels[~is_copy] = self_train(sketch, known, clips[~is_copy], ROUNDS)[-1].labels
    sums = known + language_sums(clips, labels, len(known))
    for at, (_, windows, _) in enumerate(pool):
        if windows is not None and changes_language(sketch, sums, windows, labels[at]):
            labels[at] = NO_LABEL
    return labels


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
