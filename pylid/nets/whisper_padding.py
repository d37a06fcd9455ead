"""The cheapest stand-in for Whisper's padding under which a checkpoint still gives its own answers.

Whisper's smaller sizes only rest their attention on the padding, so silence that was encoded once will do. In
large-v3-turbo the padding gathers the language from the speech, and the decoder reads it there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pylid.nets.whisper import Whisper

SILENCE_STEP = 11  # no step is near a multiple of 2π, or the fastest sinusoid of the positions would alias
LIVE_STEPS = 7, 3
# The mean probability that may move between languages. With silence, tiny, base and small move 0.1 to 0.2 of it
# on the probes, of which they are unsure; turbo moves all.
MOST_MOVED = 0.25


def with_silence(whisper: Whisper) -> Whisper:
    sampled = replace(whisper, padding_step=SILENCE_STEP)
    return replace(sampled, silence=sampled.encode_silence())


def shortcuts(whisper: Whisper) -> Iterator[Whisper]:
    """The fastest first."""
    yield with_silence(whisper)
    yield from (replace(whisper, padding_step=step) for step in LIVE_STEPS)


def fastest_faithful(whisper: Whisper, probes: Sequence[np.ndarray]) -> Whisper:
    """The first shortcut that agrees with the padded pass on these clips of 16 kHz speech, or else that pass."""
    padded = _posteriors(whisper, probes)
    for shortcut in shortcuts(whisper):
        if np.abs(_posteriors(shortcut, probes) - padded).sum(axis=1).mean() / 2 <= MOST_MOVED:
            return shortcut
    return whisper


def _posteriors(whisper: Whisper, clips: Sequence[np.ndarray]) -> np.ndarray:
    from scipy.special import softmax

    return softmax([whisper.forward(clip[: whisper.window], ()).language_logits for clip in clips], axis=1)
