"""The WebSocket /stream: raw samples come in, and each look goes out as `pylid stream --format json` gives it."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from pylid.errors import PylidError
from pylid.identifier.inputs import frame_bytes
from pylid.identifier.stream import Look, Patience, Stream
from pylid.serve.limits import STREAM_HOURS, STREAM_SAMPLES_A_SECOND
from pylid.serve.queries import StreamQuery, describe_faults
from pylid.serve.service import Result, Service

NORMAL, REFUSED = 1000, 1008  # WebSocket's close codes
MANY_CALLS = 25  # in one process
CAUGHT_UP_SECONDS, LONGEST_REST = 0.003, 0.2  # a message that was waited for so long had none behind it


async def serve_call(service: Service, socket: WebSocket) -> None:
    with service.streams.account() as take:
        take(1)
        await socket.accept()
        with suppress(WebSocketDisconnect):
            try:
                await Call(service, socket).run()
                code = NORMAL
            except PylidError as error:
                await socket.send_text(json.dumps({"error": str(error)}))
                code = REFUSED
            await socket.close(code)


class Call:
    def __init__(self, service: Service, socket: WebSocket) -> None:
        try:
            given = {name: value for name, value in socket.query_params.items() if name != "token"}
            query = StreamQuery.model_validate(given)
        except ValidationError as error:
            raise PylidError(describe_faults(error.errors())) from None
        if query.sample_rate * query.channels > STREAM_SAMPLES_A_SECOND:
            raise PylidError(f"the stream has over {STREAM_SAMPLES_A_SECOND} samples a second; send fewer")
        patience = Patience(query.threshold, query.min_speech, query.max_speech, query.follow)
        layout = query.sample_rate, query.encoding, query.channels, query.channel
        decoder = service.decoder(query)
        self._stream, self._is_slow = Stream(decoder, patience, *layout), decoder.is_slow
        self._service, self._socket, self._query = service, socket, query
        self._frame_bytes = frame_bytes(query.encoding, query.channels)
        self._waiting = bytearray()

    async def run(self) -> None:
        try:
            async with asyncio.timeout(self._service.limits.idle_seconds) as deadline:
                await self._listen(deadline)
        except TimeoutError:
            limits = f"{self._service.limits.idle_seconds:g} s with too little audio, or {STREAM_HOURS} hours in all"
            raise PylidError(f"the stream has reached a limit ({limits}); connect again") from None

    async def _listen(self, deadline: asyncio.Timeout) -> None:
        """The deadline moves only with a look, since moving it for each 20 ms would cost more than the look."""
        now, wanted = asyncio.get_running_loop().time, self._stream.frames_wanted * self._frame_bytes
        latest = now() + STREAM_HOURS * 3600
        while True:
            asked, message = now(), await self._socket.receive()
            if message["type"] == "websocket.disconnect":
                raise WebSocketDisconnect
            if (content := message.get("bytes")) is not None:
                self._waiting += content
                if len(self._waiting) < wanted:
                    if now() - asked > CAUGHT_UP_SECONDS and self._service.streams.own > MANY_CALLS:
                        await self._rest(wanted - len(self._waiting))
                    continue
                deadline.reschedule(min(now() + self._service.limits.idle_seconds, latest))
                await self._catch_up()
            elif message["text"].strip() == "reset":
                self._stream.reset()
                self._waiting = bytearray()
            elif message["text"].strip() == "end":
                return await self._conclude()
            else:
                raise PylidError("a text message is `end` or `reset`; send audio as binary messages")
            wanted = self._stream.frames_wanted * self._frame_bytes

    async def _rest(self, missing: int) -> None:
        """Let messages gather until a look is nearly due. Waking for each would cost as much as the looks do."""
        until_look = missing / self._frame_bytes / self._query.sample_rate
        await asyncio.sleep(min(until_look / 2, LONGEST_REST))

    async def _catch_up(self) -> None:
        """A look at a time, so that a client that sends faster than it speaks takes turns with the others."""
        while len(self._waiting) >= (size := self._stream.frames_wanted * self._frame_bytes):
            if self._stream.is_done:
                self._waiting.clear()
                return
            content, self._waiting = self._waiting[:size], self._waiting[size:]
            for look in await self._run(partial(self._stream.looks, content, self._query.interim)):
                await self._tell(look)

    async def _conclude(self) -> None:
        self._stream.feed(self._waiting)  # too little for a look
        if look := await self._run(self._stream.end):
            await self._tell(look)

    async def _run(self, work: Callable[[], Result]) -> Result:
        """A quick model's look takes milliseconds, and in a thread it would only fight for the GIL."""
        if self._is_slow:
            return await self._service.run("live", work)
        await asyncio.sleep(0)
        return work()

    async def _tell(self, look: Look) -> None:
        await self._socket.send_text(json.dumps(look.fields()))
