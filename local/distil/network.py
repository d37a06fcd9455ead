"""Train the network to give, from speech under any conditions, what the teacher gave from it as it was."""

import argparse
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from distil import conditions
from distil.conditions import Backgrounds, at_level, decibels
from distil.pool import read_pools, shards
from distil.student import Student, train
from distil.teacher import DIRECTIONS
from pylid.corpora.channels import in_a_room
from pylid.frontend.filterbank import BANDS, SPEECH_FLOOR
from pylid.frontend.speech import HOP, SPEECH_RMS
from pylid.nets.convnet import STRIDE

WIDTH, HIDDEN = 320, 768
DILATIONS = 1, 1, 1, 1, 1, 2, 1, 2, 1, 2
HEADS = {7: DIRECTIONS, 10: DIRECTIONS}
ROWS, ROW_FRAMES = 32, 128  # a batch is pieces laid end to end, and cut into rows of 5 s
LEARNING_RATE = 4e-3
TOKEN_SAMPLES = 2 * HOP


class Examples:
    def __init__(self, work: Path) -> None:
        done = shards(work / "targets")
        self.targets = read_pools(done)
        self.speech = read_pools([work / "narrow" / shard.name for shard in done])
        self.backgrounds = Backgrounds(work)

    def batch(self, random: Generator) -> tuple[np.ndarray, np.ndarray]:
        examples, frames = [], 0
        while frames < ROWS * ROW_FRAMES:
            examples.append(self._example(int(random.integers(len(self.speech))), random))
            frames += len(examples[-1][1])
        mel, targets = (np.concatenate(part) for part in zip(*examples, strict=True))
        return (
            mel[: ROWS * ROW_FRAMES * STRIDE].reshape(ROWS, -1, BANDS),
            targets[: ROWS * ROW_FRAMES].reshape(ROWS, ROW_FRAMES, -1),
        )

    def _example(self, number: int, random: Generator) -> tuple[np.ndarray, np.ndarray]:
        start, hop = int(random.integers(STRIDE * HOP)), int(random.choice(conditions.HOPS))
        samples = self._degrade(self.speech[number][start:].astype(np.float32), random)
        energies = conditions.mel_of_another_voice(at_level(samples, SPEECH_RMS), hop, random)
        mel = np.log(energies[: len(energies) // STRIDE * STRIDE] + np.float32(SPEECH_FLOOR))
        mel -= mel.mean(axis=0)
        _mask(mel, random)
        # A target is the mean of the teacher's tokens over the frame's two tokens' length.
        tokens = torch.from_numpy(self.targets[number].copy()).float()
        centres = start + (np.arange(len(mel) // STRIDE) + 0.5) * STRIDE * hop
        places = torch.from_numpy((centres / TOKEN_SAMPLES - 0.5).clip(0, len(tokens) - 2.001)).float()
        pairs = (tokens[:-1] + tokens[1:]) / 2
        below = places.long().clip(max=len(pairs) - 2)
        return mel, torch.lerp(pairs[below], pairs[below + 1], (places - below)[:, None]).numpy()

    def _degrade(self, samples: np.ndarray, random: Generator) -> np.ndarray:
        if random.random() < 0.2:
            samples = in_a_room(samples, random)
        draw, length = random.random(), len(samples)
        if draw < 0.25:
            behind, snr = self.backgrounds.music(length, random), random.uniform(4, 20)
        elif draw < 0.35:
            behind, snr = self.backgrounds.noise(length, random), random.uniform(4, 22)
        elif draw < 0.5:
            behind, snr = conditions.coloured_noise(length, random), random.uniform(5, 28)
        elif draw < 0.55:
            talkers = (self.speech[number] for number in random.integers(len(self.speech), size=3))
            behind = np.array([np.resize(each, length) for each in talkers], np.float32).sum(axis=0)
            snr = random.uniform(10, 25)
        else:
            return conditions.through_a_codec(samples, random)
        mixed = samples + at_level(behind, samples.std() * decibels(-snr))
        return conditions.through_a_codec(mixed, random)


def _mask(mel: np.ndarray, random: Generator) -> None:
    """Hide some bands and moments, so that the network learns to use their context."""
    if random.random() < 0.5:
        first = random.integers(BANDS)
        mel[:, first : first + random.integers(7)] = 0
        for start in random.integers(len(mel), size=len(mel) // 100):
            mel[start : start + random.integers(12)] = 0


def make_student() -> Student:
    torch.manual_seed(0)
    return Student(BANDS, WIDTH, HIDDEN, DILATIONS, HEADS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    loss = torch.nn.functional.mse_loss
    train(
        make_student(), Examples(args.work).batch, loss, args.steps, LEARNING_RATE, args.work / "network.pt"
    )


if __name__ == "__main__":
    main()
