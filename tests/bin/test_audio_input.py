"""The ways by which audio reaches identify, timeline and stream."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import pylid as library
from tests import toy
from tests.signals import RATE

MODEL = toy.ROOT / "tests/released/format1.lid"


@pytest.fixture
def call(tmp_path):
    soundfile.write(tmp_path / "call.wav", np.c_[toy.clip("en", 902), toy.clip("de", 903)], RATE, "ULAW")
    return tmp_path / "call.wav"


def answers(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_pipes_are_read_once_for_all_their_channels(pylid, call):
    fifo = call.with_name("fifo")
    os.mkfifo(fifo)
    with subprocess.Popen(["cp", call, fifo]):
        arguments = "--format=json", "--channel=each", MODEL, call, fifo, "-"
        rows = answers(pylid("identify", *arguments, input=call.read_bytes(), text=False, timeout=600))
    assert [row.pop("file") for row in rows] == [str(call)] * 2 + [str(fifo)] * 2 + ["-"] * 2
    assert rows == 3 * rows[:2] and rows[0]["llrs"] != rows[1]["llrs"]


def test_answers_for_segments_show_their_times(pylid, call):
    call.with_name("list.csv").write_text("path,start,end\ncall.wav,0.5,2\ncall.wav,2,\n")
    table = pylid("identify", MODEL, call.with_name("list.csv")).stdout
    assert [line.split("\t")[3:] for line in table.splitlines()] == [
        ["start", "end"],
        ["0.50", "2.00"],
        ["2.00", "3.60"],
    ]


def test_stream_takes_an_encoding_and_refuses_a_file(pylid, call):
    frames = soundfile.info(call).frames
    arguments = "--encoding=ulaw", "--channels=2", "--channel=1", "--threshold=1", "--format=json", MODEL
    (row,) = answers(pylid("stream", *arguments, input=call.read_bytes()[-2 * frames :], text=False))
    heard = soundfile.read(call, round(row["seconds"] * RATE), dtype="int16")[0][:, 1]
    assert row["llrs"] == library.load(MODEL).identify(heard, RATE).llrs
    refused = pylid("stream", MODEL, input=call.read_bytes(), text=False, fails=True)
    assert b"is an audio file" in refused.stderr


def test_identify_needs_no_call_that_only_linux_has(call):
    names = "sched_getaffinity sched_setaffinity memfd_create pipe2 posix_fadvise posix_fallocate O_TMPFILE"
    script = f"import os; [delattr(os, name) for name in {names.split()}]; import pylid.__main__"
    command = [sys.executable, "-c", script, "identify", MODEL, *[call] * 4]
    assert len(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()) == 5
