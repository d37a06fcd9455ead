"""How to speak to Grid Engine and Slurm. A job is known by its name, which is unique."""

import getpass
import os
import re
import subprocess
from abc import ABC, abstractmethod
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple
from xml.etree import ElementTree

from pylid.errors import PylidError

CALL_SECONDS = 20
NO_ANSWER = re.compile(
    r"timed out|timeout|temporarily|try again|unable to (contact|send message)|commlib|gdi request"
    r"|connect(ion)? (failure|refused)|zero bytes were transmitted|standby mode",
    re.IGNORECASE,
)
TOO_MANY_TASKS = re.compile(r"more than \d+ tasks|Invalid job array specification|MaxSubmit|job submit limit")
# The user's defaults for these commands could hide a job, or ask before cancelling it.
PERSONAL_FILTERS = ("SQUEUE_", "SCANCEL_")


class SchedulerError(PylidError):
    """A scheduler's command failed, or gave no answer."""


class Phase(Enum):
    WAITING = auto()
    RUNNING = auto()
    BLOCKED = auto()  # it waits for a reason that seldom passes
    STUCK = auto()  # it will never start by itself
    UNREACHABLE = auto()  # Grid Engine lists the tasks of a dead node as running for ever
    ENDED = auto()
    SUCCEEDED = auto()


class Entry(NamedTuple):
    """A task in the scheduler's list."""

    member: int  # its place in the array
    phase: Phase
    detail: str

    @property
    def live(self) -> bool:
        return self.phase not in (Phase.ENDED, Phase.SUCCEEDED)


def call(command: list[str], script: str = "") -> str:
    try:
        done = subprocess.run(
            command,
            input=os.fsencode(script),
            capture_output=True,
            timeout=CALL_SECONDS,
            env={name: value for name, value in os.environ.items() if not name.startswith(PERSONAL_FILTERS)},
            start_new_session=True,  # Ctrl-C must not leave it unknown whether a job went in
            close_fds=False,  # nor may a new run take the recipe's lock meanwhile
        )
    except FileNotFoundError:
        raise PylidError(f"{command[0]} is not on PATH; use a submit host, or utils/run_local") from None
    except subprocess.TimeoutExpired:
        raise SchedulerError(f"{command[0]} timed out after {CALL_SECONDS} s") from None
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).decode(errors="replace").split())
        raise SchedulerError(f"{command[0]} said: {said or f'status {done.returncode}'}")
    return done.stdout.decode(errors="replace")


class Scheduler(ABC):
    kind: str
    config: str
    index_variable: str
    # Schedulers expand % or $ in paths, so they are given none: the script finds its own way.
    base_switches: tuple[str, ...]

    def __init__(self, clusters: str = "") -> None:
        self.clusters = clusters  # where jobs go, unless to this host's own

    @staticmethod
    def clusters_in(submit_command: list[str]) -> str:
        return ""

    @abstractmethod
    def array_switches(self, name: str, size: int, at_once: int) -> list[str]:
        """Ask for tasks 1 to `size`, which the scheduler must never run again by itself."""

    @abstractmethod
    def entries(self, name: str) -> list[Entry]: ...

    @abstractmethod
    def cancel_command(self, name: str) -> list[str]: ...

    def explain(self, name: str, entry: Entry) -> str:
        return entry.detail


class GridEngine(Scheduler):
    kind = "sge"
    config = "queue.conf"
    index_variable = "SGE_TASK_ID"
    base_switches = ("-S", "/bin/bash", "-wd", "/", "-o", os.devnull, "-j", "y")

    def array_switches(self, name: str, size: int, at_once: int) -> list[str]:
        limit = ["-tc", str(at_once)] if at_once else []
        return ["-N", name, "-t", f"1-{size}", "-r", "n", "-sync", "n", *limit]

    def entries(self, name: str) -> list[Entry]:
        command = ["qstat", "-xml", "-f", "-ne", "-g", "d", "-s", "a", "-u", getpass.getuser()]
        return parse_qstat(call(command), name)

    def cancel_command(self, name: str) -> list[str]:
        return ["qdel", name]

    def explain(self, name: str, entry: Entry) -> str:
        try:
            reasons = re.findall(r"^error reason.*?\]: (.*)", call(["qstat", "-j", name]), re.MULTILINE)
        except SchedulerError:
            reasons = []
        reason = reasons[0] if reasons else f"`qalter -w p {name}` says why"
        return f"{entry.detail}: {reason}"


def parse_qstat(text: str, name: str) -> list[Entry]:
    try:
        listing = ElementTree.fromstring(text)
    except ElementTree.ParseError:
        listing = None
    if listing is None or listing.tag != "job_info":
        raise SchedulerError(f"qstat gave no list of jobs, but {text[:80]!r}")
    silent_queues = {
        job: queue.findtext("name", "")
        for queue in listing.iter("Queue-List")
        if "u" in queue.findtext("state", "")
        for job in queue.iter("job_list")
    }
    entries = []
    for job in listing.iter("job_list"):
        if job.findtext("JB_name") == name:
            detail = job.findtext("state", "")
            if job in silent_queues:
                phase, detail = Phase.UNREACHABLE, silent_queues[job]
            elif "E" in detail:
                phase = Phase.STUCK
            else:
                phase = Phase.RUNNING if "r" in detail else Phase.WAITING
            entries += [Entry(index, phase, detail) for index in _indices(job.findtext("tasks", ""))]
    return entries


class Slurm(Scheduler):
    kind = "slurm"
    config = "slurm.conf"
    index_variable = "SLURM_ARRAY_TASK_ID"
    base_switches = ("--chdir=/", f"--output={os.devnull}")

    @staticmethod
    def clusters_in(submit_command: list[str]) -> str:
        """As sbatch reads them: the last switch wins, over the environment too."""
        clusters = os.environ.get("SLURM_CLUSTERS") or os.environ.get("SBATCH_CLUSTERS", "")
        for word, following in pairwise([*submit_command, ""]):
            if match := re.fullmatch(r"-M(.*)|--clusters?(?:=(.*))?", word):
                clusters = match[1] or match[2] or following
        return clusters

    def _command(self, program: str, name: str) -> list[str]:
        return [program, f"--name={name}", *([f"--clusters={self.clusters}"] if self.clusters else [])]

    def array_switches(self, name: str, size: int, at_once: int) -> list[str]:
        limit = f"%{at_once}" if at_once else ""
        return [f"--job-name={name}", f"--array=1-{size}{limit}", "--no-requeue"]

    def entries(self, name: str) -> list[Entry]:
        switches = ["-h", "--all", "--array", "--states=all", "--format=%K|%T|%P|%r"]
        return parse_squeue(call(self._command("squeue", name) + switches))

    def cancel_command(self, name: str) -> list[str]:
        return self._command("scancel", name)


SLURM_PHASES = {
    **dict.fromkeys(("RUNNING", "COMPLETING"), Phase.RUNNING),
    **dict.fromkeys(("CANCELLED", "DEADLINE", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"), Phase.ENDED),
    **dict.fromkeys(("BOOT_FAIL", "FAILED", "NODE_FAIL"), Phase.ENDED),
    "COMPLETED": Phase.SUCCEEDED,
}
# None is final: drained nodes give PartitionNodeLimit, and Slurm 23.11 without accounting gives InvalidAccount.
BLOCKING_REASONS = re.compile(
    r"Partition(Config|NodeLimit|TimeLimit)|BadConstraints|DependencyNeverSatisfied|Invalid(Account|QOS)"
    r"|Max\w+PerJob|MaxMemPerLimit|JobHoldMaxRequeue|requeued.held"
)


def parse_squeue(text: str) -> list[Entry]:
    entries = []
    for indices, state, partitions, reason in re.findall(r"^(.*?)\|(\w+)\|(.*?)\|(.*)", text, re.MULTILINE):
        phase = SLURM_PHASES.get(state, Phase.WAITING)
        # With several partitions, the reason may hold for only one of them.
        if phase is Phase.WAITING and "," not in partitions and BLOCKING_REASONS.search(reason):
            phase = Phase.BLOCKED
        detail = state if reason == "None" else f"{state}: {reason}"
        entries += [Entry(index, phase, detail) for index in _indices(indices)]
    return entries


def _indices(text: str) -> list[int]:
    """The members of a list such as 1,3-9:2%4."""
    ranges = re.findall(r"([0-9]+)(?:-([0-9]+)(?::([1-9][0-9]*))?)?", text.partition("%")[0])
    members: list[int] = []
    for first, last, step in ranges:
        members += range(int(first), int(last or first) + 1, int(step or 1))
    return members


SCHEDULERS: dict[str, type[Scheduler]] = {"sge": GridEngine, "slurm": Slurm}
