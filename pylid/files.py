"""Files that appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]
LONGEST_KEPT = 58  # letters of a name in its partial file's, which must stay within 255 bytes


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside `path`, and rename into place only if the block ends well."""
    if Path(path).exists() and not Path(path).is_file():  # /dev/null or a named pipe must stay what it is
        with Path(path).open("wb") as device:
            yield device
        return
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:LONGEST_KEPT]}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(target)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = os.fspath(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    with atomic_write(path) as file:
        file.writelines(f"{line}\n".encode(errors="surrogateescape") for line in lines)
