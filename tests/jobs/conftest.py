import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Work:
    """A work directory with an awkward name, in which runners are used as the recipe uses them."""

    # A task that notes the number of its process, and stays.
    STAY = ("sh", "-c", "echo $$ >.pid.JOB && mv .pid.JOB pid.JOB && exec sleep 100", "|", "cat")

    def __init__(self, folder, kind):
        self.path = folder / 'it\'s "a" 5%j $HOME, JOB:é'
        self.path.mkdir()
        self.runner = str(ROOT / "utils" / f"run_{kind}")
        self.records = self.path / "records"
        self.env = os.environ | {"PYLID_JOB_RECORDS": str(self.records)}
        self.started = []

    def __truediv__(self, name):
        return self.path / name

    def start(self, *arguments, under=(), **options):
        options = {"stderr": subprocess.PIPE, "start_new_session": True} | options
        command = [*under, self.runner, *map(str, arguments)]
        # A test run in the background inherits an ignored SIGINT.
        process = subprocess.Popen(
            command,
            cwd=self.path,
            env=self.env,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
        self.started.append(process)
        return process

    def finish(self, process, status=0):
        said = process.communicate(timeout=60)[1]
        assert "Traceback" not in said, said
        assert process.returncode == status, said
        return said

    def run(self, *arguments, status=0):
        return self.finish(self.start(*arguments), status)

    def lines(self, name):
        return (self / name).read_text().splitlines()

    def wait_for(self, condition):
        deadline = time.monotonic() + 40
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.03)

    def staying(self, task):
        self.wait_for((self / f"pid.{task}").exists)
        return int(self.lines(f"pid.{task}")[0])

    def state(self, process):
        listed = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True, text=True)
        return listed.stdout.strip()[:1]

    def wait_until_gone(self, *processes):
        self.wait_for(lambda: all(self.state(process) in ("", "Z") for process in processes))

    def wrap(self, program, script):
        """Put `script` before the real program, which it finds in $real."""
        wrapper = self.path.parent / "bin" / program
        wrapper.parent.mkdir(exist_ok=True)
        wrapper.write_text(f"#!/bin/bash\nreal={shutil.which(program)}\n{script}\n")
        wrapper.chmod(0o755)
        self.env["PATH"] = f"{wrapper.parent}:{self.env['PATH']}"


@pytest.fixture
def kind():
    return "local"


@pytest.fixture
def work(tmp_path, kind):
    work = Work(tmp_path, kind)
    yield work
    for process in work.started:
        process.terminate()
        process.wait()
