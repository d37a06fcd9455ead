"""The service's routes."""

import base64
import hashlib
import json
import re
from importlib import resources
from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query, Request, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

import pylid
from pylid.errors import PylidError, TooLongError
from pylid.identifier.sides import Fields, answers, read_spoken, seconds_by_language, timelines, totals
from pylid.io.annotations import DOCUMENTS, Tier, Timeline
from pylid.io.audio import AudioReader, Source
from pylid.serve.access import refusal_of
from pylid.serve.limits import RefusalError
from pylid.serve.live import serve_call
from pylid.serve.queries import IdentifyQuery, StreamQuery, TimelineQuery, describe_faults
from pylid.serve.service import Service
from pylid.serve.uploads import answer_upload

DESCRIPTION = f"""Names the language of speech. The body of a POST is an audio file in any common format.

**WebSocket `/stream`** takes raw samples as binary messages, and the texts `end` and `reset`. It sends each answer
as JSON. Its query parameters are {", ".join(f"`{name}`" for name in StreamQuery.model_fields)}, as for `pylid stream`.
"""
AUDIO = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
REFUSALS = {
    400: "The audio or an option is wrong",
    401: "The token is missing or wrong",
    408: "The upload stalled",
    413: "The audio is too large or too long",
    503: "The service is at a limit",
}


class Answer(BaseModel):
    file: str
    language: str
    probability: float
    probabilities: dict[str, float]
    llrs: dict[str, float]
    speech_seconds: float
    channel: int | None = None


class Span(BaseModel):
    start: float
    end: float
    language: str
    probability: float
    channel: int | None = None


class Failure(BaseModel):
    error: str


def make_app(service: Service) -> ASGIApp:
    app: FastAPI = FastAPIOffline(
        title="pylid", version=pylid.__version__, description=DESCRIPTION, redoc_url=None
    )
    for kind in (
        RefusalError,
        HTTPException,
        PylidError,
        RequestValidationError,
        ClientDisconnect,
        MemoryError,
    ):
        app.add_exception_handler(kind, _failure)
    page = resources.files("pylid.serve").joinpath("page.html").read_text(encoding="utf-8")
    page_headers = {"Content-Security-Policy": _policy_for(page)}

    async def admit(connection: HTTPConnection) -> None:
        if refusal := refusal_of(connection, service.token):
            raise refusal

    posting: dict[str, Any] = {
        "dependencies": [Depends(admit), *[Depends(HTTPBearer(auto_error=False))] * bool(service.token)],
        "responses": {"default": {"model": Failure}}
        | {status: {"model": Failure, "description": text} for status, text in REFUSALS.items()},
        "openapi_extra": {"requestBody": {"required": True, "content": AUDIO}},
    }

    @app.post("/identify", response_model=Answer | list[Answer], **posting)
    async def identify(request: Request, query: Annotated[IdentifyQuery, Query()]) -> Response:
        """The object of `pylid identify --format json`. With `channel=each`, a list of them."""
        decoder = service.decoder(query)

        def work(reader: AudioReader, source: Source) -> list[Fields]:
            return answers(decoder, read_spoken(decoder, reader, source, query.channel))

        found = await answer_upload(service, request, query.filename, work)
        hidden = ("end",) if query.channel == "each" else ("end", "channel")
        rows = [
            {"file": query.filename} | {key: row[key] for key in row if key not in hidden} for row in found
        ]
        return _json(rows if query.channel == "each" else rows[0])

    @app.post("/timeline", response_model=list[Span], **posting)
    async def timeline(request: Request, query: Annotated[TimelineQuery, Query()]) -> Response:
        """A list of the objects of `pylid timeline --format json`, or a document in another format."""
        if query.totals and query.format != "json":
            raise PylidError("totals are given as JSON; leave the format out")
        decoder = service.decoder(query, cascade=None)

        def work(reader: AudioReader, source: Source) -> Fields:
            return timelines(decoder, reader, source, query.channel, query.switch_penalty)

        found = await answer_upload(service, request, query.filename, work)
        tiers = [Tier(*each) for each in found["tiers"]]
        if query.format != "json":
            text = DOCUMENTS[query.format].write(
                Timeline(PurePosixPath(query.filename).stem, found["seconds"], tiers)
            )
            return Response(text, media_type="text/plain", headers={"X-Content-Type-Options": "nosniff"})
        return _json(
            [
                fields | ({"channel": channel} if query.channel == "each" else {})
                for channel, spans in tiers
                for fields in (totals(seconds_by_language(spans)) if query.totals else spans)
            ]
        )

    @app.websocket("/stream", dependencies=[Depends(admit)])
    async def stream(socket: WebSocket) -> None:
        await serve_call(service, socket)

    @app.get("/health")
    async def health(request: Request) -> dict[str, Any]:
        """Needs no token. With one, where it is wanted, it also tells the model's languages and the load."""
        status = {"status": "ok", "needs_token": bool(service.token)}
        if refusal_of(request, service.token):
            return status
        model = {
            "version": pylid.__version__,
            "languages": service.model.languages,
            "systems": service.model.systems,
        }
        load = {
            "requests": service.requests.total,
            "streams": service.streams.total,
            "limits": vars(service.limits),
        }
        return status | model | load

    @app.get("/", include_in_schema=False)
    async def home() -> HTMLResponse:
        return HTMLResponse(page, headers=page_headers)

    async def with_either_spelling(scope: Scope, receive: Receive, send: Send) -> None:
        """A parameter may be spelt as its option is: `unknown-prior`."""
        if query := scope.get("query_string"):
            scope["query_string"] = re.sub(rb"(?:^|&)[^=&]*", lambda name: name[0].replace(b"-", b"_"), query)
        await app(scope, receive, send)

    return with_either_spelling


def _json(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """Written as the commands write it, digit for digit."""
    return Response(json.dumps(content) + "\n", status, headers, "application/json")


async def _failure(_: HTTPConnection, error: Exception) -> Response:
    message, status = str(error), 413 if isinstance(error, TooLongError) else getattr(error, "status", 400)
    if isinstance(error, RequestValidationError):
        message = describe_faults(error.errors())
    elif isinstance(error, HTTPException):
        message, status = f"{error.detail}; /docs lists the routes", error.status_code
    elif isinstance(error, MemoryError):
        message, status = "the audio needs more memory than there is; cut it, or use /timeline", 413
    headers = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}.get(status)
    return _json({"error": message}, status, headers)


def _policy_for(page: str) -> str:
    """The page may run its own script, and reach nothing but this service."""
    script = page.partition("<script>")[2].partition("</script>")[0]
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{digest}' blob:; style-src 'unsafe-inline'; connect-src 'self'; "
        "media-src blob:; img-src data:; frame-ancestors 'none'"
    )
