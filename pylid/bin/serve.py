"""Answer over HTTP: POST /identify and /timeline, the WebSocket /stream, /health, /docs, and a page at /.

The decoding options are the defaults of every request. On any address but loopback it wants a token, from
PYLID_TOKEN or --token-file. SIGTERM lets open requests finish.

Example:
  pylid serve --port 8000 exp/final.lid
  curl --data-binary @call.wav http://127.0.0.1:8000/identify
"""

import os
import resource
import signal
import socket
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pylid
from pylid.bin._decoding import add_decoding_options, options_from
from pylid.bin._workers import add_cores_option, end_with_parent
from pylid.errors import PylidError
from pylid.options import Parser, bounded, settings_from
from pylid.progress import log
from pylid.serve.limits import Limits

BACKLOG = 2048
RESTART_SECONDS = 0.5  # so that a process that cannot start does not spin


def add_arguments(parser: Parser) -> None:
    add_decoding_options(parser)
    add_cores_option(parser)
    parser.option("--host", "127.0.0.1", "the address to listen on")
    parser.option("--port", 8000, "0 takes any free one", type=bounded(int, 0, 65535))
    parser.option("--token-file", None, "holds the token that clients must send", type=Path, metavar="FILE")
    parser.option("--certificate", None, "serve HTTPS, with this PEM file", metavar="FILE")
    parser.option("--key", None, "its private key, if that is in another file", metavar="FILE")
    parser.add_settings(Limits())


def run(args: Namespace) -> None:
    try:
        from pylid.serve.access import TOKEN_VARIABLE, is_loopback
        from pylid.serve.server import Server
        from pylid.serve.service import Service
    except ModuleNotFoundError as error:
        raise PylidError(
            f"the service needs {error.name}; install it with: pylid install-extras serve"
        ) from None

    token = (
        args.token_file.read_text(errors="replace") if args.token_file else os.environ.get(TOKEN_VARIABLE, "")
    )
    token = token.strip()
    if (args.token_file and not token) or not (token.isascii() and token.isprintable()):
        raise PylidError(f"{args.token_file or TOKEN_VARIABLE}: holds no token; give one line of ASCII")
    try:
        family, *_, address = socket.getaddrinfo(args.host or None, args.port, type=socket.SOCK_STREAM)[0]
        if not token and not is_loopback(str(address[0])):
            raise PylidError(
                f"others can reach {args.host}, so it needs a token; set {TOKEN_VARIABLE} to a secret"
            )
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except (OSError, UnicodeError) as error:
        raise PylidError(
            f"cannot listen on {args.host}, port {args.port} ({error}); choose another"
        ) from None
    with suppress(ValueError, OSError):  # the usual 1,024 files are fewer than the limits allow
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    service = Service(pylid.load(args.model), options_from(args), settings_from(args, Limits), token, args.nj)
    try:
        server = Server(service, args.certificate, args.key)
    except OSError as error:
        raise PylidError(
            f"{args.certificate}: is no certificate with its key ({error}); give PEM files"
        ) from None
    host, port, *_ = listener.getsockname()
    place = f"{'https' if args.certificate else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"
    _supervise(args.nj, lambda number: server.run_as(number, listener), listener, place)


def _supervise(count: int, serve: Callable[[int], None], listener: socket.socket, place: str) -> None:
    """Forked processes share the model and the socket. One that dies is replaced, until a signal ends all."""
    import gc
    from multiprocessing import get_context
    from multiprocessing.connection import wait

    def work(number: int) -> None:
        end_with_parent()
        serve(number)

    def start(number: int) -> None:
        processes[number] = get_context("fork").Process(target=work, args=(number,))
        processes[number].start()

    def stop(*_: object) -> None:
        if os.getpid() != parent:  # a child that has no handler of its own yet
            os._exit(0)
        listener.close()
        for process in processes.values():
            with suppress(AttributeError):  # it is just being started
                process.terminate()

    processes, parent = dict[int, Any](), os.getpid()
    gc.freeze()  # or a collection would copy the pages that they share
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, stop)
    for number in range(count):
        start(number)
    log(f"Listening on {place} with {count} processes")
    while listener.fileno() >= 0:
        wait([process.sentinel for process in processes.values()])
        time.sleep(RESTART_SECONDS)
        for number, process in list(processes.items()):
            if listener.fileno() >= 0 and not process.is_alive():
                log(f"A process ended with status {process.exitcode}, and is replaced")
                start(number)
    stop()
    for process in processes.values():
        process.join()
