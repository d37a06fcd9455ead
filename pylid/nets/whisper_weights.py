"""From a checkpoint's tensors to a `Whisper`, with each layer norm's gain and offset folded into what follows it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pylid.nets.attention import HEAD_SIZE
from pylid.nets.linear import Linear
from pylid.nets.whisper import Decoder, DecoderLayer, EncoderLayer, FeedForward, Whisper
from pylid.nets.whisper_shapes import Architecture

Tensors = Callable[[str], np.ndarray]  # a checkpoint's float32 weights, by their names in transformers
Affine = tuple[np.ndarray, np.ndarray]  # an (inputs, outputs) matrix and a bias
QUERY_SCALE = HEAD_SIZE**-0.5
START_TOKEN = 50258  # of every multilingual checkpoint; the languages' tokens follow it


def build_whisper(tensors: Tensors, architecture: Architecture, precision: type[Linear]) -> Whisper:
    """With the whole padding, and no shortcut."""
    reader = _Reader(tensors, precision.of)
    return Whisper(
        (reader.convolution("encoder.conv1"), reader.convolution("encoder.conv2")),
        tensors("encoder.embed_positions.weight"),
        tuple(reader.encoder_layer(f"encoder.layers.{n}") for n in range(architecture.encoder_layers)),
        reader.decoder(architecture),
    )


class _Reader(NamedTuple):
    tensors: Tensors
    layer: Callable[[np.ndarray, np.ndarray], Linear]

    def affine(self, name: str, norm: str = "", scale: float = 1.0) -> Affine:
        matrix = self.tensors(f"{name}.weight").T
        if name.endswith(
            "k_proj"
        ):  # what is added to all keys changes no softmax, and would waste their 8 bits
            return matrix * self.tensors(f"{norm}.weight")[:, None], np.zeros(matrix.shape[1], np.float32)
        bias = self.tensors(f"{name}.bias")
        if norm:
            bias = (bias + self.tensors(f"{norm}.bias") @ matrix) * scale
            matrix = matrix * (self.tensors(f"{norm}.weight") * scale)[:, None]
        return matrix, bias

    def linear(self, name: str, norm: str = "", scale: float = 1.0) -> Linear:
        return self.layer(*self.affine(name, norm, scale))

    def convolution(self, name: str) -> Linear:
        taps = self.tensors(f"{name}.weight").T
        return self.layer(taps.reshape(-1, taps.shape[2]), self.tensors(f"{name}.bias"))

    def feed_forward(self, name: str) -> FeedForward:
        return FeedForward(self.linear(f"{name}.fc1", f"{name}.final_layer_norm"), self.linear(f"{name}.fc2"))

    def encoder_layer(self, name: str) -> EncoderLayer:
        own = f"{name}.self_attn"
        parts = [
            self.affine(f"{own}.{part}_proj", f"{own}_layer_norm", scale)
            for part, scale in (("k", 1.0), ("v", 1.0), ("q", QUERY_SCALE))
        ]
        projection = self.layer(*map(np.hstack, zip(*parts, strict=True)))
        return EncoderLayer(projection, self.linear(f"{own}.out_proj"), self.feed_forward(name))

    def decoder_layer(self, name: str) -> DecoderLayer:
        own, cross = f"{name}.self_attn", f"{name}.encoder_attn"
        value, value_bias = self.affine(f"{own}.v_proj", f"{own}_layer_norm")
        merge, merge_bias = self.affine(f"{own}.out_proj")
        key, no_bias = self.affine(f"{cross}.k_proj", "encoder.layer_norm")
        return DecoderLayer(
            self.layer(value @ merge, value_bias @ merge + merge_bias),
            self.linear(f"{cross}.q_proj", f"{cross}_layer_norm", QUERY_SCALE),
            self.layer(key.T, no_bias),
            self.linear(f"{cross}.v_proj", "encoder.layer_norm"),
            self.linear(f"{cross}.out_proj"),
            self.feed_forward(name),
        )

    def decoder(self, architecture: Architecture) -> Decoder:
        start, *languages = self.tensors("decoder.embed_tokens.weight")[START_TOKEN:][
            : 1 + architecture.languages
        ]
        gain, offset = self.tensors("decoder.layer_norm.weight"), self.tensors("decoder.layer_norm.bias")
        start, logits = start + self.tensors("decoder.embed_positions.weight")[:1], np.array(languages)
        layers = tuple(self.decoder_layer(f"decoder.layers.{n}") for n in range(architecture.decoder_layers))
        return Decoder(start, layers, logits * gain, logits @ offset)
