"""Whisper's encoding of each piece of speech: the targets that the network learns to give.

A target is a token of a middle encoder layer, layer-normalised, less the mean at its position, on its
principal directions. Shards that are done are skipped.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from distil.pool import read_pools, shards, write_pool
from pylid.data import store
from pylid.errors import PylidError
from pylid.files import atomic_write
from pylid.nets.whisper import Whisper
from pylid.progress import log

DEPTHS = 1 / 2, 3 / 4  # of the layers that are copied: phones are clearest there
DIRECTIONS = 256  # kept of each
WHITENING = 0.35  # each direction is divided by its variance to this power; 0.5 would be white
SAMPLE_PIECES = 250  # from which the directions are estimated


class Teacher:
    def __init__(self, whisper: Whisper) -> None:
        self.layers = [round(len(whisper.layers) * share) for share in DEPTHS]
        self.whisper = whisper.up_to(self.layers[-1])

    def __call__(self, wide: np.ndarray) -> np.ndarray:
        """(layers, tokens, width) for speech at 16 kHz."""
        return np.stack(self.whisper.forward(wide.astype(np.float32), self.layers).layer_outputs)


def fit_projection(sample: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    layers, _, width = sample[0].shape
    longest = max(tokens.shape[1] for tokens in sample)
    sums, counts = np.zeros((layers, longest, width), np.float32), np.zeros((longest, 1), np.float32)
    for tokens in sample:
        sums[:, : tokens.shape[1]] += tokens
        counts[: tokens.shape[1]] += 1
    overall = sums.sum(axis=1, keepdims=True) / counts.sum()
    means = (sums + 10 * overall) / (counts + 10)  # few pieces reach the last positions
    centred = np.concatenate([each - means[:, : each.shape[1]] for each in sample], axis=1)
    variances, directions = np.linalg.eigh(centred.mT @ centred / centred.shape[1])
    variances, directions = variances[:, None, -DIRECTIONS:].clip(1e-6), directions[:, :, -DIRECTIONS:]
    scales = variances**-WHITENING
    scales /= np.sqrt((variances * scales**2).mean(axis=2, keepdims=True))
    return {"means": means, "directions": (directions * scales)[:, :, ::-1].copy()}


def targets(teacher: Teacher, projection: Path, pieces: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    means, directions = (np.load(projection)[name] for name in ("means", "directions"))
    for piece in pieces:
        tokens = teacher(piece)
        positions = np.arange(tokens.shape[1]).clip(max=means.shape[1] - 1)
        yield np.hstack(list((tokens - means[:, positions]) @ directions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", default="0/1", help="I/N; job 0 only fits the projection")
    parser.add_argument("encoder", help="from pylid make-encoder")
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    job, jobs = map(int, args.job.split("/"))
    teacher = Teacher(store.load_extractor(args.encoder).encoder.whisper)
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
