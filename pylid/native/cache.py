"""Where compiled kernels are kept. Safe when many jobs start cold at once, and on a read-only install.

What is found here is run, so a folder or a file that others may write is passed over.
"""

import functools
import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pylid.progress import log

DIGEST_BYTES = 32
PACKAGE_OWNER = Path(__file__).stat().st_uid  # who could change the source as well


def folders() -> Iterator[Path]:
    private = f"pylid-{os.geteuid()}"
    if chosen := os.environ.get("PYLID_CACHE"):
        yield from (Path(chosen), Path(chosen, private))
        return
    yield Path(__file__).parent / "__pycache__"
    with suppress(RuntimeError):  # no home folder
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pylid")
    yield Path(os.environ.get("TMPDIR") or "/tmp", private)


def fetch(name: str, build: Callable[[], bytes]) -> bytes:
    """The cached code of that name, built and stored if no folder has it whole."""
    for folder in folders():
        with suppress(OSError):
            stored = _read(folder, name)
            if _checksum(name, stored[DIGEST_BYTES:]) == stored[:DIGEST_BYTES]:
                return stored[DIGEST_BYTES:]
    code = build()
    for folder in folders():
        with suppress(OSError):
            _write(folder, name, _checksum(name, code) + code)
            return code
    _warn_once()
    return code


def _checksum(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + code).digest()


@contextmanager
def _trusted(path: Path | str, flags: int, inside: int | None = None) -> Iterator[int]:
    """Open a file or a folder. It is judged once it is open, so that it cannot be swapped meanwhile."""
    descriptor = os.open(path, flags, 0o644, dir_fd=inside)
    try:
        status = os.fstat(descriptor)
        if status.st_uid not in (os.geteuid(), 0, PACKAGE_OWNER) or status.st_mode & (
            stat.S_IWGRP | stat.S_IWOTH
        ):
            raise PermissionError(f"others may write {path}")
        yield descriptor
    finally:
        os.close(descriptor)


def _read(folder: Path, name: str) -> bytes:
    with (
        _trusted(folder, os.O_RDONLY | os.O_DIRECTORY) as inside,
        _trusted(name, os.O_RDONLY | os.O_NOFOLLOW, inside) as descriptor,
        open(descriptor, "rb", closefd=False) as file,
    ):
        return file.read()


def _write(folder: Path, name: str, content: bytes) -> None:
    folder.mkdir(0o755, parents=True, exist_ok=True)
    partial = f".{name}.{os.urandom(4).hex()}.partial"
    with _trusted(folder, os.O_RDONLY | os.O_DIRECTORY) as inside:
        try:
            with (
                _trusted(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, inside) as descriptor,
                open(descriptor, "wb", closefd=False) as file,
            ):
                file.write(content)
            os.replace(partial, name, src_dir_fd=inside, dst_dir_fd=inside)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(partial, dir_fd=inside)


@functools.cache
def _warn_once() -> None:
    log(
        f"warning: compiled code cannot be kept in {' or '.join(map(str, folders()))}, so every start is slow; "
        "set PYLID_CACHE to a folder that only you can write"
    )
