import os
import signal
import subprocess
import sys
import time

import pytest

import pylid as library
from pylid.bin._workers import for_each
from pylid.io.audio import Source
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
    command = [sys.executable, "-m", "pylid", "adapt", model, data / "wav.scp", tmp_path / "new.lid"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, start_new_session=True, env=environment) as process:
        wait_for(lambda: any(line.endswith("sleep 100") for line in session_of(process.pid)))
        process.send_signal(number)
    wait_for(lambda: not session_of(process.pid))
    assert number == signal.SIGKILL or list(tmp_path.iterdir()) == [data]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_to_identify_leaves_no_worker(tmp_path, number):
    endless = "while echo; do sleep 0.2; done"
    (tmp_path / "wav.scp").write_text("".join(f"{key} {endless} |\n" for key in "abcd"))
    model = toy.ROOT / "tests/released/format1.lid"
    command = [sys.executable, "-m", "pylid", "identify", "--nj=2", model, tmp_path / "wav.scp"]
    with subprocess.Popen(command, start_new_session=True) as process:
        wait_for(lambda: sum(line.endswith("sleep 0.2") for line in session_of(process.pid)) == 2)
        process.send_signal(number)
    wait_for(lambda: not session_of(process.pid))


@pytest.mark.parametrize("cores", [1, 3])
def test_a_clip_that_exhausts_memory_spoils_no_other(cores):
    def answer(name):
        if name in ("0", "6", "7", "59"):
            os.kill(os.getpid(), signal.SIGKILL)  # as the system does
        return bytes(1 << 60) if name == "20" else name

    sources = [Source(str(number)) for number in range(60)]
    results = list(for_each(lambda _, source: source.location, answer, sources, cores, lambda: None))
    for number, result in zip(range(60), results, strict=True):
        if number in (0, 6, 7, 20, 59):
            assert str(result).startswith(f"{number}: ") and "memory" in str(result)
        else:
            assert result == str(number)
