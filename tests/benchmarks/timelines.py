"""The part of real_world.py that makes timelines of clips joined into recordings."""

import io
from collections import Counter
from itertools import pairwise

import numpy as np
import soundfile

from tests.signals import RATE, own_channel, silence

FIXED_PENALTY = 5.0
POOR_LINE = "one language, by a poor line"


def orders(labels, random):
    """By kind of recording: the clips of each, whether pauses are added, and the clips that are counted."""
    everything, names = np.arange(len(labels)), random.permutation(np.unique(labels))
    in_turn = np.array_split(random.permutation(everything), max(len(labels) // 60, 1))
    yield "a sentence a turn", in_turn, True, everything
    yield "the same with no pause added", in_turn, False, everything
    threes = np.argsort(labels, kind="stable")[: len(labels) // 3 * 3].reshape(-1, 3)
    yield "three sentences a turn", [random.permutation(threes).ravel()], False, everything
    yield "one language", [everything[labels == name] for name in names], True, everything
    yield POOR_LINE, [everything[labels == name] for name in names], True, everything
    hosts, guests = [], []
    for host, guest in zip(names[::2], names[1::2], strict=False):
        own, visits = everything[labels == host], random.choice(everything[labels == guest], 5, replace=False)
        hosts.append(np.insert(own, random.choice(len(own), 5, replace=False), visits))
        guests += list(visits)
    yield "five sentences of another language in one", hosts, True, guests


def joined(clips, has_pauses, random):
    """A WAV file's bytes, and where each clip begins and ends."""
    parts = [np.r_[clip, silence(random.uniform(0.3, 1) * has_pauses)] for clip in clips]
    file = io.BytesIO()
    soundfile.write(file, np.concatenate(parts), RATE, "PCM_16", format="WAV")
    return file.getvalue(), pairwise(np.cumsum([0, *map(len, parts)]) / RATE)


def main_language(spans, start, end):
    seconds = Counter()
    for span in spans:
        seconds[span.language] += max(min(end, span.end) - max(start, span.start), 0)
    return max(+seconds, key=seconds.get, default=None)


def timelines(trial):
    """A clip is right if its language covers more of it than any other does."""
    random = np.random.default_rng(0)
    poor = [own_channel(clip) for clip in trial.clips]
    plain, damaged = (
        np.array([each.language for each in trial.ask(clips)]) == trial.labels
        for clips in (trial.clips, poor)
    )
    print(
        "| recordings | clips | right by `identify` | right | changes | found | with a fixed penalty: right | found |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, recordings, has_pauses, counted in orders(trial.labels, random):
        clips, alone = (poor, damaged) if name == POOR_LINE else (trial.clips, plain)
        totals, is_counted = np.zeros(7, int), np.isin(np.arange(len(alone)), counted)
        for order in recordings:
            content, bounds = joined([clips[at] for at in order], has_pauses, random)
            bounds, labels, row = list(bounds), trial.labels[order], []
            for penalty in (None, FIXED_PENALTY):
                spans = trial.model.timeline(content, switch_penalty=penalty, **trial.options)
                right = np.array([main_language(spans, *each) for each in bounds]) == labels
                row += [
                    right[is_counted[order]].sum(),
                    sum(a.language != b.language for a, b in pairwise(spans)),
                ]
            changes = np.count_nonzero(labels[1:] != labels[:-1])
            totals += [
                is_counted[order].sum(),
                alone[order][is_counted[order]].sum(),
                row[0],
                changes,
                *row[1:],
            ]
        print(f"| {name} |", " | ".join(map(str, totals)), "|", flush=True)
