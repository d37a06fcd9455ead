"""Times each feature beside its fastest peer, as whole processes on one core, and prints a table.

Needs utils/install_peers.sh, and PYLID_SHARED for real speech. With BENCHMARK_CLOCK=cpu it counts processor
time, for a machine that is busy with other work.

  python -m tests.benchmarks DIR [GROUP...]
"""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.benchmarks import features, gmms, identifying, recipe
from tests.benchmarks.harness import PYTHON, Table, run_once


def phones(table, args):
    from tests.benchmarks.phones import phones  # it brings NumPy into this process, so it comes late

    phones(table, args.dir)


def limits(table, args):
    print(run_once(f"{PYTHON} -m tests.benchmarks.limits open12 {table.peak}", args.dir).output)


def detector(table, args):
    command = f"{PYTHON} -m tests.benchmarks.speech_or_not speed test.list"
    print(f"\n{run_once(command, args.dir).output}")


GROUPS = {
    "start-up": lambda table, args: features.start_up(table, args.dir),
    "features": lambda table, args: features.features(table, args.dir),
    "statistics": lambda table, args: gmms.statistics(table, args.dir),
    "scoring": lambda table, args: gmms.scoring(table, args.dir),
    "identify": lambda table, args: identifying.fast_identify(table, args.dir),
    "pretrained": lambda table, args: identifying.with_whisper(table, args.dir),
    "phones": phones,
    "limits": limits,
    "detector": detector,
    "recipe": lambda table, args: recipe.recipe(args.dir),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dir", type=lambda name: Path(name).resolve(), help="keeps the inputs between runs")
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; by default all")
    args = parser.parse_intermixed_args()
    if unknown := set(args.groups) - GROUPS.keys():
        parser.error(f"there is no group {unknown.pop()}")
    args.dir.mkdir(parents=True, exist_ok=True)
    if not (args.dir / "frames").exists():
        subprocess.run([sys.executable, "-m", "tests.benchmarks.inputs", args.dir], check=True)
    recipe.train_open12(args.dir)
    table = Table(args.dir)
    for group in args.groups or GROUPS:
        GROUPS[group](table, args)


main()
