"""What a neural encoder offers the front end. It holds its weights already, and opens no file."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pylid.frontend.speech import Speech


class Encoding(NamedTuple):
    """The float32 results of one forward pass. Neither has a row if there is no speech."""

    frames: np.ndarray  # a row for each of the encoder's own frames
    pooled: np.ndarray  # (windows, sum of the widths)


class SpeechEncoder(Protocol):
    @property
    def identity(self) -> tuple[str | int, ...]:
        """Equal for encoders that give the same features, wherever their weights are."""

    @property
    def wide(self) -> bool:
        """Whether it needs the speech at 16 kHz."""

    @property
    def frame_width(self) -> int: ...

    @property
    def widths(self) -> tuple[int, ...]:
        """Of the parts of a pooled row. The last holds its own language logits, and is empty if it has none."""

    def windows(self, speech: Speech) -> list[Speech]:
        """The stretches that each give a pooled row."""

    def encode(self, speech: Speech) -> Encoding: ...


@dataclass(frozen=True)
class EncoderFeatures:
    """The extractor of one of an encoder's two outputs. `extract_features` runs it once for both."""

    encoder: SpeechEncoder
    pooled: bool

    @property
    def wide(self) -> bool:
        return self.encoder.wide

    @property
    def dimension(self) -> int:
        return sum(self.encoder.widths) if self.pooled else self.encoder.frame_width

    def select(self, encoding: Encoding) -> np.ndarray:
        return encoding.pooled if self.pooled else encoding.frames

    def extract(self, speech: Speech) -> np.ndarray:
        return self.select(self.encoder.encode(speech))
