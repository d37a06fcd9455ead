"""Runs the recipe on a corpus blown up to several sizes, and prints each stage's time and largest job.

The clips are 2.16 s segments of CORPUS's, so 20,000 of them are 12 h. Options after -- go to run.sh.

  python -m tests.benchmarks.scale CORPUS DIR 2000 20000 200000 -- --compress true
"""

import itertools
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from pylid.corpora.lists import write_list
from pylid.corpora.reading import read_corpus
from pylid.io.audio import read_audio
from tests.benchmarks.harness import ROOT

SECONDS, SHIFT = 2.16, 0.01
SHARES = {"train": 0.9, "dev": 0.05, "test": 0.05}
STAGE_OF = {
    "scores": 8,
    "data": 0,
    "vad": 1,
    "feats": 2,
    "mfcc": 2,
    "ml": 3,
    "ubm": 3,
    "map": 3,
    "mmi": 4,
    "hlda": 5,
}
STAGE_OF |= {"ehmm": 6, "hlda-ehmm": 6, "backend": 8, "report": 8}


def blown_up(clips, count):
    for split, share in SHARES.items():
        groups = [
            list(group)
            for _, group in itertools.groupby((c for c in clips if c.split == split), lambda c: c.language)
        ]
        for number in range(round(share * count)):
            group = groups[number % len(groups)]
            repeat, place = divmod(number // len(groups), len(group))
            source = replace(group[place].source, start=repeat * SHIFT, end=repeat * SHIFT + SECONDS)
            yield replace(group[place], source=source, speaker=f"{group[place].speaker}.{repeat}", text="")


def measure(work, options):
    """For each stage: its seconds, its jobs' processor seconds, and its largest job in MB."""
    output = subprocess.run(
        [ROOT / "run.sh", "--dir", work, *options], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    starts = [int(seconds) for seconds in re.findall(r"^== .*\((\d+) s\)$", output, re.MULTILINE)]
    stages = [[later - start, 0.0, 0] for start, later in itertools.pairwise(starts)]
    for log in work.glob("exp/**/log/*.log"):
        parts = log.relative_to(work / "exp").parts
        stage = stages[STAGE_OF.get("scores" if "scores" in parts else parts[0], 7)]
        seconds, megabytes = re.search(r"cpu=(\S+) peak_mb=(\d+)", log.read_text()).groups()
        stage[1:] = stage[1] + float(seconds), max(stage[2], int(megabytes))
    return stages


def main(corpus, folder, *rest):
    sizes, options = (rest[: rest.index("--")], rest[rest.index("--") + 1 :]) if "--" in rest else (rest, ())
    clips = sorted(
        (c for c in read_corpus(corpus) if len(read_audio(c.source, 8000)) > 3 * 8000),
        key=lambda c: c.language,
    )
    print(
        "Each cell: seconds, jobs' processor seconds, largest job in MB.\n\n| clips |",
        *(f"stage {n} |" for n in range(9)),
    )
    print("|--:" * 10 + "|")
    for size in sizes:
        work = Path(folder, size).absolute()
        work.mkdir(parents=True)
        write_list(work / "corpus.tsv", list(blown_up(clips, int(size))))
        cells = (
            f"{wall}, {cpu:.0f}, {peak} |"
            for wall, cpu, peak in measure(work, ["--corpus", work / "corpus.tsv", *options])
        )
        print(f"| {int(size):,} |", *cells, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 3 else sys.exit(__doc__)
