"""The tests that test_cluster.py runs beside each real scheduler."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

KIND = os.environ["PYLID_TEST_SCHEDULER"]
SGE = KIND == "sge"
SUBMIT, LIST, CANCEL = ("qsub", "qstat", "qdel") if SGE else ("sbatch", "squeue", "scancel")


@pytest.fixture
def kind():
    return KIND


@pytest.fixture(autouse=True)
def nothing_is_left(work):
    yield
    work.wait_for(lambda: not queued())
    assert not [*work.path.rglob("pylid-*")]


def output(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def queued():
    """The job number of each task in the queue."""
    rows = output("qstat", "-g", "d").splitlines()[2:] if SGE else output("squeue", "-hro", "%F").split()
    return [row.split()[0] for row in rows]


def cancel(member):
    job = queued()[0]
    output(CANCEL, f"{job}.{member}" if SGE else f"{job}_{member}")


def cancel_leftovers(work, records):
    env = work.env | {"PYLID_JOB_RECORDS": str(records)}
    output(sys.executable, "-m", "pylid.jobs", "cancel-leftovers", env=env)


def test_options_reach_the_scheduler_and_the_task(work):
    request = "qstat -j $JOB_ID" if SGE else "echo mem_free=${SLURM_MEM_PER_NODE}M"
    line = f"echo ${{NSLOTS:-$SLURM_CPUS_PER_TASK}} $OMP_NUM_THREADS; pylid --version && {request}"
    assert work.run("--mem", "0.125G", "--num-threads", 2, "log/a.log", "eval", line) == ""
    assert "2 2" in work.lines("log/a.log") and "mem_free=128M" in (work / "log/a.log").read_text()


def test_tasks_at_once_and_high_numbers(work):
    line = "mkdir busy && sleep 1 && rmdir busy && echo JOB >>ran"
    work.run("--max-jobs-run", 1, "JOB=90001:90002", "JOB.log", *line.split())
    assert sorted(work.lines("ran")) == ["90001", "90002"]


def test_a_failure_is_named_and_cancels_the_rest(work):
    line = "[ JOB = 1 ] || sleep 100; echo no good; (exit 100) | cat"
    said = work.run("JOB=1:4", "JOB.log", *line.split(), status=1)
    assert said == f"run_{KIND}: error: task 1 (log: 1.log) failed with status 100: no good\n"
    assert not queued()


def test_a_task_cancelled_while_running_is_retried_alone(work):
    line = "echo JOB >>ran; [ JOB = 2 ] || [ -e pid.JOB ] ||"
    runner = work.start("--status-wait", 1, "JOB=1:2", "JOB.log", *line.split(), *work.STAY)
    task = work.staying(1)
    cancel(1)
    assert "task 1 (log: 1.log) was killed" in work.finish(runner)
    assert sorted(work.lines("ran")) == ["1", "1", "2"]
    work.wait_until_gone(task)


def test_retries_are_bounded(work):
    said = work.run("--max-retries", 1, "a.log", "echo", ">>ran;", "kill", "-9", "$$", status=1)
    assert "on try 2 of 2" in said and len(work.lines("ran")) == 2


def test_a_task_cancelled_while_pending_fails_despite_an_old_log(work):
    (work / "2.log").write_text("# Finished with status 0\n")
    runner = work.start("--status-wait", 1, "--max-jobs-run", 1, "JOB=1:2", "JOB.log", *work.STAY)
    task = work.staying(1)
    cancel(2)
    assert "task 2 (log: 2.log) left the queue without starting" in work.finish(runner, 1)
    assert "status 0" not in (work / "2.log").read_text()
    work.wait_until_gone(task)


def test_a_task_that_can_never_start(work):
    request, reason = (
        (["-i", "/no/such"], "/no/such") if SGE else (["--num-threads", 4000], "PartitionConfig")
    )
    said = work.run(*request, "--pending-wait", 3, "a.log", "true", status=1)
    assert "the job (log: a.log) cannot start" in said and reason in said


def test_a_refused_job(work):
    said = work.run("-q" if SGE else "-p", "nowhere", "a.log", "true", status=1)
    assert f"{SUBMIT} said: " in said and "nowhere" in said and said.count("\n") == 1


def test_an_interrupt_cancels(work):
    runner = work.start("JOB=1:4", "JOB.log", *work.STAY)
    task = work.staying(1)
    os.killpg(runner.pid, signal.SIGINT)
    assert work.finish(runner, -signal.SIGINT) == ""
    assert not queued()
    work.wait_until_gone(task)


def test_leftovers_are_cancelled_and_other_jobs_are_not(work, tmp_path):
    runner = work.start("JOB=1", "JOB.log", *work.STAY)
    task = work.staying(1)
    runner.kill()
    ours = queued()
    output(SUBMIT, "-h" if SGE else "--hold", input="#!/bin/bash\n")
    cancel_leftovers(work, shutil.copytree(work.records, tmp_path / "copy"))
    assert len(queued()) == 2
    cancel_leftovers(work, work.records)
    (other,) = queued()
    assert other not in ours
    work.wait_until_gone(task)
    output(CANCEL, other)


def test_a_scheduler_that_briefly_does_not_answer(work):
    silent = "{ echo Socket timed out >&2; exit 1; }"
    work.wrap(SUBMIT, f'mkdir submitted 2>/dev/null && {{ $real "$@"; {silent}; }}; $real "$@"')
    work.wrap(LIST, f'mkdir listed 2>/dev/null && {silent}; $real "$@"')
    assert "trying again" in work.run("a.log", "echo", ">>ran;", "sleep", 3)
    assert len(work.lines("ran")) == 1


def test_a_scheduler_that_stays_silent(work):
    work.wrap(SUBMIT, "echo Unable to contact the controller >&2; exit 1")
    assert "has not answered for 1 s" in work.run("--scheduler-wait", 1, "a.log", "true", status=1)


def test_a_status_that_arrives_after_the_task_has_left_the_list(work):
    work.wrap(LIST, "echo '<job_info/>'")
    assert work.run("--status-wait", 30, "a.log", "sleep", 3) == ""


def test_an_array_past_the_sites_limit(work):
    refusal = "you tried to submit a job with more than 2 tasks" if SGE else "Invalid job array specification"
    work.wrap(SUBMIT, f'[[ $* =~ [\\ =]1-[3-9] ]] && {{ echo {refusal} >&2; exit 1; }}; $real "$@"')
    work.run("JOB=1:4", "JOB.log", "echo", "JOB", ">>ran")
    assert sorted(work.lines("ran")) == ["1", "2", "3", "4"]
