"""Real speech with the faults of users' corpora: a microphone a language, wrong labels, and a new channel.

usage: python -m tests.benchmarks.own_corpora [--recipe RUN_SH] microphones|labels|channels WORK
"""

import argparse
import csv
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfilt

from pylid.corpora.channels import CHANNELS, in_a_room, transmit
from pylid.corpora.lists import read_list, write_list
from pylid.hashing import stable_hash
from pylid.io.audio import Source, gsm_round_trip, read_audio, write_audio
from pylid.rates import RATE
from tests import toy
from tests.benchmarks.few_speakers import QUICK

FLIPPED = 0.05


def speech(name):
    return read_list(Path(os.environ["PYLID_SHARED"], "speech", f"{name}.tsv"))


def microphone(number, samples, random):
    """Six fixed ones, none of which training simulates as such."""
    x, times = samples / (samples.std() + 1e-9), np.arange(len(samples)) / RATE
    noise = random.standard_normal(len(x))
    return [
        lambda: x,
        lambda: sosfilt(butter(3, [400, 2400], "band", fs=RATE, output="sos"), x),
        lambda: x + 0.25 * sosfilt(butter(1, 900, fs=RATE, output="sos"), noise),
        lambda: in_a_room(x.astype(np.float32), np.random.default_rng(4)),
        lambda: gsm_round_trip(np.float32(0.7 * x / np.abs(x).max())),
        lambda: (
            x.clip(-1.5, 1.5) + 0.07 * sum(np.sin(2 * np.pi * hertz * times) for hertz in (120, 240, 1000))
        ),
    ][number]()


def copied(clips, folder, change):
    """Each clip as change(clip, samples, random), in a new file."""
    folder.mkdir(parents=True, exist_ok=True)
    copies = []
    for clip in clips:
        file = folder / f"{Path(clip.source.location).stem}.wav"
        if not file.exists():
            changed = change(
                clip, read_audio(clip.source, RATE), np.random.default_rng(stable_hash(file.name))
            )
            write_audio(file, np.float32(0.7 * changed / np.abs(changed).max()), RATE)
        copies.append(replace(clip, source=Source(str(file))))
    return copies


def errors(work, system="fusion"):
    rows = toy.results((work / "exp/results.tsv").read_text())
    return {
        name: row["error"] for (its, name, length), row in rows.items() if (its, length) == (system, "all")
    }


def microphones(work, recipe):
    clips = speech("rare6")
    languages, tested = (
        sorted({clip.language for clip in clips}),
        [clip for clip in clips if clip.split == "test"],
    )

    def own(clip, samples, random):
        return microphone(languages.index(clip.language), samples, random)

    def another(clip, samples, random):
        return microphone((languages.index(clip.language) + random.integers(1, 6)) % 6, samples, random)

    write_list(work / "corpus.tsv", copied(clips, work / "own", own))
    write_list(work / "swapped.tsv", copied(tested, work / "swapped", another))
    options = (
        "--systems=mmi bn-linear bn-quadratic fusion",
        "--durations=",
        f"--test=swapped={work}/swapped.tsv",
    )
    place = work / recipe.parent.name
    print(toy.recipe(place, "--corpus", work / "corpus.tsv", *options, script=recipe), errors(place))


def labels(work, recipe):
    clips, random = speech("open12"), np.random.default_rng(0)
    languages, trained = (
        {clip.language for clip in clips},
        [at for at, clip in enumerate(clips) if clip.split == "train"],
    )
    flipped = random.choice(trained, round(FLIPPED * len(trained)), replace=False)
    for at in flipped:
        clips[at] = replace(clips[at], language=str(random.choice(sorted(languages - {clips[at].language}))))
    write_list(work / "corpus.tsv", clips)
    toy.recipe(work / "work", "--corpus", work / "corpus.tsv", *QUICK, script=recipe)
    with (work / "work/exp/suspects.tsv").open() as file:
        top = [row["path"] for row in csv.DictReader(file, delimiter="\t")][: 2 * len(flipped)]
    found = sum(clips[at].source.location in top for at in flipped)
    print(
        f"{found} of {len(flipped)} flipped labels are among the first {len(top)} suspects;",
        errors(work / "work"),
    )


def channels(work, recipe):
    """A model of Common Voice meets VoxLingua107, and that through a noisy GSM line."""

    def run(*arguments):
        return subprocess.check_output([sys.executable, "-m", "pylid", *map(str, arguments)], text=True)

    def by_mobile(_, samples, random):
        return transmit(samples, CHANNELS["mobile"].noisier(5), random, random)

    clips, model = speech("open12"), work / "work/exp/final.lid"
    write_list(work / "corpus.tsv", [clip for clip in clips if clip.origin == "commonvoice"])
    systems = "--systems=mmi ppr bn-linear bn-quadratic fusion"
    toy.recipe(
        work / "work",
        "--corpus",
        work / "corpus.tsv",
        systems,
        "--durations=",
        "--test-share=0",
        script=recipe,
    )
    video = [clip for clip in clips if clip.origin == "voxlingua107"]
    for name, own in {"video": video, "gsm": copied(video, work / "gsm", by_mobile)}.items():
        write_list(work / f"{name}-test.tsv", [clip for clip in own if clip.split == "test"])
        (work / f"{name}.txt").write_text(
            "".join(f"{clip.source.location}\n" for clip in own if clip.split != "test")
        )
        run("adapt", "--unlabelled", work / f"{name}.txt", model, work / f"{name}.lid")
        for each in (model, work / f"{name}.lid"):
            print(name, each.name, run("evaluate", each, work / f"{name}-test.tsv"), sep="\n", flush=True)


def main():
    experiments = {each.__name__: each for each in (microphones, labels, channels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", type=Path, default=toy.ROOT / "run.sh", help="another checkout's")
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    experiments[args.experiment](args.work.absolute(), args.recipe)


if __name__ == "__main__":
    main()
