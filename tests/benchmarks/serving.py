"""What `pylid serve` sustains on this machine's cores, which it shares with the clients here.

python -m tests.benchmarks.serving [--calls N...] [--routed N...] [--clients N...] [--memory N] MODEL [-- OPTION...]

A call is a minute of open12's test clips in one language, as mu-law in 20 ms messages at the pace of speech.
"""

import argparse
import json
import os
import selectors
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import numpy as np
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from pylid.corpora.reading import read_corpus
from pylid.io.audio import read_audio
from tests.calls import encoded
from tests.service import read_response, serving
from tests.signals import RATE

TICK, CHUNK = 0.02, 160
CALL_SECONDS, RAMP_SECONDS, SETTLING_SECONDS = 60, 20, 5
# A binary frame, masked with zeros so that it costs the client nothing.
FRAME_HEAD = b"\x82\xfe" + CHUNK.to_bytes(2) + bytes(4)


def usage(service):
    """Its processor seconds, and its megabytes with shared pages counted once."""
    seconds = megabytes = 0
    for pid in [service.process.pid, *service.workers]:
        seconds += sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / os.sysconf(
            "SC_CLK_TCK"
        )
        megabytes += int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]) / 1024
    return seconds, megabytes


class Call:
    def __init__(self, port, audio, follow):
        self.audio, self.due, self.is_over = audio, [], False  # when each message was due
        address = f"ws://127.0.0.1:{port}/stream?encoding=ulaw&interim=true&follow={follow}"
        self.protocol, self.follow = ClientProtocol(parse_uri(address)), follow
        self.protocol.send_request(self.protocol.connect())
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.sendall(b"".join(self.protocol.data_to_send()))
        self.began, self.is_open = time.monotonic(), False

    def speak(self, now):
        """All that is due. A delay counts from when its audio was spoken, even if that was sent late."""
        while self.is_open and (due := self.began + TICK * (len(self.due) + 1)) <= now and not self.is_over:
            chunk = self.audio[CHUNK * len(self.due) : CHUNK * (len(self.due) + 1)]
            self.is_over = len(chunk) < CHUNK
            if not self.is_over:
                self.socket.sendall(FRAME_HEAD + chunk)
                self.due.append(due)

    def delays(self):
        self.protocol.receive_data(self.socket.recv(1 << 16))
        self.is_open = True
        for event in self.protocol.events_received():
            if isinstance(event, Frame) and event.opcode is Opcode.TEXT:
                look = json.loads(event.data)
                self.is_over |= look["final"] and not self.follow
                yield time.monotonic() - self.due[round(look["seconds"] / TICK) - 1]
        if pongs := b"".join(self.protocol.data_to_send()):
            self.socket.sendall(pongs)


def live_calls(service, voices, number, seconds, follow):
    """So many calls at all times. The first ones begin over a ramp, and end early so that the rest are spread out."""
    random, selector, calls, delays = np.random.default_rng(0), selectors.DefaultSelector(), set(), []
    began, started, before = time.monotonic(), 0, None
    while (now := time.monotonic()) < began + RAMP_SECONDS + SETTLING_SECONDS + seconds:
        while len(calls) < min(number, number * (now - began) / RAMP_SECONDS):
            length = CALL_SECONDS * (random.uniform(0.2, 1) if started < number else 1)
            audio = voices[random.integers(len(voices))][: int(length * RATE)]
            calls.add(call := Call(service.port, audio, follow))
            selector.register(call.socket, selectors.EVENT_READ, call)
            started += 1
        if not before and now > began + RAMP_SECONDS + SETTLING_SECONDS:
            before, delays = (usage(service)[0], time.process_time()), []
        for call in list(calls):
            call.speak(now)
            if call.is_over:
                calls.remove(call)
                selector.unregister(call.socket)
                call.socket.close()
        while (left := now + TICK / 2 - time.monotonic()) > 0 or selector.select(0):
            for key, _ in selector.select(max(left, 0)):
                delays += key.data.delays()
    cores, megabytes = (usage(service)[0] - before[0]) / seconds, usage(service)[1]
    for call in calls:
        call.socket.close()
    median, slow, slowest = 1000 * np.quantile(delays, [0.5, 0.99, 1])
    print(
        f"{number} calls, {'followed' if follow else 'each replaced once it is answered'}: {len(delays)} looks, "
        f"median {median:.0f} ms, 99th percentile {slow:.0f}, slowest {slowest:.0f}; {cores:.2f} cores and "
        f"{megabytes:.0f} MB, beside the client's {(time.process_time() - before[1]) / seconds:.2f} cores",
        flush=True,
    )


def requests(service, files, clients, seconds):
    """Each client sends its next clip as soon as it has an answer."""
    numbers, began = count(), time.monotonic()

    def client(_):
        delays = []
        with service.connection() as connection:
            while (now := time.monotonic()) < began + seconds:
                connection.request("POST", "/identify", files[next(numbers) % len(files)])
                assert read_response(connection)[0] == 200
                delays.append(time.monotonic() - now)
        return delays

    with ThreadPoolExecutor(clients) as pool:
        delays = np.concatenate(list(pool.map(client, range(clients))))
    median, slow = 1000 * np.quantile(delays, [0.5, 0.99])
    rate = len(delays) / (time.monotonic() - began)
    print(
        f"{clients} clients: {rate:.1f} requests a second, median {median:.0f} ms, 99th percentile {slow:.0f}"
    )


def memory(service, voices, number):
    """Short calls, as fast as they go. Every tenth hangs up without a word."""

    def one(index):
        with service.call("encoding=ulaw&follow=true") as call:
            call.send(voices[index % len(voices)][index % 40 * RATE :][: 2 * RATE])
            if index % 10:
                call.send("end")
                assert "language" in json.loads(call.recv())

    sizes = []
    with ThreadPoolExecutor(8) as pool:
        for part in np.array_split(range(number), 10):
            list(pool.map(one, part.tolist()))
            sizes.append(f"{usage(service)[1]:.0f}")
    print(f"MB after each tenth of {number} calls:", *sizes)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--clients", type=int, nargs="*", default=[1, 4], help="of POST /identify")
    parser.add_argument("--calls", type=int, nargs="*", default=[200], help="that are followed to their end")
    parser.add_argument("--routed", type=int, nargs="*", default=[], help="that end at their first answer")
    parser.add_argument("--memory", type=int, default=10_000, help="calls")
    parser.add_argument(
        "--seconds", type=float, default=60, help="to measure calls for; requests take a third"
    )
    parser.add_argument("model")
    parser.add_argument("options", nargs="*")
    args = parser.parse_args()
    clips = [
        clip
        for clip in read_corpus(Path(os.environ["PYLID_SHARED"], "speech/open12.tsv"))
        if clip.split == "test"
    ]
    audio, voices = [read_audio(clip.source, RATE) for clip in clips], []
    for first, clip in enumerate(clips):
        same = [
            each
            for each, other in zip(audio[first:], clips[first:], strict=True)
            if other.language == clip.language
        ]
        if first % 3 == 0 and sum(map(len, same)) >= CALL_SECONDS * RATE:
            voices.append(encoded(np.concatenate(same)[: CALL_SECONDS * RATE], "RAW", "ULAW"))
    files = [
        encoded(each, "WAV", "PCM_16")
        for each in np.random.default_rng(0).permutation(np.array(audio, object))
    ]
    with serving(args.model, *args.options) as service:
        for clients in args.clients:
            requests(service, files, clients, args.seconds / 3)
        for number in args.calls:
            live_calls(service, voices, number, args.seconds, follow=True)
        for number in args.routed:
            live_calls(service, voices, number, args.seconds, follow=False)
        if args.memory:
            memory(service, voices, args.memory)


if __name__ == "__main__":
    main()
