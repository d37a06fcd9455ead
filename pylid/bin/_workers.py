"""Work in other processes, which end with this one however it dies."""

import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from pylid.errors import PylidError, describe
from pylid.io.audio import AudioReader, Source
from pylid.io.spool import Spool
from pylid.options import Parser, bounded

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Loaded = TypeVar("Loaded")
Result = TypeVar("Result")
Batch = list[tuple[int, Any]]  # items with their numbers
CLIPS_A_BATCH = 16
MOST_AHEAD = 10_000  # answers that may wait for a slow clip before them
TOO_BIG = "cut it into segments, use `pylid timeline`, or lower --nj"


def add_cores_option(parser: Parser) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    parser.option("--nj", cores, "processes", type=bounded(int, 1))


def run_script(command: list[str]) -> int:
    """Run a script in the process group of a keeper, which kills the group when its pipe from here closes."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that callers clean up
    keep = ["bash", "-c", "read -r; kill -KILL 0"]
    with subprocess.Popen(keep, stdin=subprocess.PIPE, process_group=0) as keeper:
        return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, process_group=keeper.pid)


def for_each(
    read: Callable[[AudioReader, Source], Loaded],
    answer: Callable[[Loaded], Result],
    sources: Spool[Source] | Sequence[Source],
    cores: int,
    warm_up: Callable[[], object],
) -> Iterator[Result | PylidError]:
    """Each clip's answer in order, or why it has none. Any other failure to answer is the model's, and ends all.

    `warm_up` loads the kernels and weights that several workers will share.
    """
    reader = AudioReader()

    def attempt(source: Source) -> Result | PylidError:
        try:
            try:
                loaded = read(reader, source)
            except (PylidError, OSError) as error:
                return PylidError(describe(error))
            return answer(loaded)
        except MemoryError:
            reader.close()
            return PylidError(f"{source.name}: needs more memory than there is; {TOO_BIG}")

    if len(sources) < 2:
        with reader:
            yield from map(attempt, sources)
        return
    workers = 1 if len(sources) < 4 else cores  # even one is a fork, since the system may kill it
    if workers > 1:
        warm_up()
    for source, result in zip(sources, _in_workers(attempt, sources, workers), strict=True):
        if isinstance(result, ChildProcessError):
            result = PylidError(
                f"{source.name}: its worker was killed, perhaps for lack of memory; {TOO_BIG}"
            )
        yield result


def _in_workers(task: Callable[[Any], Any], items: Spool[Any] | Sequence[Any], workers: int) -> Iterator[Any]:
    """`task` of each item in order, or ChildProcessError for one whose worker died."""
    from multiprocessing import get_context
    from multiprocessing.connection import wait

    context, size = get_context("fork"), max(1, min(CLIPS_A_BATCH, len(items) // workers // 8))
    numbered, waiting = enumerate(items), deque[Batch]()
    processes, results = [], dict[int, Any]()
    batches = dict[Any, Batch]()  # by its pipe, what each worker has still to answer

    def next_batch() -> Batch:
        if waiting:
            return waiting.popleft()
        return list(islice(numbered, size if len(results) < MOST_AHEAD else 0))

    def start(batch: Batch) -> None:
        ours, theirs = context.Pipe()
        batches[ours] = batch
        processes.append(context.Process(target=_work, args=(task, batch, theirs), daemon=True))
        processes[-1].start()
        theirs.close()

    def collect(pipe: Any) -> None:
        index, _ = batches[pipe].pop(0)
        try:
            results[index], failure = pipe.recv()
            if failure:
                raise failure
            if not batches[pipe]:
                batches[pipe] = next_batch()
                pipe.send(batches[pipe])
        except (EOFError, ConnectionError):
            results.setdefault(index, ChildProcessError())
            if rest := batches.pop(pipe):
                waiting.appendleft(rest)
        if batches.get(pipe) == []:
            del batches[pipe]

    try:
        for index in range(len(items)):
            while index not in results:
                while len(batches) < workers and (batch := next_batch()):
                    start(batch)
                for pipe in wait(list(batches)):
                    collect(pipe)
            yield results.pop(index)
    finally:
        for process in processes:
            process.kill()
            process.join()


def _work(task: Callable[[Any], Any], batch: Batch, pipe: "Connection") -> None:
    import traceback

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is the parent's to report
    end_with_parent()
    while batch:
        for _, item in batch:
            try:
                pipe.send((task(item), None))
            except Exception as failure:
                failure.add_note(traceback.format_exc())  # which pickling would lose
                pipe.send((None, failure))
        batch = pipe.recv()


def end_with_parent() -> None:
    """For a forked process to call."""
    from multiprocessing import parent_process
    from threading import Thread

    def watch() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    Thread(target=watch, daemon=True).start()
