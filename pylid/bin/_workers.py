"""Answering many clips on all cores."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from pylid.errors import PylidError, describe
from pylid.io.audio import Source
from pylid.options import Parser, bounded

Loaded = TypeVar("Loaded")
Result = TypeVar("Result")
CLIPS_A_BATCH = 16
_task: Any = None  # what forked workers run; they inherit it, and the model with it


def add_cores_option(parser: Parser) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    parser.option("--nj", cores, "processes", type=bounded(int, 1))


def run_script(command: list[str]) -> int:
    """Run a script in the process group of a keeper, which kills the group when its pipe from here closes."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that callers clean up
    keep = ["bash", "-c", "read -r; kill -KILL 0"]
    with subprocess.Popen(keep, stdin=subprocess.PIPE, process_group=0) as keeper:
        return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, process_group=keeper.pid)


def _attempt(source: Source) -> Any:
    read, answer = _task
    try:
        loaded = read(source)
    except (PylidError, OSError) as error:
        return PylidError(describe(error))
    return answer(loaded)


def for_each(
    read: Callable[[Source], Loaded],
    answer: Callable[[Loaded], Result],
    sources: Sequence[Source],
    cores: int,
) -> Iterator[Result | PylidError]:
    """Each clip's answer in order, or why it cannot be read. A failure to answer is the model's, and ends all."""
    global _task
    _task = read, answer
    yield from map(_attempt, sources[:1])  # loads kernels and weights once, before the fork
    if cores == 1 or len(sources) < 4:
        yield from map(_attempt, sources[1:])
        return
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(min(cores, len(sources) - 1), multiprocessing.get_context("fork"))
    try:
        yield from pool.map(
            _attempt, sources[1:], chunksize=max(1, min(CLIPS_A_BATCH, len(sources) // cores // 8))
        )
    except BrokenProcessPool:
        raise PylidError(
            "a worker was killed, perhaps for lack of memory; run again with a lower --nj"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
