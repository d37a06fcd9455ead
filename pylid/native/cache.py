"""Where compiled kernels are kept. Safe when many jobs start cold at once, and on a read-only install."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pylid.files import atomic_write

DIGEST_BYTES = 32


def folders() -> Iterator[Path]:
    if os.environ.get("PYLID_CACHE"):
        yield Path(os.environ["PYLID_CACHE"])
        return
    yield Path(__file__).parent / "__pycache__"
    with suppress(RuntimeError):  # no home folder
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "pylid")
    with suppress(OSError):
        private = Path(os.environ.get("TMPDIR") or "/tmp", f"pylid-{os.getuid()}")
        private.mkdir(mode=0o700, exist_ok=True)
        status = private.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:  # we run what we find there
            yield private


def fetch(name: str, build: Callable[[], bytes]) -> bytes:
    """The cached code of that name, built and stored if no folder has it whole."""
    for folder in folders():
        with suppress(OSError):
            stored = (folder / name).read_bytes()
            if hashlib.sha256(stored[DIGEST_BYTES:]).digest() == stored[:DIGEST_BYTES]:
                return stored[DIGEST_BYTES:]
    code = build()
    for folder in folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(folder / name) as file:
                file.write(hashlib.sha256(code).digest() + code)
            break
    return code
