"""Round the trained network to 8 bits, give it its bottleneck, and write WORK/network.mdl.

The bottleneck is the main directions of the last head's output, whitened, which suits diagonal Gaussians.
"""

import argparse
import hashlib
from pathlib import Path

import numpy as np
import torch

from distil.network import make_student
from distil.pool import read_pools, shards
from distil.student import Student
from pylid.data import store
from pylid.frontend.bottleneck import BottleneckEncoder
from pylid.frontend.speech import HOP, Speech
from pylid.nets.convnet import ConvNet
from pylid.progress import log

BOTTLENECK = 128
POOLED_BLOCKS = (7, 8), (9, 10)  # chosen on dev
SAMPLE_PIECES = 500


def encoder_of(network: ConvNet) -> BottleneckEncoder:
    layers = [network.stem, *(layer for block in network.blocks for layer in (block.widen, block.narrow))]
    weights = b"".join(layer.panels.tobytes() for layer in (*layers, network.head))
    return BottleneckEncoder(network, hashlib.sha256(weights).hexdigest(), POOLED_BLOCKS)


def with_bottleneck(student: Student, pieces: list[np.ndarray]) -> BottleneckEncoder:
    head, bias = student.last_head()
    whole = encoder_of(student.rounded(head, bias))
    speeches = (Speech(piece.astype(np.float32), np.zeros(len(piece) // HOP, bool)) for piece in pieces)
    outputs = np.vstack([whole.encode(speech).frames for speech in speeches])
    variances, directions = np.linalg.eigh(np.cov(outputs.T))
    projection = (directions / np.sqrt(variances.clip(1e-9)))[:, : -BOTTLENECK - 1 : -1]
    return encoder_of(student.rounded(head @ projection, (bias - outputs.mean(axis=0)) @ projection))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    work = parser.parse_args().work
    student, pieces = make_student(), read_pools(shards(work / "narrow"))
    steps, weights, *_ = torch.load(work / "network.pt")
    student.load_state_dict(weights)
    store.save(work / "network.mdl", with_bottleneck(student, pieces[:: len(pieces) // SAMPLE_PIECES + 1]))
    log(f"{work / 'network.mdl'}: the network after {steps} steps")


if __name__ == "__main__":
    main()
