"""Takes in a request's audio, and answers it unless its client has gone."""

import asyncio
from collections.abc import Callable
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar

from starlette.requests import ClientDisconnect, Request

from pylid.io.audio import AudioReader, OpenSource, Source
from pylid.serve.limits import SLOWEST_UPLOAD, STALL_SECONDS, RefusalError
from pylid.serve.service import Service

Result = TypeVar("Result")
SHORT_BYTES = 1 << 20  # a longer upload goes to a file with no name, and waits in a lane of its own


async def answer_upload(
    service: Service, request: Request, name: str, work: Callable[[AudioReader, Source], Result]
) -> Result:
    """An upload counts as a request only once it is all there, so a slow one takes no one's place."""
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise RefusalError(
            415, "the body must be the audio itself, not a form; with curl, use --data-binary @FILE"
        )
    _check_size(service, int(request.headers.get("content-length", 0)))
    service.requests.check()
    with SpooledTemporaryFile(SHORT_BYTES) as file, service.uploaded.account() as hold:
        size = await _receive(service, request, file, hold)
        file.seek(0)

        def read() -> Result:
            with AudioReader(60 * service.limits.max_minutes) as reader:
                return work(reader, OpenSource("the upload" if name == "-" else name, file=file))

        with service.requests.account() as take:
            take(1)
            return await _unless_gone(request, service, size > SHORT_BYTES, read)


def _check_size(service: Service, size: int) -> None:
    if size > service.limits.max_megabytes * 1e6:
        raise RefusalError(413, f"the upload is over {service.limits.max_megabytes:g} MB; cut or compress it")


async def _receive(service: Service, request: Request, file: IO[bytes], hold: Callable[[int], None]) -> int:
    now = asyncio.get_running_loop().time
    began, size = now(), 0
    try:
        async with asyncio.timeout(STALL_SECONDS) as deadline:
            async for chunk in request.stream():
                _check_size(service, size := size + len(chunk))
                hold(len(chunk))
                file.write(chunk)
                deadline.reschedule(STALL_SECONDS + min(now(), began + size / SLOWEST_UPLOAD))
    except TimeoutError:
        raise RefusalError(408, "the upload stalled or is too slow; for live audio, use /stream") from None
    return size


async def _unless_gone(
    request: Request, service: Service, is_long: bool, work: Callable[[], Result]
) -> Result:
    # After the body, the only message is the disconnection.
    departure = asyncio.ensure_future(request.receive())

    def if_wanted() -> Result:
        if departure.done():
            raise ClientDisconnect
        return work()

    try:
        return await service.run("long" if is_long else "short", if_wanted)
    finally:
        departure.cancel()
