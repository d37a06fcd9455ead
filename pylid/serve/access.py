"""Who may use the service: whoever has the token or, with none, programs on this machine."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from pylid.serve.limits import RefusalError

TOKEN_VARIABLE = "PYLID_TOKEN"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def refusal_of(connection: HTTPConnection, token: str) -> RefusalError | None:
    if token:
        scheme, _, given = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":  # a browser can give a WebSocket no header
            given = (
                connection.query_params.get("token", "") if connection.scope["type"] == "websocket" else ""
            )
        if hmac.compare_digest(given.strip().encode(), token.encode()):
            return None
        return RefusalError(
            401, "the token is missing or wrong; send the header `Authorization: Bearer TOKEN`"
        )
    # Any web page can make its visitor's browser ask a local service, under the page's own name or origin.
    host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
    try:
        if is_loopback(urlsplit(f"//{host}").hostname or "") and (
            not origin or urlsplit(origin).netloc == host
        ):
            return None
    except ValueError:
        pass
    return RefusalError(403, f"another host name or origin needs a token; set {TOKEN_VARIABLE}")
