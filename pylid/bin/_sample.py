"""A labelled sample as a model hears it: pieces of speech, each with its pooled rows and its scores."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pylid.backend.trials import Trial
from pylid.bin._workers import Result, for_each
from pylid.corpora.clips import Clip, speakers_in_turn
from pylid.corpora.excerpts import excerpts
from pylid.errors import PylidError
from pylid.frontend.speech import Speech
from pylid.identifier.decoder import Raw
from pylid.identifier.model import Model
from pylid.identifier.reshaping import growing_scorers
from pylid.progress import log, progress
from pylid.rates import FRAMES_PER_SECOND
from pylid.systems.growth import Sample

PIECE_FRAMES = 10 * FRAMES_PER_SECOND
MOST_PIECES = 300  # of a language: its mean is then as sure as its speakers allow


class HeardPiece(NamedTuple):
    frames: int
    rows: dict[
        str, np.ndarray
    ]  # by growing scorer: of the piece, and of an excerpt by telephone or the piece again
    raw: Raw  # of the other scorers that were asked for


class HeardSample(NamedTuple):
    trials: list[Trial]
    samples: dict[str, Sample]  # by growing scorer
    raw: dict[str, np.ndarray]  # by other scorer: (trials, subscores, languages)


def readable(
    clips: Sequence[Clip], results: Iterable[Result | PylidError], skip: bool
) -> list[tuple[Clip, Result]]:
    """Each clip with its result. With `skip`, it goes on without the clips that cannot be read."""
    pairs = list(zip(progress(clips, "clips", len(clips)), results, strict=True))
    failures = [f"\n  {result}" for _, result in pairs if isinstance(result, PylidError)]
    if failures and not skip:
        remedy = "repair them, or leave them out with --skip-unreadable true"
        raise PylidError(f"{len(failures)} clips cannot be read; {remedy}:{''.join(failures)}")
    if failures:
        log(f"note: {len(failures)} clips cannot be read, and are skipped:{''.join(failures)}")
    return [(clip, result) for clip, result in pairs if not isinstance(result, PylidError)]


def hear(model: Model, clips: Sequence[Clip], others: Sequence[str], cores: int, skip: bool) -> HeardSample:
    """`others` are scorers to run as they are."""
    # By place, so that a recording with many segments is decoded once.
    chosen = sorted(
        speakers_in_turn(clips, MOST_PIECES), key=lambda clip: (clip.source.location, clip.source.start)
    )
    counts = Counter(clip.language for clip in chosen)
    allowed = {clip.source: MOST_PIECES // counts[clip.language] for clip in chosen}
    names: Mapping[str, str] = {name: each.feature_names[0] for name, each in growing_scorers(model).items()}

    def describe(speech: Speech) -> HeardPiece:
        versions = [model.features(speech)] * 2
        if speech.frames % 2:  # so about as much goes by telephone as did in training
            *_, by_telephone = excerpts(speech, 2)
            versions[1] = model.features(by_telephone)
        rows = {
            name: np.array([each[kind].mean(axis=0) for each in versions]) for name, kind in names.items()
        }
        return HeardPiece(
            speech.frames, rows, {name: model.scorers[name].score(versions[0]) for name in others}
        )

    def describe_all(clip: tuple[Speech, int]) -> tuple[list[HeardPiece], bool]:
        speech, most = clip
        pieces = speech.divide(math.ceil(speech.frames / PIECE_FRAMES))
        step = max(math.ceil(len(pieces) / most), 1)
        return [describe(piece) for piece in pieces[::step]], step > 1

    results = for_each(
        lambda reader, source: (model.read_speech(reader, source), allowed[source]),
        describe_all,
        [clip.source for clip in chosen],
        cores,
        lambda: describe(model.any_speech()),
    )
    trials, pieces, silent, is_thinned = list[Trial](), [], 0, len(chosen) < len(clips)
    for clip, (own, has_more) in readable(chosen, results, skip):
        silent, is_thinned = silent + (not own), is_thinned or has_more
        for piece in own:
            trials.append(
                Trial(str(len(trials)), clip.language, clip.speaker or clip.source.location, piece.frames)
            )
            pieces.append(piece)
    if silent:
        log(f"note: {silent} clips hold no speech")
    if is_thinned:
        log(f"note: at most {MOST_PIECES} pieces of 10 s are used of a language, spread over its speakers")
    languages, speakers = (
        np.array([each.language for each in trials]),
        np.array([each.speaker for each in trials]),
    )
    samples = {
        name: Sample(languages, speakers, np.array([each.rows[name] for each in pieces])) for name in names
    }
    return HeardSample(
        trials, samples, {name: np.array([each.raw[name] for each in pieces]) for name in others}
    )
