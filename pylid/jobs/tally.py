"""Judges how tasks ended, for every runner: done, worth another try, or the end of the job."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable, Generator
from contextlib import closing

from pylid.errors import PylidError
from pylid.jobs.job import Job
from pylid.jobs.task import CLOSING, SIGNALLED

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from tqdm import tqdm

# A runner starts tasks, and yields the new outcomes by task at every tick. Closing it ends its tasks.
Ticks = Generator[dict[int, str], None, None]
LOST = "was killed or cancelled"  # opens the outcome of a task that began and left no status
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP)  # a crash would only happen again
TAIL_BYTES = 16_384
TAIL_LINES = 5
SECONDS_BEFORE_BAR = 1.0


class Tally:
    def __init__(self, job: Job, runner: str) -> None:
        self.job = job
        self.runner = runner
        self.done = 0
        self.retries: dict[int, int] = {}
        self.started = time.monotonic()
        self.bar: tqdm | None = None

    def run(self, start: Callable[[list[int]], Ticks]) -> None:
        """Run every task, and then again those that were killed from outside."""
        tasks = list(self.job.tasks)
        while tasks:
            with closing(start(tasks)) as ticks:
                tasks = []
                for outcomes in ticks:
                    tasks += [task for task, outcome in outcomes.items() if not self._settle(task, outcome)]
                    self._show_progress()

    def _settle(self, task: int, outcome: str) -> bool:
        """Whether the task is done; if not, it is to be run again. A failure raises."""
        if outcome == "0":
            self.done += 1
            return True
        if outcome.startswith(LOST):
            self._allow_retry(task, outcome)
            return False
        if not outcome.isdigit():
            raise self._failure(task, outcome)
        number = int(outcome) - SIGNALLED
        if number in FROM_OUTSIDE:
            self._allow_retry(task, f"was killed by {signal.Signals(number).name}")
            return False
        crashed = number in list(signal.Signals)
        ending = f"died of {signal.Signals(number).name}" if crashed else f"failed with status {outcome}"
        raise self._failure(task, ending + cause_in(self.job.log(task)))

    def _allow_retry(self, task: int, event: str) -> None:
        retry = self.retries[task] = self.retries.get(task, 0) + 1
        allowed = self.job.count("max_retries")
        if retry > allowed:
            remedy = "if it ran out of memory or time, raise --mem or split the work into more jobs"
            raise self._failure(task, f"{event} on try {retry} of {retry}; {remedy}")
        self.warn(f"{self._name(task)} {event}; running it again (retry {retry} of {allowed})")

    def _failure(self, task: int, event: str) -> PylidError:
        return PylidError(f"{self._name(task)} {event}")

    def _name(self, task: int) -> str:
        return f"{self.job.title(task)} (log: {self.job.log(task)})"

    def warn(self, message: str) -> None:
        self.hide_progress()
        print(f"{self.runner}: warning: {message}", file=sys.stderr, flush=True)

    def _show_progress(self) -> None:
        if self.bar is not None:
            self.bar.update(self.done - self.bar.n)
        elif time.monotonic() - self.started > SECONDS_BEFORE_BAR and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # no thread, since the local runner forks
            label = self.job.log(self.job.tasks[0]).rpartition("/")[2].partition(".")[0]
            total = len(self.job.tasks)
            self.bar = tqdm(desc=label, total=total, initial=self.done, unit="job", leave=False, miniters=0)

    def hide_progress(self) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None


def cause_in(log: str) -> str:
    """What a log says went wrong, to end a sentence: a program's error line, or else the last lines."""
    try:
        with open(log, "rb") as file:  # noqa: PTH123
            file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
            text = file.read(TAIL_BYTES).decode(errors="replace")
    except OSError:
        return ""
    output = re.sub(r"\A(# .*\n)+#\n", "", text).partition(CLOSING)[0]  # without the runner's own lines
    # In a pipeline the first error is the cause, and later ones follow from it.
    if error := re.search(r"^pylid [\w-]+: error: .*", output, re.MULTILINE):
        return f": {error[0]}"
    lines = [line[-500:] for line in output.splitlines() if line.strip()][-TAIL_LINES:]
    if len(lines) > 1:
        return ":" + "".join(f"\n  {line}" for line in lines)
    return f": {lines[0]}" if lines else ""
