"""Error on thin corpora that are drawn from real speech, alone and with unlabelled clips.

usage: python -m tests.benchmarks.few_speakers [OPTION...] WORK [-- RUN_SH_OPTION...]

A draw has six of twelve languages that no background holds, a few speakers of each from their train and dev splits,
and their whole test splits. The unlabelled clips are those languages' other train and dev speakers.
"""

import argparse
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from pylid.corpora.clips import speakers_in_turn
from pylid.corpora.lists import read_list, write_list
from tests import toy

FROM_WORLD = ("hi", "lt", "mt", "pa", "sl", "th")
LANGUAGES, MOST_CLIPS, MOST_UNLABELLED = 6, 10, 40
TALKATIVE = 6  # speakers are drawn among the ones with most clips, since most others have one
QUICK = "--systems=bn-linear bn-quadratic fusion", "--durations="


def all_clips():
    speech = Path(os.environ["PYLID_SHARED"], "speech")
    world = [clip for clip in read_list(speech / "world.tsv") if clip.origin == "commonvoice"]
    return read_list(speech / "rare6.tsv") + [clip for clip in world if clip.language in FROM_WORLD]


def draw(clips, seed, speakers):
    """The corpus, and by name each pool of unlabelled clips."""
    random = np.random.default_rng(1000 + seed)
    languages = random.choice(sorted({clip.language for clip in clips}), LANGUAGES, replace=False).tolist()
    spare = [clip for clip in clips if clip.split != "test"]
    corpus = [clip for clip in clips if clip.split == "test" and clip.language in languages]
    for language in languages:
        counts = Counter(clip.speaker for clip in spare if clip.language == language)
        for speaker in random.permutation([name for name, _ in counts.most_common(TALKATIVE)])[:speakers]:
            corpus += [replace(clip, split="train") for clip in spare if clip.speaker == speaker][:MOST_CLIPS]
    used = {clip.speaker for clip in corpus}
    others = speakers_in_turn([clip for clip in spare if clip.speaker not in used], MOST_UNLABELLED)
    own = [clip for clip in others if clip.language in languages]
    foreign = [clip for clip in others if clip.language not in languages]
    return corpus, {
        "unlabelled": own,
        "a third out of set": own + foreign[: len(own) // 2],
        "two languages": [clip for clip in own if clip.language in languages[:2]],
        "all out of set": foreign,
    }


def error_of(work, *options, **details):
    (work.parent / "log").write_text(toy.recipe(work, *options, **details))
    return toy.results((work / "exp/results.tsv").read_text())["fusion", "test", "all"]["error"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, nargs="+", default=range(6))
    parser.add_argument("--speakers", type=int, default=3)
    parser.add_argument("--pools", type=int, default=4, help="how many of the pools to try")
    parser.add_argument("--recipe", type=Path, default=toy.ROOT / "run.sh", help="another checkout's")
    parser.add_argument("work", type=Path)
    parser.add_argument("options", nargs="*")
    args, clips, table = parser.parse_args(), all_clips(), []
    for seed in args.draws:
        folder = args.work.absolute() / str(seed)
        folder.mkdir(parents=True, exist_ok=True)
        corpus, pools = draw(clips, seed, args.speakers)
        write_list(folder / "corpus.tsv", corpus)
        options = [folder / "work", "--corpus", folder / "corpus.tsv", *QUICK, *args.options]
        errors = {"labelled": error_of(*options, script=args.recipe)}
        for name, pool in list(pools.items())[: args.pools]:
            (folder / "pool.txt").write_text("".join(f"{clip.source.location}\n" for clip in pool))
            errors[name] = error_of(*options, "--unlabelled", folder / "pool.txt")
        table.append(list(errors.values()))
        print(f"draw {seed}, {len(pools['unlabelled'])} unlabelled clips: {errors}", flush=True)
    print("mean:", dict(zip(errors, np.mean(table, axis=0).round(1).tolist(), strict=True)))


if __name__ == "__main__":
    main()
