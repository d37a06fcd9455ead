"""A small random Whisper checkpoint with a window of 2 s, and the slow, obvious way to run it."""

import numpy as np
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from pylid.data.checkpoint import find_weights, open_tensors
from pylid.nets.whisper_weights import build_whisper

WIDTH, HIDDEN, LAYERS, POSITIONS, BANDS = 128, 192, 3, 100, 80
START, LANGUAGES = 50258, 99


def write_checkpoint(folder, seed=0, vocabulary=51865):
    """Returns the weights, by their names without `model.`."""
    rng, weights = np.random.default_rng(seed), {}

    def layer(name, *shape):
        weights[f"{name}.weight"] = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape) + (len(shape) == 1) * 2
        if not name.endswith(("k_proj", "positions")):
            weights[f"{name}.bias"] = rng.normal(0, 0.2, shape[0])

    layer("encoder.conv1", WIDTH, BANDS, 3)
    layer("encoder.conv2", WIDTH, WIDTH, 3)
    for part, attentions in {"encoder": ["self_attn"], "decoder": ["self_attn", "encoder_attn"]}.items():
        layer(f"{part}.embed_positions", POSITIONS, WIDTH)
        layer(f"{part}.layer_norm", WIDTH)
        for name in (f"{part}.layers.{number}" for number in range(LAYERS)):
            layer(f"{name}.final_layer_norm", WIDTH)
            layer(f"{name}.fc1", HIDDEN, WIDTH)
            layer(f"{name}.fc2", WIDTH, HIDDEN)
            for attention in attentions:
                layer(f"{name}.{attention}_layer_norm", WIDTH)
                for projection in ("q", "k", "v", "out"):
                    layer(f"{name}.{attention}.{projection}_proj", WIDTH, WIDTH)
    for name, values in weights.items():
        values /= 2 if name.endswith("norm.weight") else 1
    tokens = weights["decoder.embed_tokens.weight"] = np.zeros((vocabulary, WIDTH), np.float16)
    tokens[START:] = rng.normal(0, 0.1, (vocabulary - START, WIDTH))
    weights = {name: values.astype(np.float16) for name, values in weights.items()}
    folder.mkdir(parents=True, exist_ok=True)
    save_file({f"model.{name}": values for name, values in weights.items()}, folder / "model.safetensors")
    return weights


def padded_whisper(checkpoint, precision):
    return build_whisper(*open_tensors(find_weights(str(checkpoint))), precision)


def gelu(x):
    return x * (1 + erf(x / np.sqrt(2))) / 2


def standardise(x):
    return (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-5)


def attend(queries, keys, values):
    heads = zip(
        *(np.split(each, each.shape[1] // 64, axis=1) for each in (queries, keys, values)), strict=True
    )
    return np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in heads])


class SlowWhisper:
    def __init__(self, weights):
        self.weights = {name: values.astype(float) for name, values in weights.items()}

    def linear(self, name, x):
        return x @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)

    def norm(self, name, x):
        return standardise(x) * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def convolve(self, mel):
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            padded, taps = np.pad(mel, ((1, 1), (0, 0))), self.weights[f"{name}.weight"]
            sums = [np.einsum("oit,ti->o", taps, padded[t : t + 3]) for t in range(0, len(mel), stride)]
            mel = gelu(sums + self.weights[f"{name}.bias"])
        return mel

    def attention(self, name, x, memory, norm_memory=True):
        x, memory = (
            self.norm(f"{name}_layer_norm", x),
            self.norm(f"{name}_layer_norm", memory) if norm_memory else memory,
        )
        keys, values = self.linear(f"{name}.k_proj", memory), self.linear(f"{name}.v_proj", memory)
        return self.linear(f"{name}.out_proj", attend(self.linear(f"{name}.q_proj", x), keys, values))

    def feed_forward(self, name, x):
        hidden = gelu(self.linear(f"{name}.fc1", self.norm(f"{name}.final_layer_norm", x)))
        return x + self.linear(f"{name}.fc2", hidden), hidden

    def encode(self, x, padding=None):
        """The tokens before each layer and after the last, and each layer's hidden units."""
        stages, hiddens = [x], []
        for number in range(LAYERS):
            name = f"encoder.layers.{number}"
            memory = x if padding is None else np.vstack([x, padding[number]])
            x, hidden = self.feed_forward(name, x + self.attention(f"{name}.self_attn", x, memory))
            stages.append(x)
            hiddens.append(hidden)
        return stages, hiddens

    def decode(self, encoded):
        """The state, and the languages' logits."""
        tokens, encoded = (
            self.weights["decoder.embed_tokens.weight"],
            self.norm("encoder.layer_norm", encoded),
        )
        x = tokens[START] + self.weights["decoder.embed_positions.weight"][:1]
        for name in (f"decoder.layers.{number}" for number in range(LAYERS)):
            x = x + self.attention(f"{name}.self_attn", x, x)
            x, _ = self.feed_forward(name, x + self.attention(f"{name}.encoder_attn", x, encoded, False))
        return x[0], tokens[START + 1 :][:LANGUAGES] @ self.norm("decoder.layer_norm", x[0])
