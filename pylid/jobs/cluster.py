"""Runs tasks as array jobs on Grid Engine or Slurm."""

import shutil
import time
from pathlib import Path

from pylid.errors import PylidError
from pylid.jobs.array import Array
from pylid.jobs.job import Job
from pylid.jobs.node import node_script
from pylid.jobs.schedulers import (
    NO_ANSWER,
    SCHEDULERS,
    TOO_MANY_TASKS,
    Entry,
    Phase,
    Scheduler,
    SchedulerError,
    call,
)
from pylid.jobs.site import Site, find_site, read_site
from pylid.jobs.submission import Submission, new_submission
from pylid.jobs.tally import Tally, Ticks
from pylid.jobs.watch import TICK, Watch

LARGEST_ARRAY = 1000  # what Slurm allows by default; halved for as long as a site refuses it
CANCEL_SECONDS = 10  # after a failure, whose report must not wait long
RETRY_CANCEL_SECONDS = 90
IDLE_SECONDS = 30


class NotSubmitted(PylidError):
    """Nothing went into the queue, so there is nothing to cancel."""


def run_on_cluster(kind: str, job: Job, tally: Tally, watch: Watch) -> None:
    scheduler = SCHEDULERS[kind]
    site = read_site(Path(job.options["config"]) if "config" in job.options else find_site(scheduler.config))
    job.options = site.defaults | job.options
    job.check()
    tally.run(Cluster(scheduler, site, job, tally, watch).run)


class Cluster:
    def __init__(self, scheduler: type[Scheduler], site: Site, job: Job, tally: Tally, watch: Watch) -> None:
        self.site = site
        self.job = job
        self.tally = tally
        self.watch = watch
        self.command = [*site.command, *scheduler.base_switches, *site.switches(job)]
        self.scheduler = scheduler(scheduler.clusters_in(self.command))
        self.array_size = LARGEST_ARRAY
        self.silent_since: float | None = None

    def run(self, tasks: list[int]) -> Ticks:
        """One array at a time, so that limits on running and queued tasks hold for the whole job."""
        while tasks:
            submission = new_submission(self.scheduler, Path(self.job.log(tasks[0])).parent)
            queued = True
            try:
                members = self._submit(submission, tasks)
                retries = sum(self.tally.retries.values())
                yield from self._follow(Array(self.job, submission, members))
                if sum(self.tally.retries.values()) > retries:  # a try must be over before the next begins
                    submission.cancel(RETRY_CANCEL_SECONDS)
                queued = False
            except NotSubmitted:
                queued = False
                raise
            finally:
                self._close(submission, queued)
            tasks = tasks[len(members) :]

    def _close(self, submission: Submission, queued: bool) -> None:
        try:
            if queued:
                submission.cancel(CANCEL_SECONDS)
            submission.forget()
        except PylidError as error:
            self.tally.warn(str(error))

    def _submit(self, submission: Submission, tasks: list[int]) -> list[int]:
        """Submit as many of `tasks` as the site takes in one array, and return them."""
        if not shutil.which(self.command[0]):
            remedy = "run this on a submit host, or use utils/run_local"
            raise NotSubmitted(f"{self.command[0]}, which {self.site.path} names, is not on PATH; {remedy}")
        submission.prepare([f"--num-threads={self.job.count('num_threads')}", *self.job.arguments])
        while True:
            self.watch.check()
            members = tasks[: self.array_size]
            at_once = self.job.count("max_jobs_run")
            switches = self.scheduler.array_switches(submission.name, len(members), at_once)
            script = node_script(submission.folder, members, self.scheduler.index_variable)
            try:
                call(self.command + switches, script)
            except SchedulerError as error:
                if TOO_MANY_TASKS.search(str(error)) and len(members) > 1:
                    self.array_size = len(members) // 2
                    continue
                if not NO_ANSWER.search(str(error)):
                    raise NotSubmitted(f"{error}; check the options and {self.site.path}") from None
                self._bear(error)
                self._pause(2)
                if not self._entries(submission):  # it may have gone in all the same
                    continue
            self.silent_since = None
            return members

    def _follow(self, array: Array) -> Ticks:
        began = last_look = last_running = time.monotonic()
        warned = False
        while array.open:
            age = time.monotonic() - began  # the older the job, the less often it is looked at
            self._pause(min(1, max(TICK, age / 60)))
            yield array.reported()
            if not array.open or time.monotonic() - last_look < min(5, 1 + age / 20):
                continue
            entries = self._entries(array.submission)
            last_look = time.monotonic()
            if entries is None:
                continue
            self.silent_since = None
            yield array.missing(entries)
            waiting = [entry for entry in entries if entry.live]
            if not waiting or any(entry.phase is Phase.RUNNING for entry in waiting):
                last_running = last_look
            elif last_look - last_running > IDLE_SECONDS and not warned:
                reason = self.scheduler.explain(array.submission.name, waiting[0])
                self.tally.warn(
                    f"no task of job {array.submission.name} is running ({reason}); still waiting"
                )
                warned = True

    def _entries(self, submission: Submission) -> list[Entry] | None:
        try:
            return self.scheduler.entries(submission.name)
        except SchedulerError as error:
            self._bear(error)
            return None

    def _bear(self, error: SchedulerError) -> None:
        """Put up with a scheduler that does not answer, for a time."""
        patience = self.job.count("scheduler_wait")
        if self.silent_since is None:
            self.silent_since = time.monotonic()
            self.tally.warn(f"{error}; trying again for up to {patience} s")
        elif time.monotonic() - self.silent_since > patience:
            raise PylidError(f"the scheduler has not answered for {patience} s ({error}); try again later")

    def _pause(self, seconds: float) -> None:
        for _ in range(round(seconds / TICK)):
            time.sleep(TICK)
            self.watch.check()
