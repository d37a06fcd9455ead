"""What the service takes on, and how much of that is in use over all its processes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.sharedctypes import RawArray

from pylid.options import bounded, setting

UPLOADS_HELD = 8  # of the largest size, in temporary files at one time
SPARE_CONNECTIONS = 1000  # that a process keeps open besides its streams
HEADER_SECONDS, STALL_SECONDS = 10, 30  # for a request's headers, and between two parts of its body
SLOWEST_UPLOAD = 4000  # bytes a second, on average: half of a telephone call's
MESSAGE_BYTES = 1 << 20
STREAM_SAMPLES_A_SECOND = 384_000  # over all its channels
STREAM_HOURS = 24


@dataclass(frozen=True)
class Limits:
    max_megabytes: float = setting(500.0, "of an upload", type=bounded(float, 0.001))
    max_minutes: float = setting(120.0, "of audio in an upload", type=bounded(float, 0.001))
    max_requests: int = setting(64, "uploads that are being answered, or wait for it", type=bounded(int, 1))
    max_streams: int = setting(500, "live calls", type=bounded(int, 1))
    idle_seconds: float = setting(
        300.0, "a stream may wait so long for its next look", type=bounded(float, 0.1)
    )
    grace_seconds: float = setting(
        25.0, "after SIGTERM, live calls go on for so long", type=bounded(float, 0)
    )


class RefusalError(Exception):
    """A request that is not served, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Tally:
    """A count that forked processes share. Each writes only its own part, and only from its event loop."""

    def __init__(self, processes: int, most: float, what: str) -> None:
        self._parts, self._own, self._most, self._what = RawArray("q", processes), 0, most, what

    def become(self, process: int) -> None:
        """Take over that process's part. What a dead process held is free again."""
        self._own, self._parts[process] = process, 0

    @property
    def total(self) -> int:
        return sum(self._parts)

    @property
    def own(self) -> int:
        return self._parts[self._own]

    def check(self, amount: int = 1) -> None:
        if self.total + amount > self._most:
            raise RefusalError(503, f"the service is at its limit of {self._what}; try again shortly")

    @contextmanager
    def account(self) -> Iterator[Callable[[int], None]]:
        """Yields the function that takes an amount, or refuses it. All is given back at the end."""
        taken = 0

        def take(amount: int) -> None:
            nonlocal taken
            self.check(amount)
            taken += amount
            self._parts[self._own] += amount

        try:
            yield take
        finally:
            self._parts[self._own] -= taken
