"""What the recipe owes a cluster: locks, memory requests, and names that runners leave alone."""

import errno
import fcntl
import os
import subprocess

import numpy as np
import pytest
import soundfile

from pylid.errors import PylidError
from pylid.experiment.arguments import find_runner
from pylid.experiment.lock import lock
from pylid.experiment.memory import megabytes_for
from pylid.experiment.requests import plan_job
from tests import toy
from tests.benchmarks.memory import asked_and_used
from tests.signals import RATE
from tests.toy import QUICK, ROOT, recipe

# In place of NFS, whose flock(2) needs a descriptor that is open for writing.
AS_ON_NFS = """
import errno, fcntl, os
local_flock = fcntl.flock
def flock(descriptor, operation):
    if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
        raise OSError(errno.EBADF, os.strerror(errno.EBADF))
    local_flock(descriptor, operation)
    print("locked as on NFS", file=__import__("sys").stderr)
fcntl.flock = flock
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{text}\n")
    path.chmod(0o755)
    return path


def test_a_first_run_takes_both_its_locks_as_nfs_demands(tmp_path):
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    for name in ("run.sh", "path.sh", "pyproject.toml", "conf", "utils", "pylid"):
        (checkout / name).symlink_to(ROOT / name)
    script(checkout / ".venv/bin/pip", "")
    script(checkout / ".venv/bin/python", f'[[ $2 == pip ]] || exec "{ROOT}/.venv/bin/python" "$@"')
    script(checkout / "local/prepare_data.sh", "mkdir data && touch data/sets")
    (tmp_path / "sitecustomize.py").write_text(AS_ON_NFS)
    details = {"script": checkout / "run.sh", "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    output = recipe(tmp_path / "work", "--corpus", tmp_path, "--stop-stage=0", **details)
    assert output.count("locked as on NFS") == 2


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EAGAIN])
def test_a_file_system_with_no_locks_is_told_from_another_run(number, monkeypatch, capsys):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", flock)
    if number == errno.EAGAIN:
        with pytest.raises(PylidError, match="another run is using work"):
            lock(9, "work", 0)
    else:
        lock(9, "work", 0)
        assert "work is on a file system with no locks" in capsys.readouterr().err


def test_a_test_set_may_be_called_jobs(tmp_path):
    corpus = toy.make_corpus(tmp_path / "audio", ("de", "en"), (2, 1, 0))
    other = toy.make_corpus(tmp_path / "JOB", ("de", "en"), (0, 0, 1), seed=1000)
    options = ["--test", f"JOBS={other}", "--test-share=0", "--systems=ml", "--vtln=false", "--stop-stage=2"]
    recipe(tmp_path, "--corpus", corpus, *options, "--nj=2")
    assert len((tmp_path / "data/JOBS/feats.scp").read_text().splitlines()) == 4


def test_the_recipes_runner_wins_over_that_of_the_checkout_that_it_is_called_from(tmp_path, monkeypatch):
    other, sites = (script(tmp_path / "utils" / name, "") for name in ("run_local", "queue.pl"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYLID_ROOT", str(ROOT))
    assert find_runner("utils/run_local") == [str(ROOT / "utils/run_local")]
    assert find_runner("./utils/run_local") == [str(other)]
    assert find_runner("utils/queue.pl") == [str(sites)]


@pytest.mark.parametrize("given", ["--mem 8G", "--mem=8G"])
def test_the_users_mem_wins(given):
    assert plan_job("", f"queue.pl {given}", "lid-est")["job_runner"] == ["queue.pl", *given.split()]
    assert plan_job("", "queue.pl", "lid-est")["job_runner"] == ["queue.pl", "--mem", "400M"]


@pytest.mark.parametrize(
    ("program", "clips", "seconds", "measured"),  # the peaks in docs/clusters.md and docs/speed.md
    [
        ("check-audio", 200_000, 2.16, 188),
        ("find-speech", 180_000, 2.16, 284),
        ("compute-features", 1, 3600, 297),
    ],
)
def test_a_request_grows_with_the_corpus(tmp_path, program, clips, seconds, measured):
    (tmp_path / "utt2lang").write_text("clip de\n" * clips)
    (tmp_path / "utt2dur").write_text(f"clip {seconds}\n" * clips)
    (tmp_path / ".listing").write_text("clip\n" * clips)
    argument = tmp_path / ".listing" if program == "check-audio" else tmp_path
    growth = megabytes_for(program, [str(argument)]) - megabytes_for(program, [])
    assert measured - 90 <= growth <= 3 * measured  # a job on a toy corpus takes 90 MB


@pytest.mark.full
def test_no_job_takes_more_memory_than_it_asked_for(tmp_path):
    corpus = toy.make_corpus(tmp_path / "audio")
    soundfile.write(corpus.with_name("long.wav"), np.tile(toy.clip("de", 5, 10), 85), RATE)
    corpus.write_text(corpus.read_text() + "long.wav\tde\tlong\ttrain\n")
    options = ["--ml-gaussians=1024", "--mmi-init=ml", "--mmi-iterations=0", "--units=128", "--nj=1"]
    jobs = asked_and_used(tmp_path / "work", "--corpus", corpus, *QUICK, *options)
    assert len(jobs) > 40
    assert [job for job in jobs if not job[2] <= job[1] <= 2000] == []


def test_an_old_bash_is_turned_away():
    text = (
        (ROOT / "utils/common.sh").read_text().replace("BASH_VERSINFO", "version")
    )  # bash's own is read-only
    for version, works in (("3 2", False), ("4 3", False), ("4 4", True), ("5 0", True)):
        done = subprocess.run(["bash", "-c", f"version=({version})\n{text}"], capture_output=True, text=True)
        assert (done.returncode == 0, "bash 4.4 or later is needed" in done.stderr) == (works, not works)
