import os
import signal
import subprocess
import sys
import time

import pytest

import pylid as library
from tests import toy


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def session_of(leader):
    """The commands that still run in a session."""
    table = subprocess.run(["ps", "-o", "stat=,args=", "-s", str(leader)], capture_output=True, text=True)
    return [line for line in table.stdout.splitlines() if not line.startswith("Z")]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_adapt_leaves_no_job(tmp_path, number):
    data = tmp_path / "data"
    data.mkdir()
    model = toy.ROOT / "tests/released/format1.lid"
    languages = library.load(model).languages
    (data / "wav.scp").write_text("".join(f"{name} sleep 100 |\n" for name in languages))
    (data / "utt2lang").write_text("".join(f"{name} {name}\n" for name in languages))
    command = [sys.executable, "-m", "pylid", "adapt", model, data, tmp_path / "new.lid"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, start_new_session=True, env=environment) as process:
        wait_for(lambda: any(line.endswith("sleep 100") for line in session_of(process.pid)))
        process.send_signal(number)
    wait_for(lambda: not session_of(process.pid))
    assert number == signal.SIGKILL or list(tmp_path.iterdir()) == [data]
