"""Which language is spoken when, in a recording of any length.

Speech is cut into windows at its pauses, each window is scored as a clip, and an HMM joins them into turns.
Audio is held a minute at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pylid.errors import PylidError
from pylid.frontend.frontend import Sound
from pylid.frontend.speech import HOP, runs, sample_spans, select_speech
from pylid.identifier import turns
from pylid.identifier.decoder import Decoder, Window
from pylid.io.audio import AudioReader, Source
from pylid.io.samples import prepare_samples
from pylid.rates import FRAMES_PER_SECOND, RATE, WIDE_RATE

BLOCK_SECONDS = 60
WINDOW_FRAMES = 400  # of speech: a longer segment is divided, and shorter ones are joined up to half of it
JOINED_PAUSE_FRAMES = 50  # a window spans no longer pause, since the language may change there
CUT_REACH, CUT_FRAMES = 100, 10  # a division moves this far, to where this many frames are quietest
LONGEST_PAUSE_SECONDS = 5.0  # a longer one ends a span


@dataclass(frozen=True)
class Span:
    start: float  # seconds
    end: float
    language: str
    probability: float


class _Timed(NamedTuple):
    start: float
    end: float
    window: Window


def timeline(
    decoder: Decoder, reader: AudioReader, source: Source, switch_penalty: float | None = None
) -> list[Span]:
    if switch_penalty is not None and not switch_penalty >= 0:
        raise PylidError(f"the switch penalty is {switch_penalty}; give a number from 0")
    return _spans(decoder, list(_scored_windows(decoder, reader, source)), switch_penalty)


def _spans(decoder: Decoder, windows: list[_Timed], switch_penalty: float | None) -> list[Span]:
    if not windows:
        return []
    scores = np.array([decoder.of_answers(each.window) for each in windows])
    priors = decoder.decider.answer_priors
    if switch_penalty is None:
        pauses = np.array([0, *(after.start - before.end for before, after in pairwise(windows))])
        transitions = turns.estimated(scores, pauses, priors)
    else:
        transitions = turns.with_penalty(len(scores), priors, switch_penalty)
    path = turns.best_path(scores, transitions, may_repeat=switch_penalty is None)
    # A turn is judged again as one clip. The recording's own shares take the place of the user's priors.
    gains = dict(zip(decoder.decider.answers, transitions.shares / np.exp(priors), strict=True))
    spans: list[Span] = []
    for first, last in pairwise([0, *np.flatnonzero(np.diff(path)) + 1, len(path)]):
        chances = decoder.weigh_together([each.window for each in windows[first:last]]).answer.probabilities
        language = max(chances, key=lambda name: chances[name] * gains[name])
        for start, end, _ in windows[first:last]:
            probability = chances[language]
            if spans and spans[-1].language == language and start - spans[-1].end <= LONGEST_PAUSE_SECONDS:
                before = spans.pop()
                start, probability = before.start, min(before.probability, probability)
            spans.append(Span(start, end, language, probability))
    return spans


def _scored_windows(decoder: Decoder, reader: AudioReader, source: Source) -> Iterator[_Timed]:
    frontend = decoder.model.frontend
    rate = WIDE_RATE if frontend.wide else RATE
    offset, held, latest = 0, None, float(source.start)  # in frames, and each side's audio from there on
    for block, is_last in _minutes(reader.side_blocks(source, rate), rate):
        held = block if held is None else np.hstack([held, block])
        samples, *other = (prepare_samples(side, rate, RATE) if frontend.wide else side for side in held)
        voiced = Sound(samples, None, *other).voiced(frontend.endpointer)
        # The last second lacks the context to be judged, so it waits, with any window that reaches it.
        settled = len(voiced) if is_last else len(voiced) - FRAMES_PER_SECOND
        for start, end in _windows(voiced, samples):
            if end > settled:
                settled = min(start, settled)
                break
            part, wide = voiced[start:end], held[0, 2 * start * HOP :] if frontend.wide else None
            first, last = (sample_spans(part)[[0, -1], [0, 1]] + (offset + start) * HOP) / RATE + source.start
            window = decoder.window(select_speech(samples[start * HOP :], part, wide))
            yield _Timed(max(float(first), latest), latest := float(last), window)
        offset, held = offset + settled, held[:, settled * HOP * rate // RATE :]


def _minutes(blocks: Iterable[tuple[np.ndarray, ...]], rate: int) -> Iterator[tuple[np.ndarray, bool]]:
    """(sides, samples), and whether those are the last."""
    gathered, count = list[np.ndarray](), 0
    for block in blocks:
        if count >= BLOCK_SECONDS * rate:
            yield np.hstack(gathered), False
            gathered, count = [], 0
        gathered.append(np.stack(block))
        count += len(block[0])
    yield np.hstack(gathered), True


def _windows(voiced: np.ndarray, samples: np.ndarray) -> list[tuple[int, int]]:
    joined: list[list[int]] = []
    for start, end in runs(voiced).tolist():
        is_near = joined and start - joined[-1][1] <= JOINED_PAUSE_FRAMES
        if is_near and joined[-1][1] - joined[-1][0] < WINDOW_FRAMES / 2:
            joined[-1][1] = end
        else:
            joined.append([start, end])
    windows = list[tuple[int, int]]()
    for start, end in joined:
        even = np.linspace(start, end, 1 + max(1, round((end - start) / WINDOW_FRAMES)), dtype=int)
        windows += pairwise([start, *(_quietest(samples, frame) for frame in even[1:-1].tolist()), end])
    return windows


def _quietest(samples: np.ndarray, frame: int) -> int:
    first = frame - CUT_REACH
    powers = samples[first * HOP : (frame + CUT_REACH) * HOP].reshape(-1, HOP).var(axis=1)
    return first + CUT_FRAMES // 2 + int(np.convolve(powers, np.ones(CUT_FRAMES), "valid").argmin())
