"""Who is served, how much, and what becomes of open work."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from tests import toy
from tests.bin.test_workers import wait_for
from tests.calls import encoded
from tests.service import read_response, serving
from tests.signals import silence

MODEL = toy.ROOT / "tests/released/format1.lid"
CLIP, RAW = encoded(toy.clip("de", 990)), encoded(toy.clip("de", 990), "RAW", "PCM_16")


@pytest.fixture(scope="module")
def service():
    limits = "--max-megabytes=2", "--max-minutes=1", "--max-streams=3", "--max-requests=1"
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(MODEL, "--nj=2", *limits, TMPDIR=scratch) as running,
    ):
        yield running
        assert not os.listdir(scratch)  # noqa: PTH208


def begin_upload(connection, length, start=b""):
    connection.putrequest("POST", "/identify")
    connection.putheader("Content-Length", length)
    connection.endheaders(start)


def refusal(service, query="", **details):
    with pytest.raises(InvalidStatus) as refused, service.call(query, **details):
        pass
    return refused.value.response.status_code


def test_another_address_needs_a_token(pylid):
    assert (
        "PYLID_TOKEN" in pylid("serve", "--host=0.0.0.0", "--port=0", MODEL, fails=True, timeout=120).stderr
    )


def test_a_taken_port_gets_one_line(pylid, service):
    (line,) = pylid("serve", f"--port={service.port}", MODEL, fails=True, timeout=120).stderr.splitlines()
    assert "in use" in line


def test_a_token_guards_all_that_hears_audio():
    with serving(MODEL, "--nj=1", "--languages=en", "--unknown-prior=1e-9", PYLID_TOKEN="sesame") as service:
        right = {"Authorization": "Bearer sesame", "Host": "calls.example.com"}
        for path in ("/identify", "/timeline", "/identify?token=sesame"):
            assert [
                service.ask(path, CLIP, each)[0] for each in ({}, {"Authorization": "Bearer sésame"})
            ] == [401] * 2
        assert service.ask("/identify", CLIP, right)[1]["language"] == "en"
        assert [*service.ask("/identify?languages=de&unknown=false", CLIP, right)[1]["probabilities"]] == [
            "de"
        ]
        assert service.ask("/health") == (200, {"status": "ok", "needs_token": True})
        assert refusal(service, "token=sesam") == 401
        with service.call("token=sesame") as call:
            call.send("end")
            assert json.loads(call.recv())["language"] == "none"


def test_with_no_token_another_sites_page_is_refused(service):
    for headers in ({"Host": "example.com"}, {"Origin": "https://example.com"}, {"Origin": "null"}):
        assert service.ask("/identify", CLIP, headers)[0] == 403
    assert refusal(service, origin="https://example.com") == 403


def test_too_large_an_upload_is_refused_before_it_is_sent(service):
    with service.connection() as connection:
        begin_upload(connection, 10**12)
        status, body = read_response(connection)
    assert (status, "over 2 MB" in body["error"]) == (413, True)
    assert service.ask("/identify", iter([bytes(10**5)] * 21))[0] == 413  # in chunks, with no stated length


@pytest.mark.parametrize("form", ["WAV", "FLAC", "OGG"])
@pytest.mark.parametrize("path", ["/identify", "/timeline"])
def test_too_long_a_recording_is_refused(service, path, form):
    status, body = service.ask(path, encoded(silence(70), form))
    assert (status, "over 1 minutes" in body["error"]) == (413, True)


def test_streams_are_counted_over_all_processes_and_a_vanished_one_frees_its_place(service):
    with ExitStack() as stack:
        calls = [stack.enter_context(service.call()) for _ in range(3)]
        assert refusal(service) == 503
        calls[0].send(RAW[:20001])
        calls[0].socket.shutdown(socket.SHUT_RDWR)
        wait_for(lambda: service.ask("/health")[1]["streams"] == 2)
    wait_for(lambda: service.ask("/health")[1]["streams"] == 0)


def test_slow_and_vanished_clients_hold_up_no_one(service):
    with ExitStack() as stack:
        for _ in range(20):
            begin_upload(stack.enter_context(service.connection()), len(CLIP), CLIP[:100])
        mute = stack.enter_context(socket.create_connection(("127.0.0.1", service.port), timeout=60))
        mute.sendall(b"POST /identify HT")
        assert service.ask("/identify", CLIP)[0] == 200
        assert mute.recv(1) == b""  # it is closed, some seconds on
    assert service.ask("/identify", CLIP)[0] == 200


def test_a_stream_that_says_nothing_is_ended():
    with serving(MODEL, "--nj=1", "--idle-seconds=0.2") as service, service.call() as call:
        assert "limit" in json.loads(call.recv())["error"]


def test_a_process_that_dies_is_replaced_and_none_outlives_the_first():
    with serving(MODEL, "--nj=1") as service:
        with service.call():
            os.kill(service.workers[0], signal.SIGKILL)
            wait_for(lambda: "replaced" in service.process.stderr.readline())
        assert service.ask("/health")[1]["streams"] == 0
        (worker,) = service.workers
    state = ["ps", "-o", "stat=", "-p", str(worker)]
    wait_for(lambda: subprocess.run(state, capture_output=True, text=True).stdout[:1] in ("", "Z"))


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_sigterm_lets_an_upload_and_a_call_finish():
    with serving(MODEL, "--nj=2", "--grace-seconds=300") as service, service.connection() as connection:
        begin_upload(connection, len(CLIP), CLIP[:100])
        with service.call("min_speech=30") as call:
            call.send(RAW[:10000])
            assert service.ask("/health")[0] == 200
            service.process.terminate()
            wait_for(lambda: not is_listening(service.port))
            call.send(RAW[10000:])
            call.send("end")
            assert json.loads(call.recv())["speech_seconds"] > 2.5
        connection.send(CLIP[100:])
        assert read_response(connection)[0] == 200
        assert service.process.wait(120) == 0


def test_a_call_that_outlasts_the_grace_is_told_of_the_restart():
    with serving(MODEL, "--nj=1", "--grace-seconds=0.2") as service, service.call() as call:
        service.process.terminate()
        with pytest.raises(ConnectionClosedError, match="1012"):
            call.recv()
        assert service.process.wait(120) == 0


def test_a_missing_extra_is_named():
    script = "import sys; sys.modules['uvicorn'] = None; import pylid.__main__"
    done = subprocess.run([sys.executable, "-c", script, "serve", MODEL], capture_output=True, text=True)
    assert done.stderr.endswith("needs uvicorn; install it with: pylid install-extras serve\n")
