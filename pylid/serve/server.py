"""One process of the service: uvicorn, with a deadline for headers and a time of grace for live calls."""

import asyncio
import signal
import socket
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from pylid.serve.app import make_app
from pylid.serve.limits import HEADER_SECONDS, MESSAGE_BYTES, SPARE_CONNECTIONS
from pylid.serve.service import Service

LONGEST_SHUTDOWN = 600  # seconds that open requests are waited for
POLL_SECONDS = 0.1


class _Protocol(HttpToolsProtocol):
    """uvicorn would keep a connection for ever that never finishes its headers."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.loop.call_later(HEADER_SECONDS, self._close_if_idle, None)

    def _close_if_idle(self, finished: object) -> None:
        """`finished` is the request that had been answered at the last check."""
        if (
            self.transport.is_closing() or self.transport.get_protocol() is not self
        ):  # or it is a WebSocket now
            return
        if self.cycle is finished:
            self.transport.abort()
        else:
            self.loop.call_later(
                HEADER_SECONDS, self._close_if_idle, self.cycle.response_complete and self.cycle
            )


class Server(uvicorn.Server):
    def __init__(self, service: Service, certificate: str | None, key: str | None) -> None:
        config = uvicorn.Config(
            make_app(service),
            http=_Protocol,
            interface="asgi3",
            lifespan="off",
            ws_max_size=MESSAGE_BYTES,
            ws_per_message_deflate=False,
            limit_concurrency=service.limits.max_streams + SPARE_CONNECTIONS,
            timeout_graceful_shutdown=LONGEST_SHUTDOWN,
            log_level="error",  # the next level would log each query, and so a WebSocket's token
            access_log=False,
            server_header=False,
            ssl_certfile=certificate,
            ssl_keyfile=key,
        )
        config.load()
        super().__init__(config)
        self._service = service

    def run_as(self, process: int, listener: socket.socket) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):  # uvicorn raises them again once it has finished
            signal.signal(number, lambda *_: setattr(self, "should_exit", True))
        self._service.become(process)
        self.run([listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """uvicorn would end every WebSocket at once."""
        for server in self.servers:
            server.close()
        for listener in sockets or []:
            listener.close()
        now = asyncio.get_running_loop().time
        deadline = now() + self._service.limits.grace_seconds
        while self._service.streams.own and now() < deadline and not self.force_exit:
            await asyncio.sleep(POLL_SECONDS)
        await super().shutdown()
