"""What every request shares: the model, the limits, and the threads that do the work."""

import asyncio
import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Literal, TypeVar

from pylid.identifier.decoder import Decoder, DecodingOptions
from pylid.identifier.parts import ModelParts
from pylid.serve.limits import UPLOADS_HELD, Limits, Tally
from pylid.serve.queries import Decoding

Result = TypeVar("Result")
Lane = Literal["live", "short", "long"]  # each has threads of its own, so that no look waits for an upload
THREADS_A_LANE = 2


class Service:
    def __init__(
        self, model: ModelParts, defaults: DecodingOptions, limits: Limits, token: str, processes: int
    ) -> None:
        self.model, self.limits, self.token, self.processes = model, limits, token, processes
        self._defaults = defaults
        self._usual = Decoder(model, defaults)
        self._usual.warm_up()
        self.requests = Tally(processes, limits.max_requests, f"{limits.max_requests} requests")
        self.streams = Tally(processes, limits.max_streams, f"{limits.max_streams} live calls")
        self.uploaded = Tally(processes, UPLOADS_HELD * limits.max_megabytes * 1e6, "uploaded audio")
        self._cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
        self._threads = functools.cache(self._start_threads)  # which must come after the fork

    def become(self, process: int) -> None:
        for tally in (self.requests, self.streams, self.uploaded):
            tally.become(process)
        # Event loops that one source wakes are drawn to the same core, where their looks wait for a second.
        if len(self._cores) == self.processes:
            os.sched_setaffinity(0, [self._cores[process]])

    def _start_threads(self, lane: Lane) -> ThreadPoolExecutor:
        def use_any_core() -> None:
            if self._cores:
                os.sched_setaffinity(0, self._cores)

        return ThreadPoolExecutor(THREADS_A_LANE, lane, use_any_core)

    def decoder(self, query: Decoding, **forced: Any) -> Decoder:
        """With the request's options in place of the command line's."""
        given = {name: getattr(query, name) for name in query.model_fields_set & vars(self._defaults).keys()}
        if query.unknown is False:  # which the command line's prior would overrule
            given.setdefault("unknown_prior", None)
        return (
            Decoder(self.model, replace(self._defaults, **given | forced)) if given or forced else self._usual
        )

    def run(self, lane: Lane, work: Callable[[], Result]) -> "asyncio.Future[Result]":
        """Work that is cancelled before it has begun is never done."""
        return asyncio.get_running_loop().run_in_executor(self._threads(lane), work)
