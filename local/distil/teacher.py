"""Whisper's encoding of each piece of speech: the targets that the network learns to give.

A target is a token of a middle encoder layer, layer-normalised, less the mean at its position, on its
principal directions. Shards that are done are skipped.
"""

import argparse
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional

from distil.pool import read_pools, shards, write_pool
from pylid.data.checkpoint import find_weights
from pylid.errors import PylidError
from pylid.files import atomic_write
from pylid.nets.attention import HEAD_SIZE
from pylid.nets.whisper import SILENCE_LEVEL, TOKEN_SAMPLES, TRAILING_TOKENS
from pylid.nets.whisper_mel import log_mel
from pylid.nets.whisper_padding import SILENCE_STEP
from pylid.progress import log

DEPTHS = 1 / 2, 3 / 4  # of the layers that are copied: phones are clearest there
DIRECTIONS = 256  # kept of each
WHITENING = 0.35  # each direction is divided by its variance to this power; 0.5 would be white
SAMPLE_PIECES = 250  # from which the directions are estimated


class Teacher:
    """Whisper's encoder in bfloat16, with the stand-in for the padding that `pylid.nets.whisper` explains."""

    def __init__(self, files: Sequence[Path]) -> None:
        tensors = (entry for path in files for entry in load_file(path).items())
        self.weights = {
            name.removeprefix("model.encoder."): values.bfloat16()
            for name, values in tensors
            if name.startswith("model.encoder.")
        }
        depth = sum(name.endswith("fc1.weight") for name in self.weights)
        self.layers = [round(depth * share) for share in DEPTHS]
        self.bands = self.weights["conv1.weight"].shape[1]
        positions = len(self.weights["embed_positions.weight"])
        self.silent_positions = torch.arange(SILENCE_STEP // 2, positions, SILENCE_STEP)
        self.silence: list[torch.Tensor] = []
        tokens = self._embed(np.full((2 * positions, self.bands), SILENCE_LEVEL, np.float32))
        for layer in range(self.layers[-1]):
            projected = self._project(layer, tokens)
            self.silence.append(projected[:, :, self.silent_positions])
            tokens = self._update(layer, tokens, projected, torch.zeros(positions))

    def __call__(self, wide: np.ndarray) -> np.ndarray:
        """(layers, tokens, width) for speech at 16 kHz."""
        spoken = math.ceil(len(wide) / TOKEN_SAMPLES)
        count = spoken + TRAILING_TOKENS
        tokens = self._embed(log_mel(wide.astype(np.float32), self.bands, 2 * count))
        padding = self.silent_positions >= count
        log_counts = torch.tensor([1.0] * count + [SILENCE_STEP] * int(padding.sum())).log()
        kept = []
        for layer, silence in enumerate(self.silence):
            projected = torch.cat([self._project(layer, tokens), silence[:, :, padding]], dim=2)
            tokens = self._update(layer, tokens, projected, log_counts)
            if layer + 1 in self.layers:
                kept.append(functional.layer_norm(tokens[:spoken], tokens.shape[1:]))
        return torch.stack(kept).numpy()

    def _parameters(self, name: str) -> tuple[torch.Tensor, torch.Tensor | None]:
        return self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")

    def _linear(self, name: str, rows: torch.Tensor) -> torch.Tensor:
        return functional.linear(rows, *self._parameters(name))

    def _layer_norm(self, name: str, tokens: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(tokens.bfloat16(), tokens.shape[1:], *self._parameters(name))

    def _embed(self, mel: np.ndarray) -> torch.Tensor:
        frames = torch.from_numpy(mel).T.bfloat16()
        for stride in (1, 2):
            frames = functional.gelu(functional.conv1d(frames, *self._parameters(f"conv{stride}"), stride, 1))
        return frames.T.float() + self.weights["embed_positions.weight"][: frames.shape[1]]

    def _project(self, layer: int, tokens: torch.Tensor) -> torch.Tensor:
        """Queries, keys and values: (3, heads, tokens, HEAD_SIZE)."""
        normalised = self._layer_norm(f"layers.{layer}.self_attn_layer_norm", tokens)
        parts = [self._linear(f"layers.{layer}.self_attn.{part}_proj", normalised) for part in "qkv"]
        return torch.stack(parts).unflatten(2, (-1, HEAD_SIZE)).transpose(1, 2)

    def _update(
        self, layer: int, tokens: torch.Tensor, projected: torch.Tensor, log_counts: torch.Tensor
    ) -> torch.Tensor:
        name, (queries, keys, values) = f"layers.{layer}", projected[:, None]
        heads = functional.scaled_dot_product_attention(
            queries[:, :, : len(tokens)], keys, values, log_counts.bfloat16()[None]
        )
        tokens = tokens + self._linear(f"{name}.self_attn.out_proj", heads[0].transpose(0, 1).flatten(1))
        hidden = self._linear(f"{name}.fc1", self._layer_norm(f"{name}.final_layer_norm", tokens))
        return tokens + self._linear(f"{name}.fc2", functional.gelu(hidden))


def fit_projection(sample: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    layers, _, width = sample[0].shape
    longest = max(tokens.shape[1] for tokens in sample)
    sums, counts = np.zeros((layers, longest, width), np.float32), np.zeros((longest, 1), np.float32)
    for tokens in sample:
        sums[:, : tokens.shape[1]] += tokens
        counts[: tokens.shape[1]] += 1
    overall = sums.sum(axis=1, keepdims=True) / counts.sum()
    means = (sums + 10 * overall) / (counts + 10)  # few pieces reach the last positions
    centred = torch.from_numpy(np.concatenate([each - means[:, : each.shape[1]] for each in sample], axis=1))
    variances, directions = torch.linalg.eigh(centred.mT @ centred / centred.shape[1])
    variances, directions = variances[:, None, -DIRECTIONS:].clip(1e-6), directions[:, :, -DIRECTIONS:]
    scales = variances**-WHITENING
    scales /= (variances * scales**2).mean(dim=2, keepdim=True).sqrt()
    return {"means": means, "directions": (directions * scales).flip(2).numpy()}


def targets(teacher: Teacher, projection: Path, pieces: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    means, directions = (np.load(projection)[name] for name in ("means", "directions"))
    for piece in pieces:
        tokens = teacher(piece)
        positions = np.arange(tokens.shape[1]).clip(max=means.shape[1] - 1)
        yield np.hstack(list((tokens - means[:, positions]) @ directions))


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", default="0/1", help="I/N; job 0 only fits the projection")
    parser.add_argument("checkpoint", help="such as openai/whisper-small, or a folder")
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    job, jobs = map(int, args.job.split("/"))
    teacher = Teacher(find_weights(args.checkpoint))
    folder, wide = args.work / "targets", shards(args.work / "wide")
    folder.mkdir(exist_ok=True)
    projection = folder / "projection.npz"
    if not projection.exists():
        pieces = read_pools(wide)
        if not pieces:
            raise PylidError("the audio holds no second of speech; give other audio")
        sample = [teacher(piece) for piece in pieces[:: len(pieces) // SAMPLE_PIECES + 1]]
        with atomic_write(projection) as file:
            np.savez(file, allow_pickle=False, **fit_projection(sample))
    for shard in wide[job - 1 :: jobs] if job else ():
        if not (folder / shard.name).exists():
            write_pool(folder / shard.name, targets(teacher, projection, read_pools([shard])))
            log(f"{folder / shard.name}: done")


if __name__ == "__main__":
    main()
