"""Muon (Jordan and others, 2024): momentum, with each matrix's step made nearly orthogonal.

PyTorch's own always multiplies in bfloat16. This one follows `torch.autocast`.
"""

from collections.abc import Iterable

import torch

MOMENTUM = 0.95
ITERATIONS = 4
QUINTIC = 3.4445, -4.775, 2.0315  # applied to the singular values, it drives them all to about 1
ADAM_RMS = 0.2  # a step is given the usual size of AdamW's, so that the two share a learning rate


def orthogonalise(matrix: torch.Tensor) -> torch.Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    (linear, cubic, quintic), matrix = QUINTIC, matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[torch.Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            velocity = self.state[matrix].setdefault("velocity", torch.zeros_like(matrix))
            velocity.lerp_(matrix.grad, 1 - MOMENTUM)
            direction = orthogonalise(matrix.grad.lerp(velocity, MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(direction, alpha=group["lr"] * ADAM_RMS * max(matrix.shape) ** 0.5)
