"""How commit c4504a1 made the files beside this one. It runs in a checkout of that commit alone.

usage: python -m tests.released.make_format1 FOLDER
"""

import json
import shutil
import sys
import tarfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import soundfile
import soxr

import pylid
from pylid.io.tables import read_entries
from tests import small_whisper, toy
from tests.signals import RATE, noise, silence

PLACE = Path("/tmp/released")  # script files hold absolute paths, which the test moves
EVERY_SYSTEM = ["--systems=ml mce ehmm hlda-ehmm ppr pprlm fusion", "--pretrained", PLACE / "whisper"]
SMALL = [*toy.QUICK, "--nj=1", "--min-train-seconds=1", "--durations=1", "--seed-units=8", "--units=8"]
# What format1.lid lacks: each other part, and the other value of each choice.
MODELS = {
    "phones": [
        *EVERY_SYSTEM,
        *("--endpoint-model", PLACE / "seed/exp/seed/final.mdl"),
        *("--feature-kind=mfcc38", "--rasta-pole=0", "--shortlist=false", "--ehmm-evaluation=full"),
        *("--ppr-training=supervised", "--tokenisers=seed,units,ppr", "--phone-normalise=false"),
    ],
    "wide": [
        *("--systems=mmi fusion", "--pretrained", PLACE / "whisper", "--bandwidth=wide"),
        *("--pretrained-layers=3", "--mmi-init=ml", "--statics=false", "--vtln=false", "--normalise=false"),
    ],
    "whisper-tiny": ["--systems=pretrained", "--pretrained=openai/whisper-tiny", "--pretrained-layers=3"],
}
KEEP_STATISTICS = f"""#!/bin/bash
{toy.ROOT}/utils/run_local "$@" || exit
last=${{@: -1}}
[[ $last != *JOB.acc ]] || cp "${{last/JOB/1}}" "{PLACE}/statistics/$4.acc"
"""


def make_calls(folder):
    """Segments of two-channel recordings, with every optional column."""
    folder.mkdir()
    rows = ["path\tlanguage\tspeaker\tsplit\tchannel\tstart\tend\tsource\tcondition\ttext"]
    for number, split in enumerate(["train", "train", "dev", "test"]):
        sides = [
            np.concatenate([toy.clip(language, 10 * number + turn, 1.4)[: 2 * RATE] for turn in range(2)])
            for language in ("de", "en")
        ]
        soundfile.write(folder / f"{number}.flac", np.stack(sides, axis=1), RATE)
        rows += [
            f"{number}.flac\t{language}\t{language}{number}\t{split}\t{side}\t{start}\t{start + 1.9}\ttoy\t2\tla"
            for side, language in enumerate(("de", "en"))
            for start in (0, 2)
        ]
    (folder / "corpus.tsv").write_text("\n".join(rows) + "\n")
    return folder / "corpus.tsv"


def answers(path, clip):
    model = pylid.load(path)
    return {
        system: {
            "answer": asdict(model.identify(clip, system=system)),
            "timeline": [asdict(span) for span in model.timeline(clip, system=system)],
        }
        for system in model.systems
    }


def main(out):
    PLACE.mkdir()
    (PLACE / "statistics").mkdir()
    small_whisper.write_checkpoint(PLACE / "whisper")
    (PLACE / "runner").write_text(KEEP_STATISTICS)
    (PLACE / "runner").chmod(0o755)
    calls, corpus = make_calls(PLACE / "calls"), toy.make_corpus(PLACE / "toy", speakers=(3, 3, 1))
    small = ["--corpus", calls, *SMALL, *EVERY_SYSTEM, "--compress=true", "--use-text=false"]
    toy.recipe(PLACE / "work", *small)
    toy.recipe(PLACE / "again", *small, "--cmd", PLACE / "runner")

    demo = ["--demo-languages=de,it", "--demo-minutes=2", "--demo-dev-minutes=0.5", "--demo-test-minutes=0.5"]
    toy.recipe(PLACE / "seed", *demo, *SMALL, "--systems=ppr-min", "--phone-gaussians=256", "--stop-stage=7")

    clip = out / "wide.flac"
    sound = soxr.resample(
        np.concatenate([toy.clip("no", 900, 2), silence(1), toy.clip("de", 901, 1)]), RATE, 16000
    )
    soundfile.write(clip, sound + noise(12, 0.002, seed=1)[: len(sound)], 16000)
    for name, options in MODELS.items():
        toy.recipe(PLACE / name, "--corpus", corpus, *SMALL, *options)
        model = shutil.copy(PLACE / name / "exp/final.lid", out / f"format1-{name}.lid")
        (out / f"format1-{name}.json").write_text(json.dumps(answers(model, clip), indent=1) + "\n")

    tables = {
        str(path.relative_to(PLACE)): {
            key: [array.shape, float(np.abs(array).sum(dtype=float))]
            for key, array in read_entries(f"{path.suffix[1:]}:{path}")
        }
        for pattern in ("work/data/**/*.scp", "work/exp/*/scores/**/*.ark", "work/exp/backend/**/*.ark")
        for path in sorted(PLACE.glob(pattern))
        if path.name != "wav.scp" and not path.name.startswith(".")
    }
    pinned = {"tables": tables, "answers": answers(PLACE / "work/exp/final.lid", clip)}
    (PLACE / "pinned.json").write_text(json.dumps(pinned))
    with tarfile.open(out / "format1-work.tar.xz", "w:xz") as archive:
        for name in ("calls", "work", "statistics", "pinned.json"):
            archive.add(PLACE / name, name, filter=lambda item: None if item.name.endswith(".log") else item)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
