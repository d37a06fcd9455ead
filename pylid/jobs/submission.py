"""An array job's name, folder and record, which let it be cancelled even after its runner has died."""

import json
import os
import re
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pylid.errors import PylidError
from pylid.files import write_lines
from pylid.jobs.node import ARGUMENTS
from pylid.jobs.schedulers import SCHEDULERS, Scheduler, SchedulerError, call
from pylid.progress import log

RECORDS = "PYLID_JOB_RECORDS"
NAME = re.compile(r"pylid-[0-9a-f]{16}")
LEFTOVER_SECONDS = 90  # Slurm allows a task 30 s between SIGTERM and SIGKILL


@dataclass(frozen=True)
class Submission:
    scheduler: Scheduler
    name: str
    parent: Path

    @property
    def folder(self) -> Path:
        return self.parent / self.name

    @property
    def record(self) -> Path | None:
        return Path(os.environ[RECORDS], self.name).absolute() if os.environ.get(RECORDS) else None

    def prepare(self, arguments: list[str]) -> None:
        """Comes before submitting, so that there is no moment at which a job has no record."""
        if self.record:
            self.record.parent.mkdir(parents=True, exist_ok=True)
            facts = {
                "scheduler": self.scheduler.kind,
                "clusters": self.scheduler.clusters,
                "parent": str(self.parent),
                "record": str(self.record),
            }
            write_lines(self.record, [json.dumps(facts)])
        self.folder.mkdir(parents=True)
        write_lines(self.folder / ARGUMENTS, [json.dumps(arguments)])

    def cancel(self, seconds: float) -> None:
        """Cancel the job and wait until it is gone. If it stays for `seconds`, so does its record."""
        shutil.rmtree(self.folder, ignore_errors=True)  # from now on no task can begin
        command = self.scheduler.cancel_command(self.name)
        deadline = time.monotonic() + seconds
        pause = 0.25
        while True:
            with suppress(SchedulerError):  # qdel fails when there is nothing left to cancel
                call(command)
            time.sleep(pause)
            try:
                if not any(entry.live for entry in self.scheduler.entries(self.name)):
                    return self.forget()
                trouble = "the scheduler still lists it"
            except SchedulerError as error:
                trouble = str(error)
            if time.monotonic() > deadline:
                raise PylidError(
                    f"job {self.name} may still be running ({trouble}); run `{' '.join(command)}`"
                )
            pause = min(2, pause * 1.5)

    def forget(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        if self.record:
            self.record.unlink(missing_ok=True)


def new_submission(scheduler: Scheduler, parent: Path) -> Submission:
    """Its folder is new, so no status from an earlier run or try can be taken for one of its own."""
    return Submission(scheduler, f"pylid-{os.urandom(8).hex()}", parent.absolute())


def cancel_leftovers() -> None:
    """Cancel the jobs whose runners were killed."""
    if not os.environ.get(RECORDS):
        raise PylidError(f"set {RECORDS} to the folder in which the runners recorded their jobs")
    for record in Path(os.environ[RECORDS]).glob("pylid-*"):
        if NAME.fullmatch(record.name):
            _cancel_recorded(record)


def _cancel_recorded(record: Path) -> None:
    remedy = f"once the job is gone, remove {record}"
    try:
        facts = json.loads(record.read_bytes())
        scheduler = SCHEDULERS[facts["scheduler"]](facts.get("clusters", ""))
        submission = Submission(scheduler, record.name, Path(facts["parent"]))
        original = Path(facts["record"])
    except (ValueError, KeyError, TypeError):
        raise PylidError(f"the record of job {record.name} is damaged; {remedy}") from None
    if original.exists() and not original.parent.samefile(record.parent):
        record.unlink()  # this work directory is a copy, and the job belongs to the original
        return
    log(f"Cancelling job {record.name}, which an earlier run left behind.")
    try:
        submission.cancel(LEFTOVER_SECONDS)
    except PylidError as error:
        raise PylidError(f"{error}; {remedy}") from None
