"""The features `bn` and `bn-pooled`: what the built-in network makes of a clip's speech.

`bn` has a row of bottleneck features every 40 ms. `bn-pooled` has a row for each window of up to 10 s: the square
root of each hidden unit's mean, which evens out the variances of rare and common units.
"""

from dataclasses import dataclass

import numpy as np

from pylid.frontend.encoder import Encoding
from pylid.frontend.filterbank import BANDS, SPEECH_FLOOR, log_mel
from pylid.frontend.speech import Speech
from pylid.nets.convnet import STRIDE, ConvNet
from pylid.rates import FRAMES_PER_SECOND

WINDOW_FRAMES = 10 * FRAMES_PER_SECOND  # the longest piece that it was trained on


@dataclass(frozen=True)
class BottleneckEncoder:
    network: ConvNet
    sha256: str  # of its weights
    parts: tuple[tuple[int, ...], ...]  # for each part of a pooled row, its blocks, from 1 and in order
    wide = False

    def __post_init__(self) -> None:
        blocks = self._blocks
        in_order = list(blocks) == sorted({*blocks} & {*range(1, len(self.network.blocks) + 1)})
        if self.network.bands != BANDS or not (blocks and in_order and all(self.parts)):
            raise ValueError("the network does not fit its features")

    @property
    def _blocks(self) -> tuple[int, ...]:
        return sum(self.parts, ())

    @property
    def identity(self) -> tuple[str | int, ...]:
        return self.sha256, *self._blocks

    @property
    def frame_width(self) -> int:
        return len(self.network.head.bias)

    @property
    def widths(self) -> tuple[int, ...]:
        return *(len(part) * self.network.hidden for part in self.parts), 0

    def windows(self, speech: Speech) -> list[Speech]:
        return speech.divide(-(-speech.frames // WINDOW_FRAMES), STRIDE)

    def encode(self, speech: Speech) -> Encoding:
        frames = [np.zeros((0, self.frame_width), np.float32)]
        pooled = [np.zeros((0, sum(self.widths)), np.float32)]
        for window in self.windows(speech):
            mel = log_mel(window.samples, SPEECH_FLOOR)
            mel -= mel.mean(axis=0)  # which takes the handset's response with it
            outputs, means = self.network.forward(mel, self._blocks)
            frames.append(outputs)
            pooled.append(np.sqrt(np.concatenate(means)))
        return Encoding(np.vstack(frames), np.vstack(pooled))
