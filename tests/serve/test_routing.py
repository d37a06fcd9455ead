"""The example of docs/routing.md, with messages as Twilio documents them."""

import base64
import json
import re
import subprocess
import sys
from contextlib import suppress

import numpy as np
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.calls import encoded, talk, with_echo
from tests.service import serving
from tests.signals import silence
from tests.toy import ROOT


def messages(name, call):
    yield {"event": "connected", "protocol": "Call", "version": "1.0.0"}
    yield {"event": "start", "start": {"callSid": name, "tracks": ["inbound", "outbound"]}}
    inbound, outbound = (encoded(np.ascontiguousarray(side), "RAW", "ULAW") for side in call.T)
    for at in range(0, len(inbound), 160):
        for track, content in (("inbound", inbound), ("outbound", outbound)):
            payload = base64.b64encode(content[at : at + 160]).decode()
            yield {"event": "media", "media": {"track": track, "timestamp": str(at // 8), "payload": payload}}
    yield {"event": "stop"}


def routed(bridge, port, caller):
    with connect(f"ws://127.0.0.1:{port}/media", proxy=None) as twilio, suppress(ConnectionClosed):
        for message in messages("CA1", with_echo(talk("en", 991, 2), caller, 20)):
            twilio.send(json.dumps(message))
    return bridge.stdout.readline().removeprefix("CA1").strip()


def test_each_caller_reaches_the_right_queue(model_file):
    page = (ROOT / "docs/routing.md").read_text()
    options = re.search(r"pylid serve (.*) exp/final.lid", page)[1].split()
    code = re.search("```python\n(.*?)```", page, re.DOTALL)[1]
    callers = {"german": talk("de", 992, 4), "english": talk("en", 993, 4), "operator": talk("no", 994, 4)}
    with serving(model_file, "--nj=1", *options) as service:
        command = [sys.executable, "-c", code, f"ws://127.0.0.1:{service.port}", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bridge:
            try:
                port = bridge.stdout.readline().split()[-1]
                for queue, caller in [*callers.items(), ("operator", silence(30))]:
                    assert routed(bridge, port, caller) == queue
                service.process.terminate()
                service.process.wait()
                assert routed(bridge, port, callers["german"]) == "operator"
            finally:
                bridge.kill()
