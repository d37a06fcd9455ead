import os
import pty
import re
import signal
import sys
import termios

import pytest


def test_tasks_and_their_logs(work):
    (work / "pylid").mkdir()
    (work / "pylid/__init__.py").write_text("raise SystemExit('shadowed')")
    assert work.run("JOB=1:3", "log/a.JOB.log", "echo", "JOB", "$HOME's `x`", "|", "tee", "out.JOB") == ""
    assert [work.lines(f"out.{n}") for n in (1, 2, 3)] == [[f"{n} $HOME's `x`"] for n in (1, 2, 3)]
    command, start, _, output, _, end = work.lines("log/a.2.log")
    assert command.startswith("# echo 2 ") and start.startswith("# Started at ")
    assert output == "2 $HOME's `x`" and end.endswith(" with status 0")


def test_the_log_gives_peak_memory(work):
    work.run("a.log", sys.executable, "-c", "b'x' * 100_000_000", "|", "cat")
    assert 100 <= int(re.search(r"time=[\d.]+ .*peak_mb=(\d+)", work.lines("a.log")[-2])[1]) < 150


def test_threads(work):
    work.run("--num-threads", 3, "a.log", "echo", "$OMP_NUM_THREADS$OPENBLAS_NUM_THREADS$MKL_NUM_THREADS")
    assert "333" in work.lines("a.log")


@pytest.mark.parametrize("limit", ["--max-jobs-run=1", "--mem=900T --max-jobs-run=3", "--num-threads=4096"])
def test_limits_on_tasks_at_once(work, limit):
    work.run(*limit.split(), "JOB=1:3", "JOB.log", "bash", "-c", "mkdir busy && sleep 0.05 && rmdir busy")
    assert all(work.lines(f"{n}.log")[-1].endswith("status 0") for n in (1, 2, 3))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["false", "|", "cat"], "failed with status 1\n"),
        (["seq", 20, ";", "exit", 100], "failed with status 100:\n  16\n  17\n  18\n  19\n  20\n"),
        (["echo", "pylid a-b: error: bad", ";", "seq", 9, ";", "false"], "1: pylid a-b: error: bad\n"),
        (["ulimit", "-c", 0, ";", "kill", "-SEGV", "$$"], "died of SIGSEGV\n"),
    ],
)
def test_a_failure_gives_its_cause_and_log(work, command, cause):
    said = work.run("JOB=4", "a.JOB.log", *command, status=1)
    assert said.startswith("run_local: error: task 4 (log: a.4.log) ") and said.endswith(cause)


def test_a_full_disk(work):
    (work / "a.log").symlink_to("/dev/full")
    assert "a.log: No space left on device" in work.run("a.log", "true", status=1)


def test_a_failure_ends_the_other_tasks(work):
    runner = work.start("--max-jobs-run", 2, "JOB=1:3", "JOB.log", *work.STAY)
    first, second = work.staying(1), work.staying(2)
    os.kill(second, signal.SIGUSR1)
    assert "task 2 (log: 2.log) died of SIGUSR1" in work.finish(runner, 1)
    work.wait_until_gone(first)
    assert not (work / "3.log").exists()


@pytest.mark.parametrize("victim", ["$$", "$PPID"])
def test_a_killed_task_is_retried_alone(work, victim):
    line = f"echo JOB >>ran; if [ JOB = 1 ] && mkdir once; then kill -9 {victim}; sleep 9; fi"
    said = work.run("JOB=1:3", "JOB.log", *line.split())
    assert "task 1 (log: 1.log) was killed by SIGKILL; running it again" in said
    assert sorted(work.lines("ran")) == ["1", "1", "2", "3"] and work.lines("ran")[-1] == "1"


def test_retries_are_bounded(work):
    assert "on try 3 of 3" in work.run("a.log", "echo", ">>ran;", "kill", "$$", status=1)
    assert len(work.lines("ran")) == 3


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_tasks_die_with_their_runner(work, send, number):
    runner = work.start("--max-jobs-run", 2, "JOB=1:2", "JOB.log", *work.STAY)
    tasks = work.staying(1), work.staying(2)
    send(runner.pid, number)
    assert work.finish(runner, -number) == ""
    work.wait_until_gone(*tasks)


@pytest.mark.parametrize("script", ['"$@"; :', 'export PYLID_RECIPE_PID=$$; ("$@"; :); :'])
def test_tasks_die_with_the_recipe(work, script):
    recipe = work.start("JOB=1", "JOB.log", *work.STAY, under=["bash", "-c", script, "recipe"])
    task = work.staying(1)
    recipe.kill()
    assert recipe.wait() == -signal.SIGKILL
    work.wait_until_gone(task)


def test_tasks_pause_with_their_runner_and_still_die_with_it(work):
    runner = work.start("JOB=1", "JOB.log", *work.STAY)
    task = work.staying(1)
    for number, state in ((signal.SIGTSTP, "T"), (signal.SIGCONT, "S"), (signal.SIGTSTP, "T")):
        runner.send_signal(number)
        work.wait_for(lambda state=state: work.state(task) == state and work.state(runner.pid) in state + "R")
    runner.kill()
    assert runner.wait() == -signal.SIGKILL
    work.wait_until_gone(task)


def test_a_terminal_gets_a_bar(work):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    runner = work.start("JOB=1:2", "log/acc.JOB.log", *work.STAY, stderr=terminal)
    os.close(terminal)
    assert re.search(rb"acc: .* 0/2 ", os.read(screen, 1000))
    runner.terminate()
    runner.wait()
    os.close(screen)
