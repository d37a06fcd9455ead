"""The shape of each tensor of a Whisper checkpoint, by its name in transformers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pylid.nets.attention import HEAD_SIZE
from pylid.nets.whisper import TRAILING_TOKENS

Shapes = Mapping[str, Sequence[int]]
OTHER_TOKENS = 51766  # the size of the vocabulary, less the languages
FEWEST_LANGUAGES = 99  # an English-only checkpoint has one token less
ATTENTIONS = {"encoder": ("self_attn",), "decoder": ("self_attn", "encoder_attn")}


class Architecture(NamedTuple):
    bands: int
    encoder_layers: int
    decoder_layers: int
    width: int
    hidden_width: int  # of the feed-forward networks
    languages: int


def architecture_of(shapes: Shapes) -> Architecture:
    """Raises ValueError or KeyError unless every tensor fits it."""
    width, bands, _ = shapes["encoder.conv1.weight"]
    hidden_width, _ = shapes["encoder.layers.0.fc1.weight"]
    languages = _rows(shapes, "decoder.embed_tokens") - OTHER_TOKENS
    if bands not in (80, 128):
        raise ValueError(f"it takes {bands} bands, not 80 or 128")
    if languages < FEWEST_LANGUAGES:
        raise ValueError("its vocabulary lacks the languages")
    if any(
        not size or size % HEAD_SIZE for size in (width, hidden_width, _rows(shapes, "decoder.layers.0.fc1"))
    ):
        raise ValueError(f"its widths are not multiples of {HEAD_SIZE}")
    if _rows(shapes, "encoder.embed_positions") <= TRAILING_TOKENS or not _rows(
        shapes, "decoder.embed_positions"
    ):
        raise ValueError("it has too few positions")
    for layer, shape in _layers(shapes, width, bands):
        _check(shapes, f"{layer}.weight", shape)
        if not layer.endswith(("k_proj", "positions", "tokens")):
            _check(shapes, f"{layer}.bias", shape[:1])
    return Architecture(
        bands, _depth(shapes, "encoder"), _depth(shapes, "decoder"), width, hidden_width, languages
    )


def _check(shapes: Shapes, name: str, wanted: tuple[int, ...]) -> None:
    if tuple(shapes[name]) != wanted:
        raise ValueError(f"{name} has the shape {tuple(shapes[name])}, not {wanted}")


def _rows(shapes: Shapes, layer: str) -> int:
    rows, _ = shapes[f"{layer}.weight"]
    return rows


def _depth(shapes: Shapes, part: str) -> int:
    return 1 + max(int(found[1]) for name in shapes if (found := re.match(rf"{part}\.layers\.(\d+)", name)))


def _layers(shapes: Shapes, width: int, bands: int) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each layer's name, and the shape that its weight must have."""
    yield "encoder.conv1", (width, bands, 3)
    yield "encoder.conv2", (width, width, 3)
    for table in ("encoder.embed_positions", "decoder.embed_positions", "decoder.embed_tokens"):
        yield table, (_rows(shapes, table), width)
    for part, attentions in ATTENTIONS.items():
        hidden_width = _rows(shapes, f"{part}.layers.0.fc1")
        yield f"{part}.layer_norm", (width,)
        for layer in (f"{part}.layers.{number}" for number in range(_depth(shapes, part))):
            yield f"{layer}.final_layer_norm", (width,)
            yield f"{layer}.fc1", (hidden_width, width)
            yield f"{layer}.fc2", (width, hidden_width)
            for attention in attentions:
                yield f"{layer}.{attention}_layer_norm", (width,)
                for projection in ("q", "k", "v", "out"):
                    yield f"{layer}.{attention}.{projection}_proj", (width, width)
