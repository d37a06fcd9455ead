"""A list and a table that keep their items in temporary files, so that a million clips take no memory."""

import os
import pickle
import weakref
from collections.abc import Iterable, Iterator, MutableMapping
from itertools import islice
from typing import IO, Generic, TypeVar

Item = TypeVar("Item")
BATCH = 5000  # items; fewer never reach a file


class Spool(Generic[Item]):
    """Items that can be gone through any number of times, in order."""

    def __init__(self, items: Iterable[Item] = ()) -> None:
        self._file: IO[bytes] | None = None
        self._batches, self._last = list[tuple[int, int]](), list[Item]()  # each batch's size and offset
        self.extend(items)

    def extend(self, items: Iterable[Item]) -> None:
        rest = iter(items)
        self._last += islice(rest, BATCH - len(self._last))
        while len(self._last) == BATCH:
            if not self._file:
                import tempfile

                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            offset = self._file.tell()
            self._batches.append((self._file.write(pickle.dumps(self._last)), offset))
            self._file.flush()
            self._last = list(islice(rest, BATCH))

    def __len__(self) -> int:
        return BATCH * len(self._batches) + len(self._last)

    def __iter__(self) -> Iterator[Item]:
        for size, offset in self._batches:
            assert self._file
            yield from pickle.loads(os.pread(self._file.fileno(), size, offset))
        yield from self._last


def spread(items: "Spool[Item] | list[Item]", most: int) -> list[Item]:
    """At most that many, from all over them."""
    return list(islice(items, 0, None, len(items) // most + 1))


class DiskTable(MutableMapping[str, str]):
    """Text by key, in the order in which the keys came."""

    def __init__(self) -> None:
        import sqlite3

        self._database = sqlite3.connect("")  # a file with no name, which is made only if the cache overflows
        weakref.finalize(self, self._database.close)
        self._database.execute("CREATE TABLE rows (key BLOB PRIMARY KEY, value BLOB)")

    def __getitem__(self, key: str) -> str:
        for (value,) in self._database.execute("SELECT value FROM rows WHERE key = ?", [_encoded(key)]):
            return _decoded(value)
        raise KeyError(key)

    def __setitem__(self, key: str, value: str) -> None:
        self._database.execute("REPLACE INTO rows VALUES (?, ?)", [_encoded(key), _encoded(value)])

    def __delitem__(self, key: str) -> None:
        if not self._database.execute("DELETE FROM rows WHERE key = ?", [_encoded(key)]).rowcount:
            raise KeyError(key)

    def __len__(self) -> int:
        return self._database.execute("SELECT COUNT(*) FROM rows").fetchone()[0]

    def __iter__(self) -> Iterator[str]:
        return (_decoded(key) for (key,) in self._database.execute("SELECT key FROM rows ORDER BY rowid"))

    def sorted_keys(self) -> Iterator[str]:
        return (_decoded(key) for (key,) in self._database.execute("SELECT key FROM rows ORDER BY key"))


def _encoded(text: str) -> bytes:
    """A file's name need not be UTF-8. These bytes sort as the text does."""
    return text.encode(errors="surrogatepass")


def _decoded(content: bytes) -> str:
    return content.decode(errors="surrogatepass")
