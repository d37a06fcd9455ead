"""Whisper's encoder, and the first step of its decoder, at which it names the language.

Whisper pads every clip to 30 s. The padding is most of its cost, yet it cannot just be left out: attention rests
there when it has nothing to look at. So a sample of the padding's tokens stands in for all of it.
"""

import math
from collections.abc import Container
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pylid.arrays import check_shapes
from pylid.native.matmul import Packed, matmul, pack
from pylid.native.simd import LANES
from pylid.nets.attention import ABSENT, HEAD_SIZE, apply_softmax, self_attention
from pylid.nets.attention8 import self_attention8
from pylid.nets.layers import apply_gelu, layer_norm
from pylid.nets.linear import Linear, Linear8
from pylid.nets.whisper_mel import FRAME_SHIFT, log_mel

TOKEN_SAMPLES = 2 * FRAME_SHIFT
TRAILING_TOKENS = 10  # of real padding after the speech, whose end they mark
SILENCE_LEVEL = -0.8  # the floor of log_mel for speech at the end-pointer's level
TAPS = 3
# Once glibc has freed a block of up to 32 MB, it keeps smaller ones for reuse. Without that, every layer's arrays
# are faulted in afresh, which takes a sixth of the time. This one is never touched.
np.empty(31 << 20, np.uint8)


class EncoderOutput(NamedTuple):
    hidden: list[np.ndarray]  # (tokens of speech, hidden width) in each encoder layer that was asked for
    layer_outputs: list[np.ndarray]  # (tokens of speech, width) of the same layers, normalised
    output: np.ndarray  # (tokens of speech, width): the encoder's, normalised
    state: np.ndarray  # (width,): the decoder's, normalised
    language_logits: np.ndarray  # these two are empty without a decoder


@dataclass(frozen=True)
class FeedForward:
    widen: Linear
    narrow: Linear

    def __post_init__(self) -> None:
        check_shapes(self, widen=("width", "hidden"), narrow=("hidden", "width"))

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Update the tokens in place, and return the hidden units."""
        hidden = self.widen(layer_norm(tokens))
        apply_gelu(hidden)
        self.narrow.add_to(tokens, hidden)
        return hidden


@dataclass(frozen=True)
class EncoderLayer:
    projection: Linear  # to each token's key, value and query
    merge: Linear
    feed_forward: FeedForward

    def __post_init__(self) -> None:
        width, _ = self.feed_forward.widen.shape
        check_shapes(self, projection=(width, 3 * width), merge=(width, width))

    def __call__(
        self, tokens: np.ndarray, others: np.ndarray, log_counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Update the tokens, which also attend to `others`. Returns their projections and their hidden units."""
        projected = self.projection(layer_norm(tokens))
        attend = self_attention8 if isinstance(self.projection, Linear8) else self_attention
        self.merge.add_to(tokens, attend(projected, others, log_counts))
        return projected, self.feed_forward(tokens)


@dataclass(frozen=True)
class DecoderLayer:
    """A layer at the first step, where there is one query.

    So it attends to itself alone, which is linear. And each head's query is carried back through the key matrix and
    its answer forward through the value matrix, so that the encoder's tokens need no projection at all.
    """

    own: Linear
    query: Linear
    key: Linear
    value: Linear
    merge: Linear
    feed_forward: FeedForward

    def __post_init__(self) -> None:
        square = (self.feed_forward.widen.shape[0],) * 2
        check_shapes(self, own=square, query=square, key=square, value=square, merge=square)

    def __call__(self, state: np.ndarray, keys: Packed, values: Packed, head_masks: np.ndarray) -> None:
        self.own.add_to(state, layer_norm(state))
        weights = matmul(self.key(self.query(layer_norm(state)) * head_masks), keys)
        apply_softmax(weights)
        answers = self.value(matmul(weights, values)) * head_masks
        self.merge.add_to(state, answers.sum(axis=0, keepdims=True))
        self.feed_forward(state)


@dataclass(frozen=True)
class Decoder:
    start: np.ndarray  # (1, width)
    layers: tuple[DecoderLayer, ...]
    languages: np.ndarray  # (languages, width)
    bias: np.ndarray

    def __post_init__(self) -> None:
        width, _ = self.layers[0].own.shape
        check_shapes(self, start=(1, width), languages=("languages", width), bias=("languages",))

    def __call__(self, encoded: np.ndarray, log_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The normalised state and the languages' logits, from the encoder's normalised output."""
        spare = -len(encoded) % LANES
        encoded = np.pad(encoded, ((0, spare), (0, 0)))
        keys, values = pack(encoded.T, np.r_[log_counts, [ABSENT] * spare]), pack(encoded)
        head_masks = np.eye(values.columns // HEAD_SIZE, dtype=np.float32).repeat(HEAD_SIZE, axis=1)
        state = self.start.astype(np.float32)
        for layer in self.layers:
            layer(state, keys, values, head_masks)
        (state,) = layer_norm(state)
        return state, self.languages @ state + self.bias


@dataclass(frozen=True)
class Silence:
    """What a window of silence gave at the sampled positions. It stands in for every clip's padding, at no cost."""

    projections: np.ndarray  # (layers, sampled, 2 * width): keys and values
    output: np.ndarray  # (sampled, width), for the decoder

    def __post_init__(self) -> None:
        if {self.projections.dtype, self.output.dtype} != {np.dtype(np.float32)}:
            raise ValueError("the silence is not float32")


@dataclass(frozen=True)
class Whisper:
    """It never changes, so threads may share it."""

    convolutions: tuple[Linear, Linear]  # over TAPS frames
    positions: np.ndarray
    layers: tuple[EncoderLayer, ...]
    decoder: Decoder | None
    padding_step: int = 1  # the positions that one token of the padding stands for
    silence: Silence | None = None  # without it, the padding's tokens are encoded with each clip

    def __post_init__(self) -> None:
        width, (first, second) = self.width, self.convolutions
        layers: list[EncoderLayer | DecoderLayer] = [
            *self.layers,
            *(self.decoder.layers if self.decoder else ()),
        ]
        fits = first.shape == (TAPS * self.bands, width) and second.shape == (TAPS * width, width)
        fits &= {layer.merge.shape for layer in layers} == {(width, width)} and not width % HEAD_SIZE
        fits &= len({layer.feed_forward.widen.shape for layer in self.layers}) == 1
        if not (fits and len(self.positions) > TRAILING_TOKENS and self.padding_step > 0):
            raise ValueError("Whisper's layers do not fit each other")
        if self.silence:
            count = len(self.sampled)
            check_shapes(
                self.silence, projections=(len(self.layers), count, 2 * width), output=(count, width)
            )

    @property
    def bands(self) -> int:
        return self.convolutions[0].shape[0] // TAPS

    @property
    def width(self) -> int:
        _, width = self.positions.shape
        return width

    @property
    def window(self) -> int:
        """The most samples that it takes at once: 30 s."""
        return len(self.positions) * TOKEN_SAMPLES

    @property
    def sampled(self) -> np.ndarray:
        """The positions whose tokens stand in for the padding."""
        return np.arange(self.padding_step // 2, len(self.positions), self.padding_step)

    def forward(self, samples: np.ndarray, layers: Container[int]) -> EncoderOutput:
        """Run over at most a window of 16 kHz samples, and keep the hidden units of these layers (from 1)."""
        spoken, whole = math.ceil(len(samples) / TOKEN_SAMPLES), len(self.positions)
        count = whole if self.padding_step == 1 else min(spoken + TRAILING_TOKENS, whole)
        tokens = self._convolve(log_mel(samples, self.bands, 2 * count))
        passed = int(np.count_nonzero(self.sampled < count))
        log_counts = np.log(np.repeat([1, self.padding_step], [count, len(self.sampled) - passed]))
        if self.silence:
            tokens += self.positions[:count]
        else:  # the last token has seen the convolutions' edge
            tokens = np.vstack(
                [tokens + self.positions[:count], tokens[-2] + self.positions[self.sampled[passed:]]]
            )
        silence, kept, outputs = self.silence or self._no_silence(), [], []
        for number, (layer, others) in enumerate(zip(self.layers, silence.projections, strict=True), 1):
            _, hidden = layer(tokens, others[passed:], log_counts)
            if number in layers:
                kept.append(hidden[:spoken])
                outputs.append(layer_norm(tokens[:spoken]))
        output = np.vstack([layer_norm(tokens), silence.output[passed:]])
        decoded = self.decoder(output, log_counts) if self.decoder else np.zeros((2, 0), np.float32)
        return EncoderOutput(kept, outputs, output[:spoken], *decoded)

    def up_to(self, depth: int) -> "Whisper":
        """Without the decoder, and without the encoder's layers after that one."""
        silence = self.silence and replace(self.silence, projections=self.silence.projections[:depth])
        return replace(self, layers=self.layers[:depth], decoder=None, silence=silence)

    def encode_silence(self) -> Silence:
        """The sampled tokens are encoded among all their neighbours: by themselves they would mislead whisper-tiny."""
        _, inner, _ = self._convolve(np.full((6, self.bands), SILENCE_LEVEL, np.float32))
        tokens, projections = inner + self.positions, []
        for layer, others in zip(self.layers, self._no_silence().projections, strict=True):
            projected, _ = layer(tokens, others, np.zeros(len(tokens)))
            projections.append(projected[self.sampled, : 2 * self.width])
        return Silence(np.array(projections), layer_norm(tokens[self.sampled]))

    def _no_silence(self) -> Silence:
        return Silence(np.zeros((len(self.layers), 0, 2 * self.width), "f4"), np.zeros((0, self.width), "f4"))

    def _convolve(self, frames: np.ndarray) -> np.ndarray:
        for stride, layer in enumerate(self.convolutions, 1):
            padded = np.pad(frames, ((1, 1), (0, 0)))
            frames = layer(np.hstack([padded[tap : tap + len(frames) : stride] for tap in range(TAPS)]))
            apply_gelu(frames)
        return frames
