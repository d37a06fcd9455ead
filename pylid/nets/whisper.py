"""Whisper's encoder, and the first step of its decoder, at which it names the language.

Whisper pads every clip to 30 s. The padding is most of its cost, yet it cannot just be left out: attention
rests there when it has nothing to look at. So a window of silence goes through the encoder once,
and a sample of its keys and values stands in for the padding of every clip.
"""

import math
from collections.abc import Callable, Container
from typing import NamedTuple

import numpy as np

from pylid.native.matmul import Packed, matmul, pack
from pylid.native.simd import LANES
from pylid.nets.layers import ABSENT, HEAD_SIZE, apply_gelu, apply_softmax, layer_norm, self_attention
from pylid.nets.whisper_mel import FRAME_SHIFT, log_mel

Tensors = Callable[[str], np.ndarray]  # a checkpoint's weights, by their names in transformers
Affine = tuple[np.ndarray, np.ndarray]  # an (outputs, inputs) matrix and a bias
TOKEN_SAMPLES = 2 * FRAME_SHIFT
QUERY_SCALE = HEAD_SIZE**-0.5
START_TOKEN = 50258  # of every multilingual checkpoint; the languages' tokens follow it
OTHER_TOKENS = 51766  # the size of the vocabulary, less the languages
TRAILING_TOKENS = 10  # of real padding after the speech, whose end they mark
SILENCE_STEP = 11  # positions that one silent token stands for. Not 12: the fastest sinusoid would alias
SILENCE_LEVEL = -0.8  # the floor of log_mel for speech at the end-pointer's level


class Architecture(NamedTuple):
    bands: int
    encoder_layers: int
    decoder_layers: int
    width: int
    hidden_width: int  # of the feed-forward networks
    languages: int


class EncoderOutput(NamedTuple):
    hidden: list[np.ndarray]  # (tokens of speech, hidden_width) in each encoder layer that was asked for
    output: np.ndarray  # (tokens of speech, width): the encoder's, normalised
    state: np.ndarray  # (width,): the decoder's, normalised
    language_logits: np.ndarray


def _linear(tensors: Tensors, name: str, norm: str = "", scale: float = 1.0) -> Affine:
    """A linear layer times `scale`, with the gain and offset of the normalisation before it folded in."""
    matrix = tensors(f"{name}.weight")
    bias = np.zeros(len(matrix), np.float32) if name.endswith("k_proj") else tensors(f"{name}.bias")
    if norm:
        bias = (bias + matrix @ tensors(f"{norm}.bias")) * scale
        matrix = matrix * (tensors(f"{norm}.weight") * scale)
    return matrix, bias


def _packed(*layers: Affine) -> Packed:
    """Layers that share an input, side by side."""
    matrices, biases = zip(*layers, strict=True)
    return pack(np.concatenate(matrices).T, np.concatenate(biases))


class Convolution:
    def __init__(self, tensors: Tensors, name: str, stride: int) -> None:
        taps = tensors(f"{name}.weight").transpose(0, 2, 1)
        self.matrix = _packed((taps.reshape(len(taps), -1), tensors(f"{name}.bias")))
        self.stride = stride

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        padded = np.pad(frames, ((1, 1), (0, 0)))
        neighbours = np.hstack([padded[tap : tap + len(frames) : self.stride] for tap in range(3)])
        output = matmul(neighbours, self.matrix)
        apply_gelu(output)
        return output


class FeedForward:
    def __init__(self, tensors: Tensors, layer: str) -> None:
        self.widen = _packed(_linear(tensors, f"{layer}.fc1", f"{layer}.final_layer_norm"))
        self.narrow = _packed(_linear(tensors, f"{layer}.fc2"))

    def __call__(self, tokens: np.ndarray) -> np.ndarray:
        """Update the tokens in place, and return the hidden units."""
        hidden = matmul(layer_norm(tokens), self.widen)
        apply_gelu(hidden)
        tokens += matmul(hidden, self.narrow)
        return hidden


class EncoderLayer:
    def __init__(self, tensors: Tensors, layer: str) -> None:
        attention, norm = f"{layer}.self_attn", f"{layer}.self_attn_layer_norm"
        self.projection = _packed(
            _linear(tensors, f"{attention}.q_proj", norm, QUERY_SCALE),
            _linear(tensors, f"{attention}.k_proj", norm),
            _linear(tensors, f"{attention}.v_proj", norm),
        )
        self.merge = _packed(_linear(tensors, f"{attention}.out_proj"))
        self.feed_forward = FeedForward(tensors, layer)

    def project(self, tokens: np.ndarray) -> np.ndarray:
        """Each token's query, key and value."""
        return matmul(layer_norm(tokens), self.projection)

    def __call__(self, tokens: np.ndarray, projected: np.ndarray, log_counts: np.ndarray) -> np.ndarray:
        """Update the tokens, which are the first of the projected ones, and return the hidden units."""
        tokens += matmul(self_attention(projected, log_counts, len(tokens)), self.merge)
        return self.feed_forward(tokens)


class DecoderLayer:
    """A layer at the first step, where there is one query.

    So each head's query is carried back through the key matrix and its answer forward through the value
    matrix, and the encoder's tokens need no projection at all.
    """

    def __init__(self, tensors: Tensors, layer: str) -> None:
        own, cross = f"{layer}.self_attn", f"{layer}.encoder_attn"
        self.own_value = _packed(_linear(tensors, f"{own}.v_proj", f"{own}_layer_norm"))
        self.own_merge = _packed(_linear(tensors, f"{own}.out_proj"))
        self.query = _packed(_linear(tensors, f"{cross}.q_proj", f"{cross}_layer_norm", QUERY_SCALE))
        self.key = pack(_linear(tensors, f"{cross}.k_proj", "encoder.layer_norm")[0])
        self.value = _packed(_linear(tensors, f"{cross}.v_proj", "encoder.layer_norm"))
        self.merge = _packed(_linear(tensors, f"{cross}.out_proj"))
        self.feed_forward = FeedForward(tensors, layer)
        width = self.key.columns
        self.head_masks = np.eye(width // HEAD_SIZE, dtype=np.float32).repeat(HEAD_SIZE, axis=1)

    def __call__(self, state: np.ndarray, keys: Packed, values: Packed) -> None:
        state += matmul(matmul(layer_norm(state), self.own_value), self.own_merge)
        queries = matmul(layer_norm(state), self.query) * self.head_masks
        weights = matmul(matmul(queries, self.key), keys)
        apply_softmax(weights)
        answers = matmul(matmul(weights, values), self.value) * self.head_masks
        state += matmul(answers.sum(axis=0, keepdims=True), self.merge)
        self.feed_forward(state)


class Decoder:
    def __init__(self, tensors: Tensors, architecture: Architecture) -> None:
        embeddings = tensors("decoder.embed_tokens.weight")[START_TOKEN:][: 1 + architecture.languages].copy()
        self.start = embeddings[:1] + tensors("decoder.embed_positions.weight")[:1]
        gain, offset = tensors("decoder.layer_norm.weight"), tensors("decoder.layer_norm.bias")
        self.languages = _packed((embeddings[1:] * gain, embeddings[1:] @ offset))
        self.layers = [
            DecoderLayer(tensors, f"decoder.layers.{n}") for n in range(architecture.decoder_layers)
        ]

    def __call__(self, encoded: np.ndarray, log_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The normalised state and the languages' logits, from the encoder's normalised output."""
        spare = -len(encoded) % LANES
        encoded = np.pad(encoded, ((0, spare), (0, 0)))
        keys = pack(encoded.T, np.r_[log_counts, [ABSENT] * spare])
        values = pack(encoded)
        state = self.start.copy()
        for layer in self.layers:
            layer(state, keys, values)
        state = layer_norm(state)
        return state[0], matmul(state, self.languages)[0]


class Whisper:
    """It never changes, so threads may share it."""

    def __init__(self, tensors: Tensors, architecture: Architecture) -> None:
        self.architecture = architecture
        self.decoder = Decoder(tensors, architecture)
        self.convolutions = [Convolution(tensors, f"encoder.conv{n}", stride=n) for n in (1, 2)]
        self.positions = tensors("encoder.embed_positions.weight")
        self.layers = [
            EncoderLayer(tensors, f"encoder.layers.{n}") for n in range(architecture.encoder_layers)
        ]
        self.silent_positions = np.arange(SILENCE_STEP // 2, len(self.positions), SILENCE_STEP)
        self.silent_projections, self.silent_output = self._encode_silence()

    @property
    def window(self) -> int:
        """The most samples that it takes at once: 30 s."""
        return len(self.positions) * TOKEN_SAMPLES

    def forward(self, samples: np.ndarray, layers: Container[int]) -> EncoderOutput:
        """Run over at most a window of 16 kHz samples, and keep the hidden units of these layers (from 1)."""
        spoken = math.ceil(len(samples) / TOKEN_SAMPLES)
        count = min(spoken + TRAILING_TOKENS, len(self.positions))
        tokens = self._convolve(log_mel(samples, self.architecture.bands, 2 * count)) + self.positions[:count]
        padding = self.silent_positions >= count
        log_counts = np.log(np.repeat([1, SILENCE_STEP], [count, padding.sum()]))
        kept = []
        for number, (layer, silence) in enumerate(zip(self.layers, self.silent_projections, strict=True), 1):
            hidden = layer(tokens, np.vstack([layer.project(tokens), silence[padding]]), log_counts)
            if number in layers:
                kept.append(hidden[:spoken])
        output = np.vstack([layer_norm(tokens), self.silent_output[padding]])
        return EncoderOutput(kept, output[:spoken], *self.decoder(output, log_counts))

    def _convolve(self, frames: np.ndarray) -> np.ndarray:
        first, second = self.convolutions
        return second(first(frames))

    def _encode_silence(self) -> tuple[list[np.ndarray], np.ndarray]:
        """Each layer's projections of the silent tokens, and the encoder's output for them.

        They are encoded among all their neighbours: by themselves they would mislead whisper-tiny.
        """
        _, inner, _ = self._convolve(np.full((6, self.architecture.bands), SILENCE_LEVEL, np.float32))
        tokens = inner + self.positions
        projections = []
        for layer in self.layers:
            projected = layer.project(tokens)
            projections.append(projected[self.silent_positions])
            layer(tokens, projected, np.zeros(len(tokens)))
        return projections, layer_norm(tokens[self.silent_positions])
