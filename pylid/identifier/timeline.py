"""Which language is spoken when, in a recording of any length.

Speech is cut into windows at its pauses, each window is scored as a clip, and a Viterbi pass with a cost
for changing language joins them. Audio is held a minute at a time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pylid.frontend.speech import HOP, runs, sample_spans, select_speech
from pylid.identifier.decoder import Decoder
from pylid.io.audio import AudioReader, Source
from pylid.io.samples import prepare_samples
from pylid.rates import FRAMES_PER_SECOND, RATE, WIDE_RATE

BLOCK_SECONDS = 60
WINDOW_FRAMES = 400  # of speech: a longer segment is divided, and shorter ones are joined up to half of it
JOINED_PAUSE_FRAMES = 50  # a window spans no longer pause, since the language may change there
LONGEST_PAUSE_SECONDS = 5.0  # a longer one ends a span
SWITCH_PENALTY = 5.0  # nats


@dataclass(frozen=True)
class Span:
    start: float  # seconds
    end: float
    language: str
    probability: float


@dataclass(frozen=True)
class _Window:
    start: float
    end: float
    seconds: float  # of speech
    raw: dict[str, np.ndarray]


def timeline(decoder: Decoder, source: Source, switch_penalty: float = SWITCH_PENALTY) -> list[Span]:
    with AudioReader() as reader:
        windows = list(_scored_windows(decoder, reader, source))
    if not windows:
        return []
    raw = {name: np.concatenate([window.raw[name] for window in windows]) for name in windows[0].raw}
    seconds, decider = np.array([window.seconds for window in windows]), decoder.decider
    heard = (decoder.hear(decoder.calibration, window.raw, window.seconds) for window in windows)
    scores = np.array([decider.of_answers(decoder.calibration, each) for each in heard])
    path = best_path(scores, decider.answer_priors, switch_penalty)

    spans: list[Span] = []
    for first, last in pairwise([0, *np.flatnonzero(np.diff(path)) + 1, len(path)]):
        turn = slice(first, last)
        mean = {
            name: np.average(each[turn], axis=0, weights=seconds[turn])[None] for name, each in raw.items()
        }
        found = decoder.decide(decoder.calibration, mean, float(seconds[turn].sum()), last - first).answer
        for window in windows[turn]:
            start, probability = window.start, found.probability
            if (
                spans
                and spans[-1].language == found.language
                and start - spans[-1].end <= LONGEST_PAUSE_SECONDS
            ):
                before = spans.pop()
                start, probability = before.start, min(before.probability, probability)
            spans.append(Span(start, window.end, found.language, probability))
    return spans


def best_path(scores: np.ndarray, log_priors: np.ndarray, switch_penalty: float) -> np.ndarray:
    """The language of each window. A prior counts once for each turn."""
    came_from, totals = np.empty(scores.shape, np.int32), scores[0] + log_priors
    entry = log_priors - log_priors.max() - switch_penalty
    for t in range(1, len(scores)):
        switched = totals.max() + entry
        came_from[t] = np.where(totals >= switched, np.arange(len(totals)), totals.argmax())
        totals = np.maximum(totals, switched) + scores[t]
    path = [int(totals.argmax())]
    for t in range(len(scores) - 1, 0, -1):
        path.append(came_from[t, path[-1]])
    return np.array(path[::-1])


def _scored_windows(decoder: Decoder, reader: AudioReader, source: Source) -> Iterator[_Window]:
    frontend = decoder.model.frontend
    rate = WIDE_RATE if frontend.wide else RATE
    offset, held = 0, np.zeros(0, np.float32)  # in frames, and the audio from there on
    for block, is_last in _minutes(reader.blocks(source, rate), rate):
        held = np.concatenate([held, block])
        samples = prepare_samples(held, rate, RATE) if frontend.wide else held
        voiced = frontend.endpointer.detect(samples)
        # The last second lacks the context to be judged, so it waits, with any window that reaches it.
        settled = len(voiced) if is_last else len(voiced) - FRAMES_PER_SECOND
        for start, end in _windows(voiced):
            if end > settled:
                settled = min(start, settled)
                break
            part, audio = voiced[start:end], slice(start * HOP, None)
            speech = select_speech(samples[audio], part, held[2 * start * HOP :] if frontend.wide else None)
            times = (sample_spans(part)[[0, -1], [0, 1]] + (offset + start) * HOP) / RATE
            yield _Window(
                float(times[0]),
                float(times[1]),
                speech.seconds,
                decoder.score(decoder.calibration, decoder.model.features(speech), {}),
            )
        offset, held = offset + settled, held[settled * HOP * rate // RATE :]


def _minutes(blocks: Iterable[np.ndarray], rate: int) -> Iterator[tuple[np.ndarray, bool]]:
    gathered = [np.zeros(0, np.float32)]
    for block in blocks:
        gathered.append(block)
        if sum(map(len, gathered)) >= BLOCK_SECONDS * rate:
            yield np.concatenate(gathered), False
            del gathered[1:]
    yield np.concatenate(gathered), True


def _windows(voiced: np.ndarray) -> list[tuple[int, int]]:
    joined: list[list[int]] = []
    for start, end in runs(voiced).tolist():
        if (
            joined
            and start - joined[-1][1] <= JOINED_PAUSE_FRAMES
            and joined[-1][1] - joined[-1][0] < WINDOW_FRAMES / 2
        ):
            joined[-1][1] = end
        else:
            joined.append([start, end])
    edges = (
        np.linspace(start, end, 1 + max(1, round((end - start) / WINDOW_FRAMES)), dtype=int)
        for start, end in joined
    )
    return [window for each in edges for window in pairwise(each.tolist())]
