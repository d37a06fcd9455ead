"""The answers that a long batch has given so far, so that a rerun can go on where it was killed."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, BinaryIO

from pylid.errors import PylidError
from pylid.io.spool import DiskTable

HEADER = b"pylid journal 1\n"


def key_of(question: str, state: str) -> str:
    """From digests of what was asked about which clip, and of all else that the answer depends on."""
    return f"{question}:{state}"


class Journal:
    """A line an answer: its key, a tab, and JSON. It only ever grows."""

    def __init__(self, file: BinaryIO) -> None:
        """The file is open for reading and appending."""
        self._file, self._earlier, self._questions = file, DiskTable(), DiskTable()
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
                self._earlier[key], self._questions[key.partition(":")[0]] = text, ""
        file.write(b"" if line.endswith(b"\n") else b"\n")
        file.flush()

    def may_hold(self, keys: Iterable[str]) -> bool:
        """Whether it is empty, or has answered any of those questions, in whatever state."""
        return not self._questions or any(key.partition(":")[0] in self._questions for key in keys)

    def __contains__(self, key: str) -> bool:
        """Whether an earlier run gave that answer."""
        return key in self._earlier

    def __getitem__(self, key: str) -> Any:
        return json.loads(self._earlier[key])

    def add(self, key: str, answer: Any) -> None:
        self._file.write(f"{key}\t{json.dumps(answer)}\n".encode())
        self._file.flush()
