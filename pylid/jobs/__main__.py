"""usage: utils/run_{local,sge,slurm} [OPTIONS] [JOB=1:n] LOG COMMAND...

Runs COMMAND in bash once for each task, with JOB replaced by the task's number in LOG and COMMAND.

  --mem SIZE          the memory that a task needs, such as 500M or 2G
  --num-threads N     the cores that a task uses (default: 1)
  --max-jobs-run N    the most tasks at once (default here: one for each core); fewer if memory is short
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
from pylid.jobs.local import run_locally
from pylid.jobs.tally import Tally
from pylid.jobs.watch import Stopped, Watch

RUNNERS = ("local", "sge", "slurm")


def run_job(kind: str, arguments: list[str]) -> None:
    watch = Watch()
    job = Job(arguments)
    job.check()
    tally = Tally(job, f"run_{kind}")
    try:
        if kind == "local":
            run_locally(job, tally, watch)
        else:
            from pylid.jobs.cluster import run_on_cluster

            run_on_cluster(kind, job, tally, watch)
    finally:
        tally.hide_progress()


def run_command(command: str, arguments: list[str]) -> None:
    if command in RUNNERS:
        run_job(command, arguments)
    elif command == "node" and len(arguments) == 2:
        from pylid.jobs.node import run_on_node

        run_on_node(arguments[0], int(arguments[1]))
    elif command == "cancel-leftovers" and not arguments:
        from pylid.jobs.submission import cancel_leftovers

        cancel_leftovers()
    else:
        raise PylidError(f"expected {', '.join(RUNNERS)} or cancel-leftovers; see --help")


def main(command: str = "--help", *arguments: str) -> int:
    if {command, *arguments[:1]} & {"-h", "--help"}:
        print(__doc__, end="")
        return 0
    try:
        run_command(command, list(arguments))
    except (PylidError, OSError) as error:
        name = f"run_{command}" if command in RUNNERS else command
        print(f"{name}: error: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Stopped as stop:
        # A calling script goes on after Ctrl-C unless its child dies of the signal.
        signal.signal(stop.signal, signal.SIG_DFL)
        os.kill(os.getpid(), stop.signal)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
