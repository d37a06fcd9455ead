"""What one real node cannot show: other clusters, and pending reasons that come and go."""

import subprocess
import sys
import time

import pytest

from pylid.jobs.array import Array
from pylid.jobs.job import Job
from pylid.jobs.schedulers import Slurm, parse_squeue
from pylid.jobs.submission import new_submission


@pytest.fixture
def kind():
    return "slurm"


@pytest.fixture
def look(tmp_path, monkeypatch):
    """look(seconds, *states) shows an array of two tasks squeue's list, and gives the tasks that it gave up."""
    submission = new_submission(Slurm(), tmp_path)
    submission.folder.mkdir()
    array = Array(Job(["JOB=1:2", f"{tmp_path}/JOB.log", "true"]), submission, [1, 2])

    def look(seconds, first, second="PENDING|a|JobArrayTaskLimit"):
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: seconds)
            return array.missing(parse_squeue(f"1|{first}\n2|{second}\n"))

    return look


@pytest.mark.parametrize("reason", ["InvalidAccount", "PartitionNodeLimit", "PartitionConfig"])
def test_a_reason_counts_after_ten_unbroken_minutes(look, reason):
    blocked = f"PENDING|a|{reason}"
    assert not look(0, blocked) and not look(599, blocked)
    assert not look(600, "PENDING|a|Resources")
    assert not look(601, blocked) and not look(1200, blocked)
    assert look(1201, blocked)[1].startswith(f"cannot start (PENDING: {reason}, for 600 s)")


def test_a_reason_does_not_count_while_another_task_runs(look):
    assert not any(look(seconds, "PENDING|a|InvalidAccount", "RUNNING|a|None") for seconds in (0, 5000))


@pytest.mark.parametrize(
    ("line", "variables", "clusters"),
    [
        ("--cluster-constraint=x --mem=1M", {}, ""),
        ("-M a,b -p c", {}, "a,b"),
        ("-Ma", {}, "a"),
        ("--clusters a", {}, "a"),
        ("-M a --cluster=b", {"SLURM_CLUSTERS": "c"}, "b"),
        ("", {"SBATCH_CLUSTERS": "a"}, "a"),
        ("", {"SBATCH_CLUSTERS": "a", "SLURM_CLUSTERS": "b"}, "b"),
    ],
)
def test_clusters_are_read_as_sbatch_reads_them(monkeypatch, line, variables, clusters):
    monkeypatch.setattr("os.environ", variables)
    assert Slurm.clusters_in(["sbatch", *line.split()]) == clusters


@pytest.fixture
def far_cluster(work):
    """Its job waits for ever, and is seen and cancelled only by commands that name the cluster."""
    work.wrap("sbatch", "cat >queued")
    work.wrap("squeue", "[[ $* != *--clusters=far* || ! -e queued ]] || echo '1|PENDING|a|PartitionConfig'")
    work.wrap("scancel", "[[ $* != *--clusters=far* ]] || rm queued")


@pytest.mark.parametrize("option", ["-M", "--clusters"])
def test_a_job_is_followed_and_cancelled_on_its_cluster(work, far_cluster, option):
    assert "PartitionConfig" in work.run(option, "far", "--pending-wait", 0, "a.log", "true", status=1)
    assert not (work / "queued").exists()


def test_a_leftover_is_cancelled_on_its_cluster(work, far_cluster):
    runner = work.start("-M", "far", "a.log", "true")
    work.wait_for((work / "queued").exists)
    runner.kill()
    command = [sys.executable, "-m", "pylid.jobs", "cancel-leftovers"]
    subprocess.run(command, cwd=work.path, env=work.env, check=True)
    assert not (work / "queued").exists()
