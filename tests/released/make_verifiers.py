"""How commit 7400b90 (0.3.0) made format1-verifiers.lid and format1-checkpoint.lid. It runs in that commit alone.

usage: python -m tests.released.make_verifiers FOLDER
"""

import json
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import pylid
from pylid.data import store
from pylid.identifier.reshaping import cut_down
from tests import small_network, small_whisper, toy


def pin(out, name):
    model = pylid.load(out / f"format1-{name}.lid")
    answers = [
        {"clip": clip, "options": options, "answer": asdict(model.identify(out / clip, **options))}
        for clip in ("clip.flac", "wide.flac")
        for options in ({"system": system, "unknown": True} for system in model.systems)
    ]
    (out / f"format1-{name}.json").write_text(json.dumps(answers, indent=1) + "\n")


def main(out, place):
    small_whisper.write_checkpoint(place / "whisper")
    store.save(place / "network.mdl", small_network.random_encoder())
    corpus = toy.make_corpus(place / "toy", speakers=(3, 3, 1))
    weights = "--network", place / "network.mdl", "--pretrained", place / "whisper"
    toy.recipe(
        place / "work", "--corpus", corpus, "--nj=1", "--durations=1", "--systems=bn-linear fusion", *weights
    )
    shutil.copy(place / "work/exp/final.lid", out / "format1-verifiers.lid")
    checkpoint = pylid.load(place / "whisper")
    store.save(out / "format1-checkpoint.lid", cut_down(checkpoint, checkpoint.languages[:2]))
    pin(out, "verifiers")
    pin(out, "checkpoint")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
