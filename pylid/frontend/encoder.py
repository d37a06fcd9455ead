"""The stream `encoder`: what Whisper makes of a clip's speech, as one row for each window of up to 30 s.

A row has the mean of the feed-forward units of some middle layers, which tell apart even languages that
Whisper never heard; the mean of the encoder's output; the decoder's first state; and its language logits.
"""

from dataclasses import dataclass

import numpy as np

from pylid.data.checkpoint import Checkpoint, load_whisper
from pylid.errors import PylidError
from pylid.frontend.speech import Speech
from pylid.io.resample import Resampler
from pylid.nets.whisper import Whisper
from pylid.rates import RATE, WIDE_RATE

DEPTHS = 1 / 2, 2 / 3  # of the layers that are read by default


@dataclass(frozen=True)
class Encoder:
    checkpoint: Checkpoint
    layers: tuple[int, ...]  # from 1
    widths: tuple[int, ...]  # of the parts of a row
    wide: bool = False  # whether it hears 16 kHz, and not the telephone band

    @property
    def identity(self) -> tuple[str | int, ...]:
        """Equal for encoders that give the same features, wherever their weights are."""
        return self.checkpoint.sha256, self.wide, *self.layers

    def extract(self, speech: Speech) -> np.ndarray:
        if not speech.frames:
            return np.zeros((0, sum(self.widths)), np.float32)
        whisper = load_whisper(self.checkpoint)
        return np.array([self._row(whisper, window) for window in self.windows(speech)])

    def windows(self, speech: Speech) -> list[Speech]:
        """As few as Whisper can hear, of equal length."""
        count = -(-len(speech.samples) * WIDE_RATE // (RATE * load_whisper(self.checkpoint).window))
        return [
            speech.cut(speech.frames * n // count, speech.frames * (n + 1) // count) for n in range(count)
        ]

    def _row(self, whisper: Whisper, speech: Speech) -> np.ndarray:
        samples = speech.wide if self.wide else Resampler(RATE, WIDE_RATE).push(speech.samples, last=True)
        if samples is None:
            raise PylidError(
                "this model hears 16 kHz, and was given the telephone band only; give it wide audio"
            )
        encoded = whisper.forward(samples, self.layers)
        means = [tokens.mean(axis=0) for tokens in (*encoded.hidden, encoded.output)]
        return np.concatenate([*means, encoded.state, encoded.language_logits])


def make_encoder(checkpoint: Checkpoint, layers: tuple[int, ...] = (), wide: bool = False) -> Encoder:
    shape = load_whisper(checkpoint).architecture
    depth = shape.encoder_layers
    layers = tuple(sorted(set(layers) or {max(round(depth * share), 1) for share in DEPTHS}))
    if not 1 <= layers[0] <= layers[-1] <= depth:
        raise PylidError(f"{checkpoint.name}: has {depth} encoder layers; choose among 1 to {depth}")
    widths = (shape.hidden_width,) * len(layers) + (shape.width, shape.width, shape.languages)
    return Encoder(checkpoint, layers, widths, wide)
