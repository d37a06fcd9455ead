"""Store music, or other sounds that are not speech, at 8 kHz. AUDIO is a folder or a list of files.

A pool that is done is skipped.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from distil.pool import write_pool
from pylid.corpora.reading import find_audio
from pylid.errors import PylidError
from pylid.io.audio import read_audio
from pylid.progress import log
from pylid.rates import RATE

SHORTEST_SECONDS, LONGEST_SECONDS = 0.1, 180


def read_sounds(places: list[str]) -> Iterator[np.ndarray]:
    for _, source in (clip for place in places for clip in find_audio(place)):
        try:
            samples = read_audio(source, RATE)[: LONGEST_SECONDS * RATE]
        except PylidError as error:
            log(f"passed over: {error}")
            continue
        if len(samples) > SHORTEST_SECONDS * RATE and samples.std() > 1e-4:
            yield samples / np.abs(samples).max()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path)
    parser.add_argument("audio", nargs="*")
    args = parser.parse_args()
    if not args.pool.with_suffix(".npy").exists():
        write_pool(args.pool, read_sounds(args.audio))


if __name__ == "__main__":
    main()
