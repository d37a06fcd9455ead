"""Kaldi's extended filenames: a file, `-`, a pipe or `file:offset`."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from pylid.errors import PylidError
from pylid.files import atomic_write

WITH_OFFSET = re.compile(r"(.+):(\d{1,18})")


@contextmanager
def open_input(name: str) -> Iterator[IO[bytes]]:
    if name in ("-", ""):
        yield sys.stdin.buffer
    elif name.rstrip().endswith("|"):
        with _pipe(name.rstrip()[:-1], reading=True) as output:
            yield output
    else:
        path, offset = split_offset(name)
        with Path(path).open("rb") as file:
            if offset:
                file.seek(offset)
            yield file


def split_offset(name: str) -> tuple[str, int]:
    found = WITH_OFFSET.fullmatch(name)
    return (found[1], int(found[2])) if found else (name, 0)


@contextmanager
def open_output(name: str) -> Iterator[IO[bytes]]:
    if name in ("-", ""):
        yield sys.stdout.buffer
    else:
        with _pipe(name[1:], reading=False) if name.startswith("|") else atomic_write(name) as file:
            yield file


@contextmanager
def _pipe(command: str, reading: bool) -> Iterator[IO[bytes]]:
    import subprocess

    end = {"stdout" if reading else "stdin": subprocess.PIPE}
    process = subprocess.Popen(["bash", "-o", "pipefail", "-c", command], **end)  # type: ignore[call-overload]
    try:
        with process:
            yield process.stdout or process.stdin
    except BrokenPipeError:
        if reading:
            raise
    if process.returncode:
        raise PylidError(
            f"the command `{command.strip()}` ended with status {process.returncode}; run it alone to see why"
        )
