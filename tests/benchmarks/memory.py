"""Runs the recipe, and prints for each program the job that came nearest to its --mem.

python -m tests.benchmarks.memory WORK RUN_OPTION...
"""

import re
import shlex
import sys
from pathlib import Path

from tests.toy import ROOT, recipe

METER = """#!/usr/bin/env bash
printf '%s\\t' "$@" >>requests && echo >>requests
exec {runner} "$@"
"""


def asked_and_used(work, *options):
    """For each job: its program, and the MB that it asked for and that it took."""
    work.mkdir(parents=True, exist_ok=True)
    (work / "meter").write_text(METER.format(runner=shlex.quote(str(ROOT / "utils/run_local"))))
    (work / "meter").chmod(0o755)
    recipe(work, "--cmd", shlex.quote(str(work / "meter")), *options)
    jobs = []
    for request in (work / "requests").read_text().splitlines():
        asked, log, program = re.match(r"--mem\t(\d+)M\t(?:JOB\S*\t)?(.*?)\tpylid\t(\S+)", request).groups()
        for file in work.glob(re.sub(r"\.JOB\w*\.log$", ".[0-9]*.log", log)):
            jobs.append((program, int(asked), int(re.search(r"peak_mb=(\d+)", file.read_text())[1])))
    return jobs


if __name__ == "__main__":
    jobs = asked_and_used(Path(sys.argv[1]).absolute(), *sys.argv[2:])
    nearest = {job[0]: job for job in sorted(jobs, key=lambda job: job[2] / job[1])}
    print("| program | asked, MB | took, MB |\n|---|--:|--:|")
    for program, asked, used in sorted(nearest.values()):
        print(f"| {program} | {asked} | {used} |")
