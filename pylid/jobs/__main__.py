"""usage: utils/run_{local,sge,slurm} [OPTIONS] [JOB=1:n] LOG COMMAND...

Runs COMMAND in bash once for each task, with JOB replaced by the task's number in LOG and COMMAND.

  --mem SIZE          the memory that a task needs, such as 500M or 2G
  --num-threads N     the cores that a task uses (default: 1)
  --max-jobs-run N    the most tasks at once (default here: as many as cores and memory allow)
  --max-retries N     how often a task that was killed from outside is run again (default: 2)
  --config FILE       the site's settings (default: conf/queue.conf or conf/slurm.conf)

docs/clusters.md has the other options.

Example:
  utils/run_local --mem 1G JOB=1:4 log/count.JOB.log sort part.JOB \\| uniq -c \\> counts.JOB
"""

import os
import signal
import sys

from pylid.errors import PylidError, describe
from pylid.jobs.job import Job
from pylid.jobs.tally import Tally
from pylid.jobs.watch import Stopped, Watch


def run_job(kind: str, arguments: list[str]) -> None:
    job = Job(arguments)
    job.check()
    tally = Tally(job, f"run_{kind}")
    try:
        from pylid.jobs.local import run_locally

        run_locally(job, tally, Watch())
    finally:
        tally.hide_progress()


def main(kind: str = "--help", *arguments: str) -> int:
    if {kind, *arguments[:1]} & {"-h", "--help"}:
        print(__doc__, end="")
        return 0
    try:
        run_job(kind, list(arguments))
    except (PylidError, OSError) as error:
        print(f"run_{kind}: error: {describe(error)}", file=sys.stderr)
        return 1
    except Stopped as stop:
        # A calling script goes on after Ctrl-C unless its child dies of the signal.
        signal.signal(stop.signal, signal.SIG_DFL)
        os.kill(os.getpid(), stop.signal)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
