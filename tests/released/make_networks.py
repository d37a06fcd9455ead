"""How commit d7a1e60 (0.2.0) made format1-networks.lid. It runs in a checkout of that commit alone.

usage: python -m tests.released.make_networks FOLDER
"""

import json
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import pylid
from pylid.data import store
from tests import small_network, small_whisper, toy


def main(out, place):
    small_whisper.write_checkpoint(place / "whisper")
    store.save(place / "network.mdl", small_network.random_encoder())
    corpus = toy.make_corpus(place / "toy", speakers=(3, 3, 1))
    weights = "--network", place / "network.mdl", "--pretrained", place / "whisper"
    systems = "--systems=bn-mmi bn-linear bn-quadratic fusion"
    toy.recipe(place / "work", "--corpus", corpus, *toy.QUICK, "--nj=1", "--durations=1", systems, *weights)
    model = pylid.load(shutil.copy(place / "work/exp/final.lid", out / "format1-networks.lid"))
    options = [{"system": name, "unknown": True} for name in model.systems] + [{"cascade": "auto"}]
    answers = [
        {"clip": clip, "options": each, "answer": asdict(model.identify(out / clip, **each))}
        for clip in ("clip.flac", "wide.flac")
        for each in options
    ]
    (out / "format1-networks.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
