"""The features `encoder`: what Whisper makes of a clip's speech, as one row for each window of up to 30 s.

A row has the mean of the feed-forward units of some middle layers, which tell apart even languages that
Whisper was not trained on; the mean of the encoder's output; and any decoder's first state and language logits.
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
    name: str = ""  # of its checkpoint

    def __post_init__(self) -> None:
        if not self.layers or list(self.layers) != sorted(
            {*self.layers} & {*range(1, len(self.whisper.layers) + 1)}
        ):
            raise ValueError("Whisper lacks the layers that are read")

    @property
    def identity(self) -> tuple[str | int, ...]:
        """The precision is no part of it: a system that learnt from float32 can be adapted in 8 bits."""
        padding = () if self.whisper.silence else (f"padding by {self.whisper.padding_step}",)
        return (
            self.sha256,
            self.wide,
            *self.layers,
            *padding,
            *(() if self.whisper.decoder else ("no decoder",)),
        )

    @property
    def frame_width(self) -> int:
        return self.whisper.width

    @property
    def widths(self) -> tuple[int, ...]:
        (width, hidden), decoder = self.whisper.layers[0].feed_forward.widen.shape, self.whisper.decoder
        return *[hidden] * len(self.layers), width, *((width, len(decoder.bias)) if decoder else (0,))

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
