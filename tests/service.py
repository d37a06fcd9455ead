"""A running `pylid serve`, for tests and benchmarks."""

import http.client
import json
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass

from websockets.sync.client import connect


@dataclass
class Running:
    process: subprocess.Popen
    port: int

    def connection(self):
        return closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300))

    def ask(self, path, body=None, headers=None):
        """The status and the JSON, or the text of another format."""
        with self.connection() as connection:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            return read_response(connection)

    def call(self, query="", **details):
        return connect(f"ws://127.0.0.1:{self.port}/stream?{query}", proxy=None, **details)

    @property
    def workers(self):
        listed = subprocess.run(["ps", "-o", "pid=", "--ppid", str(self.process.pid)], capture_output=True)
        return list(map(int, listed.stdout.split()))


def read_response(connection):
    response = connection.getresponse()
    text = response.read().decode()
    return response.status, json.loads(text) if "json" in response.getheader("content-type") else text


@contextmanager
def serving(model, *options, **environment):
    command = [sys.executable, "-m", "pylid", "serve", "--port=0", *map(str, options), str(model)]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        try:
            line = process.stderr.readline()
            assert line.startswith("Listening"), line + process.stderr.read()
            yield Running(process, int(re.search(r":(\d+) ", line)[1]))
        finally:
            process.kill()
        assert "Traceback" not in (printed := process.stderr.read()), printed
