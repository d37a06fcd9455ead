"""Runs one task and keeps its log, on this machine or on a node."""

import os
import signal
import sys
import time

from pylid.errors import describe
from pylid.jobs.job import Job

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
SIGNALLED = 128  # bash reports death by signal n as 128 + n
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
CLOSING = "# Accounting:"


def run_task(job: Job, task: int) -> str:
    """The task's outcome: its status in digits, or else a phrase that says what became of it."""
    path = job.log(task)
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)  # noqa: PTH103, PTH120
        log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o666)
        with os.fdopen(log, "wb") as file:
            file.write(os.fsencode(_opening(job.command(task))))
            file.flush()
            status, closing = _execute(job.command(task), log, job.count("num_threads"))
            file.write(closing.encode())
    except OSError as error:
        error.filename = error.filename or path
        return f"failed: {describe(error)}"
    return str(status)


def _opening(command: str) -> str:
    lines = [*command.split("\n"), f"Started at {time.ctime()} on {os.uname().nodename}"]
    return "".join(f"# {line}\n" for line in lines) + "#\n"


def _execute(command: str, log: int, threads: int) -> tuple[int, str]:
    started = time.monotonic()
    shell = os.posix_spawnp(
        "bash",
        ["bash", "-o", "pipefail", "-c", "--", command],
        {**os.environ, **dict.fromkeys(THREAD_VARIABLES, str(threads))},
        file_actions=[
            (os.POSIX_SPAWN_DUP2, log, 1),
            (os.POSIX_SPAWN_DUP2, log, 2),
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        ],
        setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores these, and children would inherit that
    )
    _, ending, usage = os.wait4(shell, 0)
    status = shell_status(ending)
    return status, (
        f"{CLOSING} time={time.monotonic() - started:.2f} threads={threads} "
        f"cpu={usage.ru_utime + usage.ru_stime:.2f} peak_mb={usage.ru_maxrss * RSS_UNIT / 1e6:.0f}\n"
        f"# Finished at {time.ctime()} with status {status}\n"
    )


def shell_status(wait_status: int) -> int:
    code = os.waitstatus_to_exitcode(wait_status)
    return code if code >= 0 else SIGNALLED - code
