"""The features `encoder`: what Whisper makes of a clip's speech, as one row for each window of up to 30 s.

A row has the mean of the feed-forward units of some middle layers, which tell apart even languages that
Whisper was not trained on; the mean of the encoder's output; the decoder's first state; and its language logits.
"""

from dataclasses import dataclass

import numpy as np

from pylid.errors import PylidError
from pylid.frontend.encoder import Encoding
from pylid.frontend.speech import Speech
from pylid.io.resample import Resampler
from pylid.nets.whisper import EncoderOutput, Whisper
from pylid.rates import RATE, WIDE_RATE

DEPTHS = 1 / 2, 2 / 3  # of the layers that are read by default


def default_layers(depth: int) -> tuple[int, ...]:
    return tuple(sorted({max(round(depth * share), 1) for share in DEPTHS}))


@dataclass(frozen=True)
class WhisperEncoder:
    whisper: Whisper
    sha256: str  # of its weights
    layers: tuple[int, ...]  # from 1
    wide: bool

    @property
    def identity(self) -> tuple[str | int, ...]:
        return self.sha256, self.wide, *self.layers

    @property
    def frame_width(self) -> int:
        return self.whisper.architecture.width

    @property
    def widths(self) -> tuple[int, ...]:
        shape = self.whisper.architecture
        return (shape.hidden_width,) * len(self.layers) + (shape.width, shape.width, shape.languages)

    def windows(self, speech: Speech) -> list[Speech]:
        """As few as Whisper can take, of equal length."""
        return speech.divide(-(-len(speech.samples) * WIDE_RATE // (RATE * self.whisper.window)))

    def encode(self, speech: Speech) -> Encoding:
        """The frames are the encoder's output, every 20 ms."""
        frames = [np.zeros((0, self.frame_width), np.float32)]
        pooled = [np.zeros((0, sum(self.widths)), np.float32)]
        for window in self.windows(speech):
            encoded = self._forward(window)
            means = [tokens.mean(axis=0) for tokens in (*encoded.hidden, encoded.output)]
            pooled.append(np.concatenate([*means, encoded.state, encoded.language_logits]))
            frames.append(encoded.output)
        return Encoding(np.vstack(frames), np.vstack(pooled))

    def _forward(self, speech: Speech) -> EncoderOutput:
        samples = speech.wide if self.wide else Resampler(RATE, WIDE_RATE).push(speech.samples, last=True)
        if samples is None:
            raise PylidError(
                "this model needs 16 kHz, and was given the telephone band only; give it wide audio"
            )
        return self.whisper.forward(samples, self.layers)
