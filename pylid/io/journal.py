"""The answers that a long batch has given so far, so that a rerun can go on where it was killed."""

import json
from contextlib import suppress
from typing import Any, BinaryIO

from pylid.errors import PylidError
from pylid.io.spool import DiskTable

HEADER = b"pylid journal 1\n"


class Journal:
    """A line an answer: a digest of all that it depends on, a tab, and JSON. It only ever grows."""

    def __init__(self, file: BinaryIO) -> None:
        """The file is open for reading and appending."""
        self._file, self._earlier = file, DiskTable()
        file.seek(0)
        line = file.readline(len(HEADER))
        if not HEADER.startswith(line):
            raise PylidError(f"{file.name}: is no journal of pylid's; move it, or choose another --output")
        file.write(HEADER[len(line) :])
        line = HEADER
        for line in file:
            key, _, text = line.decode(errors="replace").partition("\t")
            with suppress(ValueError):  # a kill may have cut it short
                json.loads(text)
                self._earlier[key] = text
        file.write(b"" if line.endswith(b"\n") else b"\n")
        file.flush()

    def __contains__(self, key: str) -> bool:
        """Whether an earlier run gave that answer."""
        return key in self._earlier

    def __getitem__(self, key: str) -> Any:
        return json.loads(self._earlier[key])

    def add(self, key: str, answer: Any) -> None:
        self._file.write(f"{key}\t{json.dumps(answer)}\n".encode())
        self._file.flush()
