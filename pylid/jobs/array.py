"""Finds out what became of an array job's tasks.

Only a task's status file says that it succeeded: the submit commands report success for a
cancelled task. The scheduler's list tells which of the tasks without one are still to come.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from pylid.files import write_lines
from pylid.jobs.job import Job
from pylid.jobs.schedulers import Entry, Phase
from pylid.jobs.submission import Submission
from pylid.jobs.tally import LOST, cause_in

NFS_CACHE_SECONDS = 75  # by default a client may show a folder as it was 60 s ago


class Array:
    def __init__(self, job: Job, submission: Submission, tasks: list[int]) -> None:
        self.job = job
        self.submission = submission
        self.folder = submission.folder
        self.open = {task: index for index, task in enumerate(tasks, 1)}  # those with no outcome yet
        self.gone_since: dict[int, float] = {}
        self.blocked_since: dict[int, float] = {}  # by member

    def reported(self) -> dict[int, str]:
        """The outcomes that nodes have written since the last call."""
        names = {path.name for path in self.folder.iterdir()}
        outcomes = {}
        for task in list(self.open):
            if f"{task}.status" in names and (text := (self.folder / f"{task}.status").read_bytes()):
                outcomes[task] = os.fsdecode(text).strip()
                del self.open[task]
        return outcomes

    def missing(self, entries: list[Entry]) -> dict[int, str]:
        """The outcomes of tasks that will never write one, going by the scheduler's list."""
        # An array that went in twice has two entries a task, of which a live one counts.
        listed = {entry.member: entry for entry in sorted(entries, key=lambda entry: entry.live)}
        if any(index not in listed or not listed[index].live for index in self.open.values()):
            # Writing makes an NFS client look at the folder afresh, and shows up a full disk.
            write_lines(self.folder / "probe", ["probe"])
        self._time_blocked(list(listed.values()))
        outcomes = self.reported()
        for task, index in list(self.open.items()):
            if outcome := self._fate(task, listed.get(index)):
                self._note_in_log(task, outcome)
                outcomes[task] = outcome
                del self.open[task]
        return outcomes

    def _time_blocked(self, entries: list[Entry]) -> None:
        """A reason counts while it lasts unbroken. Tasks ask alike, so it does not while one of them runs."""
        now, running = time.monotonic(), any(entry.phase is Phase.RUNNING for entry in entries)
        blocked = [entry.member for entry in entries if entry.phase is Phase.BLOCKED and not running]
        self.blocked_since = {member: self.blocked_since.get(member, now) for member in blocked}

    def _fate(self, task: int, entry: Entry | None) -> str:
        if entry and entry.member in self.blocked_since:
            patience = self.job.count("pending_wait")
            if time.monotonic() - self.blocked_since[entry.member] >= patience:
                remedy = "check the options and the site's settings, or raise --pending-wait"
                return f"cannot start ({entry.detail}, for {patience} s); {remedy}"
        if entry and entry.phase is Phase.STUCK:
            reason = self.submission.scheduler.explain(self.submission.name, entry)
            return f"cannot start ({reason}); check the options and the site's settings"
        if entry and entry.phase is Phase.UNREACHABLE:  # no retry, since the task may yet be writing
            overdue = self._gone_for(task) >= self.job.count("scheduler_wait")
            return f"is in {entry.detail}, whose node does not answer; tell the site" if overdue else ""
        if entry and entry.live:
            self.gone_since.pop(task, None)
            return ""
        patience = self.job.count("status_wait")
        if entry and entry.phase is Phase.SUCCEEDED:  # so the status was written, and is on its way
            patience = max(patience, NFS_CACHE_SECONDS)
        if self._gone_for(task) < patience:
            return ""
        state = f" ({entry.detail})" if entry else ""
        if self._output(task).exists():
            return f"{LOST}{state}{cause_in(str(self._output(task)))}"
        causes = f"it was cancelled, or the node cannot write to {self.folder.parent}"
        return f"left the queue without starting{state}: {causes}"

    def _gone_for(self, task: int) -> float:
        now = time.monotonic()
        return now - self.gone_since.setdefault(task, now)

    def _output(self, task: int) -> Path:
        return self.folder / f"{task}.out"

    def _note_in_log(self, task: int, outcome: str) -> None:
        """The log of a task that never began is an earlier run's, and is replaced."""
        mode = "ab" if self._output(task).exists() else "wb"
        with suppress(OSError), Path(self.job.log(task)).open(mode) as log:
            log.write(os.fsencode(f"# {time.ctime()}: {self.job.title(task)} {outcome}\n"))
