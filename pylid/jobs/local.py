"""Runs tasks on this machine.

Each task has a keeper: a fork of the runner that leads the task's process group, and kills that
group when a pipe from the runner closes. So tasks end with their runner however it dies.
"""

import _thread
import os
import selectors
import signal
import sys
from contextlib import suppress

from pylid.jobs.job import Job
from pylid.jobs.memory import usable_memory
from pylid.jobs.tally import Tally, Ticks
from pylid.jobs.task import run_task, shell_status
from pylid.jobs.watch import TICK, Watch


def run_locally(job: Job, tally: Tally, watch: Watch) -> None:
    pool = Pool(job, watch)
    at_once = min(len(job.tasks), job.count("max_jobs_run") or _cores() // job.count("num_threads") or 1)
    if job.memory() and (memory := usable_memory()) < at_once * job.memory():
        at_once = memory // job.memory() or 1
        tally.warn(
            f"each task asks for {job.memory() >> 20}M of memory and {memory >> 20}M is free; "
            f"running {at_once} at a time"
        )
    # Retries run one at a time, since the likely killer is a lack of memory.
    tally.run(lambda tasks: pool.run(tasks, 1 if tally.retries else at_once))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Pool:
    def __init__(self, job: Job, watch: Watch) -> None:
        self.job, self.watch = job, watch
        self.lifeline, self.runner_end = os.pipe()
        self.keepers: dict[int, tuple[int, int]] = {}  # by the pipe that brings the outcome: task, process
        self.outcomes = selectors.PollSelector()
        signal.signal(signal.SIGTSTP, self._suspend)

    def run(self, tasks: list[int], limit: int) -> Ticks:
        waiting = tasks[::-1]
        try:
            while waiting or self.keepers:
                self.watch.check()
                while waiting and len(self.keepers) < limit:
                    self._start(waiting.pop())
                yield dict(self._collect(ready.fd) for ready, _ in self.outcomes.select(TICK))
        finally:
            for pipe in list(self.keepers):
                self._end(pipe)

    def _collect(self, pipe: int) -> tuple[int, str]:
        outcome = os.fsdecode(os.read(pipe, 65_536))
        task, keeper_status = self._end(pipe)
        return task, outcome or str(keeper_status)

    def _start(self, task: int) -> None:
        pipe, keeper_end = os.pipe()
        keeper = os.fork()
        if keeper == 0:
            try:
                self._keep(task, keeper_end)
            finally:
                os._exit(1)
        os.close(keeper_end)
        with suppress(OSError):  # both sides set the group, since either may run first
            os.setpgid(keeper, keeper)
        self.keepers[pipe] = task, keeper
        self.outcomes.register(pipe, selectors.EVENT_READ)

    def _keep(self, task: int, pipe: int) -> None:
        os.setpgid(0, 0)
        os.close(self.runner_end)
        self.watch.release()
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        for number in (signal.SIGTTIN, signal.SIGTTOU):  # a prompt on the terminal must fail, not hang
            signal.signal(number, signal.SIG_IGN)
        _thread.start_new_thread(self._die_with_runner, ())
        os.write(pipe, os.fsencode(run_task(self.job, task)))

    def _die_with_runner(self) -> None:
        os.read(self.lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    def _end(self, pipe: int) -> tuple[int, int]:
        """Kill whatever is left of a task. Returns the task and its keeper's status."""
        task, keeper = self.keepers.pop(pipe)
        _signal_group(keeper, signal.SIGKILL)
        self.outcomes.unregister(pipe)
        os.close(pipe)
        return task, shell_status(os.waitpid(keeper, 0)[1])

    def _suspend(self, _number: int, _frame: object) -> None:
        """Ctrl-Z reaches only the runner's own group."""
        for _, keeper in self.keepers.values():
            _signal_group(keeper, signal.SIGSTOP)
        os.kill(os.getpid(), signal.SIGSTOP)
        for _, keeper in self.keepers.values():
            _signal_group(keeper, signal.SIGCONT)


def _signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
