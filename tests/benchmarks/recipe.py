"""The whole recipe on every core: where its time goes, and what a second job gains."""

import os
import re
import shlex
from collections import Counter
from itertools import pairwise
from pathlib import Path

from tests.benchmarks.harness import PYLID, ROOT, run_once

RUN = shlex.quote(str(ROOT / "run.sh"))
TWELVE_HOURS = f"""{PYLID} make-demo --languages=de,nl,en,es,it,pt,fr,sv,da,pl,cs,ru \
  --minutes=60 --dev-minutes=10 --test-minutes=20 --mobile-noise=0 synthetic"""
# By a pattern for a job's folder and program; the first that fits.
SLICES = {
    "checking audio and end-pointing": "check-audio|find-speech",
    "features, with VTLN and the network": "make-cepstral|compute-features",
    "`bn-...`: training and scoring": "^bn-(?!pooled)",
    "`ml`: training and scoring": "^ml/",
    "MMI passes": "mmi-",
    "background models and MAP": "lid-",
    "HLDA": "hlda-(acc|est)",
    "ergodic HMMs: training and scoring": "ehmm",
    "scoring `map`, `mmi` and `hlda`": "^(map|mmi|hlda)/scores",
    "training the seed and the units": "^(transcripts|seed|units)/",
    "`ppr`: MLLR, MAP and scoring": "^ppr/",
    "`pprlm`: n-grams, classifiers and scoring": "^pprlm/",
    "back ends and the report": "",
}


def run(folder, work, *options):
    return run_once(f"{RUN} --dir {work} {shlex.join(options)}", folder, one_core=False)


def train_open12(folder, *options, work="open12"):
    return run(
        folder,
        work,
        f"--corpus={Path(os.environ['PYLID_SHARED'], 'speech/open12.tsv').resolve()}",
        *options,
    )


def stage_seconds(*runs):
    clocks = ([int(each) for each in re.findall(r"^== .*\((\d+) s\)$", one.output, re.M)] for one in runs)
    return [end - start for clock in clocks for start, end in pairwise(clock)]


def slices(work):
    """The jobs' processor seconds."""
    seconds = Counter()
    for log in (work / "exp").glob("**/log/*.log"):
        text = log.read_text()
        job = f"{log.relative_to(work / 'exp')} {text.split()[2]}"
        name = next(name for name, pattern in SLICES.items() if re.search(pattern, job))
        seconds[name] += float(re.search(r"^# Accounting: .*cpu=(\S+)", text, re.M)[1])
    return seconds


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def recipe(folder):
    open12 = stage_seconds(train_open12(folder, "--force=true", "--nj=2"))
    if not (folder / "synthetic/corpus.tsv").exists():
        run_once(TWELVE_HOURS, folder, one_core=False)
    first = run(folder, "twelve", "--corpus=synthetic/corpus.tsv", "--force=true", "--nj=2", "--stop-stage=0")
    one, two = (
        run(folder, "twelve", "--force=true", f"--nj={nj}", "--stage=1", "--stop-stage=6") for nj in (1, 2)
    )
    twelve = stage_seconds(first, two, run(folder, "twelve", "--force=true", "--nj=2", "--stage=7"))

    print(
        f"\nStages 1 to 6 on 12 h: {one.seconds:.0f} s with one job, {two.seconds:.0f} s with two: ", end=""
    )
    print(f"{one.seconds / two.seconds:.2f} times (target 1.8)\n")
    print_row("elapsed seconds in stage", *range(9), "all")
    print_row("---", *["--:"] * 10)
    for name, seconds in (("`open12`", open12), ("12 h", twelve)):
        print_row(name, *seconds, sum(seconds))
    print()
    print_row("processor seconds", "`open12`", "12 h")
    print_row("---", "--:", "--:")
    each = [slices(folder / work) for work in ("open12", "twelve")]
    for name in SLICES:
        print_row(name, *(f"{seconds[name]:.0f} ({seconds[name] / seconds.total():.0%})" for seconds in each))
