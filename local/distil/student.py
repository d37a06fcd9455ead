"""`pylid.nets.convnet` in PyTorch, and the loop that trains it."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from distil.muon import Muon
from pylid.files import atomic_write
from pylid.native.machine import processor
from pylid.nets.convnet import SPAN, STRIDE, ConvBlock, ConvNet
from pylid.nets.linear import Linear8
from pylid.progress import log

TAPS = 7
INPUT_SCALE = 0.4  # brings log energies to about unit variance
WARM_UP_STEPS, DECAY_SHARE = 40, 0.6
SAVE_EVERY = 100


class Block(nn.Module):
    def __init__(self, width: int, hidden: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        taps = 0.3 * torch.randn(TAPS, width)
        taps[TAPS // 2] += 0.7
        self.taps = nn.Parameter(taps)
        self.widen, self.narrow = nn.Linear(width, hidden), nn.Linear(hidden, width)
        nn.init.zeros_(self.narrow.weight)

    def forward(self, frames: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The frames after the block, and its hidden units."""
        # As an image one pixel high with its channels last, which is PyTorch's fast path on a CPU.
        image, taps = frames.transpose(1, 2)[:, :, None], self.taps.T[:, None, None]
        padding = 0, TAPS // 2 * self.dilation
        mixed = functional.conv2d(image, taps, None, 1, padding, (1, self.dilation), len(taps))[:, :, 0].mT
        hidden = functional.relu(self.widen(functional.layer_norm(mixed, mixed.shape[2:])))
        return frames + self.narrow(hidden), hidden


class Student(nn.Module):
    """`heads` gives the number of outputs that are read after some of the blocks, counted from 1."""

    def __init__(self, bands: int, width: int, hidden: int, dilations: Sequence[int], heads: dict[int, int]):
        super().__init__()
        self.stem = nn.Linear(SPAN * bands, width)
        self.blocks = nn.ModuleList(Block(width, hidden, dilation) for dilation in dilations)
        self.heads = nn.ModuleDict({str(block): nn.Linear(width, size) for block, size in heads.items()})

    def forward(self, mel: torch.Tensor) -> torch.Tensor:
        """(rows, frames / STRIDE, outputs) from (rows, frames, bands)."""
        padded = functional.pad(mel * INPUT_SCALE, (0, 0, (SPAN - STRIDE) // 2, (SPAN - STRIDE) // 2))
        frames, outputs = self.stem(padded.unfold(1, SPAN, STRIDE).mT.flatten(2)).float(), []
        for number, block in enumerate(self.blocks, 1):
            frames, _ = block(frames)
            if str(number) in self.heads:
                outputs.append(self.heads[str(number)](functional.layer_norm(frames, frames.shape[2:])))
        return torch.cat(outputs, dim=2).float()

    def rounded(self, head: np.ndarray, bias: np.ndarray) -> ConvNet:
        """In 8 bits, with this (width, outputs) matrix and bias for a head."""

        def layer(linear: nn.Linear, scale: float = 1.0) -> Linear8:
            return Linear8.of(linear.weight.numpy(force=True).T * scale, linear.bias.numpy(force=True))

        blocks = [
            ConvBlock(block.taps.numpy(force=True), block.dilation, layer(block.widen), layer(block.narrow))
            for block in self.modules()
            if isinstance(block, Block)
        ]
        return ConvNet(layer(self.stem, INPUT_SCALE), tuple(blocks), Linear8.of(head, bias))

    def last_head(self) -> tuple[np.ndarray, np.ndarray]:
        weights = self.heads[str(len(self.blocks))].state_dict()
        return weights["weight"].numpy().T, weights["bias"].numpy()


def train(
    student: Student,
    draw_batch: Callable[[np.random.Generator], Sequence[np.ndarray]],
    loss_of: Callable[..., torch.Tensor],
    steps: int,
    rate: float,
    checkpoint: Path,
) -> None:
    """Muon on the blocks' matrices and AdamW on the rest. A batch is the input, then what the loss takes.

    It goes on from the checkpoint if there is one. A step's batch depends on its number alone.
    """
    torch.set_flush_denormal(True)
    # Where the processor lacks it, PyTorch's bfloat16 is up to 70 times slower than float32.
    precision = torch.autocast("cpu", torch.bfloat16, enabled=processor().has("avx512bf16"))
    named = dict(student.named_parameters())
    matrices = [named.pop(name) for name in list(named) if name.endswith(("widen.weight", "narrow.weight"))]
    optimisers = [
        Muon(matrices, weight_decay=0.05),
        torch.optim.AdamW(named.values(), betas=(0.9, 0.98), weight_decay=0.01),
    ]
    parts: list[nn.Module | torch.optim.Optimizer] = [student, *optimisers]
    first = 0
    if checkpoint.exists():
        first, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    def forward(mel: torch.Tensor, *wanted: torch.Tensor) -> torch.Tensor:
        with precision:
            outputs = student(mel)
        return loss_of(outputs, *wanted)

    losses, began = [], time.monotonic()
    for step in range(first, steps):
        loss = forward(*map(torch.from_numpy, draw_batch(np.random.default_rng(step))))
        loss.backward()
        nn.utils.clip_grad_norm_(student.parameters(), 1.0)
        for optimiser in optimisers:
            share = min((step + 1) / WARM_UP_STEPS, 1, (steps - step) / (DECAY_SHARE * steps))
            optimiser.param_groups[0]["lr"] = rate * share
            with precision:
                optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.item())
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            with atomic_write(checkpoint) as file:
                torch.save([step + 1, *(part.state_dict() for part in parts)], file)
            log(f"step {step + 1} of {steps}: loss {np.mean(losses):.4f}, {time.monotonic() - began:.0f} s")
            losses.clear()
