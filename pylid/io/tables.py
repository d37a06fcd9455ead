"""Kaldi's tables of matrices and vectors: archives, script files, and the specifiers that name them."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import IO, Any, Self

import numpy as np

from pylid.arrays import is_finite
from pylid.errors import PylidError, describe
from pylid.io import matrices
from pylid.io.filenames import open_input, open_output, split_offset
from pylid.io.keyed import parse_table
from pylid.io.matrices import FormatError
from pylid.progress import log, progress

READ_OPTIONS = {"o", "no", "s", "ns", "cs", "ncs", "p", "np", "bg", "b", "t"}
WRITE_OPTIONS = {"t", "b", "f", "nf", "p"}
RANGE = re.compile(r"(.+)\[(?:(\d+):(\d+)|:)?(?:,(?:(\d+):(\d+)|:))?\]")
ROW_SLACK = 3  # Kaldi lets a range of rows end this far past the matrix
REMEDY = "make it again, or check that it is the right file"


def parse_specifier(specifier: str, writing: bool = False) -> tuple[set[str], str]:
    """The options, `ark` and `scp` among them, and the place."""
    head, colon, place = specifier.partition(":")
    options = {option.strip() for option in head.split(",")}
    kinds = options & {"ark", "scp"}
    known = WRITE_OPTIONS if writing else READ_OPTIONS
    if not colon or not kinds or options - kinds - known or (len(kinds) == 2 and not writing):
        forms = "ark:FILE, ark,t:FILE or ark,scp:ARCHIVE,SCRIPT" if writing else "ark:FILE or scp:FILE"
        raise PylidError(f"{specifier!r} names no table; write {forms}, with - for standard input or output")
    return options, place


def read_script(place: str) -> dict[str, str]:
    """Each key's location, in order."""
    with open_input(place) as file:
        return parse_table(io.TextIOWrapper(io.BytesIO(file.read()), "utf-8-sig", "surrogateescape"), place)


def read_entries(specifier: str) -> Iterator[tuple[str, np.ndarray]]:
    """Each key and its array. With the option `p`, what cannot be read is reported and passed over."""
    options, place = parse_specifier(specifier)
    if "scp" in options:
        with Script(place) as script:
            for key in script:
                try:
                    yield key, script[key]
                except PylidError as error:
                    pass_over(error, options)
        return
    problem, key = None, ""
    with open_input(place) as file:
        try:
            while token := matrices.read_token(file):
                key = token.decode(errors="surrogateescape")
                yield key, _finite(matrices.read_object(file))
        except FormatError as error:
            problem = PylidError(f"{place}{', at ' + ascii(key[:80]) if key else ''}: {error}; {REMEDY}")
    if problem:  # raised only now, so that a failed pipe speaks first
        pass_over(problem, options)


def read_features(specifier: str, dimension: int | None = None) -> Iterator[tuple[str, np.ndarray]]:
    """A table's matrices, with progress. Those with any rows must have that many columns."""
    for key, array in progress(read_entries(specifier), "clips"):
        if array.size and (array.ndim != 2 or array.shape[1] != (dimension or array.shape[1])):
            needed = f"a matrix of {dimension} columns" if dimension else "a matrix"
            raise PylidError(
                f"{specifier}: {key} has the shape {array.shape}, not {needed}; give the right features"
            )
        yield key, array if array.size else array.reshape(0, 0)


def pass_over(error: Exception, options: set[str]) -> None:
    if "p" not in options:
        raise error
    log(f"passed over: {describe(error)}")


def _finite(array: np.ndarray) -> np.ndarray:
    if not is_finite(array):
        raise FormatError("holds NaN, infinite or absurdly large values")
    return array


def read_matrix(place: str) -> np.ndarray:
    """A file with one matrix or vector."""
    try:
        with open_input(place) as file:
            return _finite(matrices.read_object(file))
    except FormatError as error:
        raise PylidError(f"{place}: {error}; {REMEDY}") from None


def write_matrix(place: str, array: np.ndarray, binary: bool = True) -> None:
    with open_output(place) as file:
        file.write(matrices.BINARY + matrices.encode_binary(array) if binary else matrices.encode_text(array))


def open_lookup(specifier: str) -> Mapping[str, np.ndarray]:
    """A table by key. An archive is read into memory."""
    options, place = parse_specifier(specifier)
    return Script(place) if "scp" in options else dict(read_entries(specifier))


class Script(Mapping[str, np.ndarray]):
    """A script file's arrays, read when asked for. The last archive stays open."""

    def __init__(self, place: str) -> None:
        self._path = ""
        self._place, self._locations = place, read_script(place)
        self._reader: Any = None

    def __iter__(self) -> Iterator[str]:
        return iter(self._locations)

    def __len__(self) -> int:
        return len(self._locations)

    def __contains__(self, key: object) -> bool:
        return key in self._locations

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._reader:
            self._reader.close()

    def __getitem__(self, key: str) -> np.ndarray:
        if key not in self._locations:
            raise PylidError(f"{self._place}: has no entry for {key}; {REMEDY}")
        location = self._locations[key]
        ranged = location.endswith("]") and RANGE.fullmatch(location)
        try:
            array = self._read(ranged[1] if ranged else location)
            return _select(array, ranged.groups()[1:]) if ranged else array
        except FormatError as error:
            raise PylidError(f"{location}, entry {key} of {self._place}: {error}; {REMEDY}") from None
        except (OSError, ValueError) as error:
            raise PylidError(f"{self._place}, entry {key}: {describe(error)}") from None

    def is_command(self, key: str) -> bool:
        return bool(re.search(r"\|\s*(\[.*\])?$", self._locations.get(key, "")))

    def _read(self, location: str) -> np.ndarray:
        path, offset = split_offset(location)
        if not offset:
            return read_matrix(location)
        if path != self._path:
            self.__exit__()
            self._path = ""
            self._reader, self._path = open(path, "rb"), path  # noqa: PTH123, SIM115
        self._reader.seek(offset)
        return _finite(matrices.read_object(self._reader))


def _select(array: np.ndarray, limits: tuple[str | None, ...]) -> np.ndarray:
    """Kaldi's `[first:last,first:last]`, both ends included."""
    for axis, (first, last) in enumerate((limits[:2], limits[2:])):
        if first and last:
            if axis >= array.ndim or not int(first) <= int(last) < array.shape[axis] + ROW_SLACK * (
                axis == 0
            ):
                raise FormatError(f"has the shape {array.shape}, which the range does not fit")
            array = array[(slice(None),) * axis + (slice(int(first), int(last) + 1),)]
    return np.ascontiguousarray(array)


class TableWriter:
    """Writes a table whose files appear when the `with` block ends well. Scripts get absolute paths."""

    def __init__(self, specifier: str, compress: int = 0) -> None:
        self._options, self._place = parse_specifier(specifier, writing=True)
        self._compress = compress
        self._files = ExitStack()
        self._archive: IO[bytes] | None = None
        self._script: IO[bytes] | None = None
        self._offset = self.count = 0

    def __enter__(self) -> Self:
        if "ark" not in self._options:
            self._targets = read_script(self._place)
            return self
        archive = self._place
        with self._files as files:
            if "scp" in self._options:
                archive, comma, script = self._place.partition(",")
                if not comma or archive in ("", "-") or archive.startswith("|"):
                    raise PylidError(
                        f"{self._place!r}: ark,scp needs a file and a script; write ark,scp:ARCHIVE,SCRIPT"
                    )
                self._script = files.enter_context(open_output(script))
                self._archive_path = os.fsencode(os.path.abspath(archive))  # noqa: PTH100
            self._archive = files.enter_context(open_output(archive))
            self._files = files.pop_all()
        return self

    def __exit__(self, *exception: Any) -> bool | None:
        return self._files.__exit__(*exception)

    def write(self, key: str, array: np.ndarray) -> None:
        self.count += 1
        if self._archive is None:
            if key in self._targets:
                write_matrix(self._targets[key], array, "t" not in self._options)
            else:
                pass_over(
                    PylidError(f"{self._place}: says nowhere to write {key}; add a line for it"),
                    self._options,
                )
            return
        label = key.encode(errors="surrogateescape") + b" "
        is_text = "t" in self._options
        body = matrices.encode_text(array) if is_text else matrices.encode_binary(array, self._compress)
        if self._script:
            self._script.write(b"%s%s:%d\n" % (label, self._archive_path, self._offset + len(label)))
        self._offset += self._archive.write(
            label if is_text else label + matrices.BINARY
        ) + self._archive.write(body)
        if "f" in self._options:
            self._archive.flush()
