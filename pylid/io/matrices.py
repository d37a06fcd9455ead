"""Kaldi's matrices and vectors, binary and text. The only importer of kaldiio, which does the compression.

Its own loaders unpickle, and trust the sizes in a header, so entries are framed here.
"""

import io
import math
import os
import struct
from typing import IO

import numpy as np

BINARY = b"\0B"
PLAIN = {b"FM": ("<f4", 2), b"DM": ("<f8", 2), b"FV": ("<f4", 1), b"DV": ("<f8", 1)}
COMPRESSED = (b"CM", b"CM2", b"CM3")
FIXED_RANGES = {
    4: (-32768, 32767),
    6: (0, 255),
    7: (0, 1),
}  # by method. Kaldi clips, where kaldiio would wrap
SIZED_INTEGER = np.dtype([("size", "u1"), ("value", "<i4")])
TRUSTED_BYTES = 1 << 24  # a header may ask for this much before the file is known to hold it
LONGEST_TOKEN = 4096


class FormatError(Exception):
    """Says what is wrong; whoever catches it knows the file."""


def read_exactly(file: IO[bytes], size: int) -> bytes:
    if size > TRUSTED_BYTES and not file.seekable():
        return b"".join(
            read_exactly(file, min(TRUSTED_BYTES, size - at)) for at in range(0, size, TRUSTED_BYTES)
        )
    if size > TRUSTED_BYTES:
        here, end = file.tell(), file.seek(0, os.SEEK_END)
        if file.seek(here) + size > end:
            raise FormatError("is cut short")
    data = file.read(size)
    if len(data) < size:
        raise FormatError("is cut short")
    return data


def read_token(file: IO[bytes]) -> bytes:
    """The next word, and the one space after it; empty at the end of the file."""
    token = b""
    while (byte := file.read(1)) and not (token and byte.isspace()):
        token += byte.strip()
        if (byte < b" " and not byte.isspace()) or len(token) > LONGEST_TOKEN:
            raise FormatError("is not in Kaldi's format")
    return token


def read_size(file: IO[bytes]) -> int:
    width, size = struct.unpack("<bi", read_exactly(file, 5))
    if width != 4 or size < 0:
        raise FormatError("has a damaged header")
    return size


def read_object(file: IO[bytes]) -> np.ndarray:
    """A matrix, a vector or a list of integers, as it follows a key in an archive."""
    first = read_exactly(file, 1)
    if first == b"\n":
        return np.zeros(0, np.int32)
    if first != BINARY[:1]:
        return read_text(file, first)
    if read_exactly(file, 1) != BINARY[1:]:
        raise FormatError("is not in Kaldi's format")
    return read_binary(file)


def read_binary(file: IO[bytes]) -> np.ndarray:
    kind = read_exactly(file, 3)
    if kind[0] == 4:
        size = read_size(io.BytesIO(kind + read_exactly(file, 2)))
        return np.frombuffer(read_exactly(file, 5 * size), SIZED_INTEGER)["value"].copy()
    kind = kind.rstrip(b" ")
    if kind in PLAIN:
        dtype, rank = PLAIN[kind]
        shape = [read_size(file) for _ in range(rank)]
        size = int(dtype[-1]) * math.prod(shape)
        return np.frombuffer(read_exactly(file, size), dtype).reshape(shape)
    if kind not in COMPRESSED or (len(kind) == 3 and file.read(1) != b" "):
        raise FormatError("holds something other than a matrix or a vector")
    return _read_compressed(file, kind.decode())


def _read_compressed(file: IO[bytes], kind: str) -> np.ndarray:
    from kaldiio.compression_header import GlobalHeader, PerColHeader

    header = GlobalHeader.read(io.BytesIO(read_exactly(file, 16)), kind, "<")
    rows, columns = header.rows, header.cols
    if min(rows, columns) < 0:
        raise FormatError("has a damaged header")
    with np.errstate(all="ignore"):  # a damaged range gives NaN, which the reader of the table refuses
        if kind != "CM":
            width = 2 if kind == "CM2" else 1
            codes = np.frombuffer(read_exactly(file, width * rows * columns), f"<u{width}")
            return header.uint_to_float(codes.reshape(rows, columns)).astype(np.float32)
        ranges = PerColHeader.read(io.BytesIO(read_exactly(file, 8 * columns)), header)
        codes = np.frombuffer(read_exactly(file, rows * columns), np.uint8).reshape(columns, rows)
        return np.ascontiguousarray(ranges.char_to_float(codes).T, np.float32)


def read_text(file: IO[bytes], start: bytes = b"") -> np.ndarray:
    """`[ 1 2 ]` is a vector, a `[` that ends its line opens a matrix, and bare numbers are integers."""
    lines = [start + file.readline()]
    try:
        if not lines[0].lstrip().startswith(b"["):
            return np.array(lines[0].split(), np.int32)
        while b"]" not in lines[-1]:
            lines.append(file.readline())
            if not lines[-1]:
                raise FormatError("is cut short")
        rows = [row for line in lines if (row := line.strip(b"[] \t\r\n").split())]
        with np.errstate(over="ignore"):
            values = np.array(rows, np.float32)
    except (ValueError, OverflowError):
        raise FormatError("holds something other than rows of numbers of one length") from None
    return values.ravel() if len(lines) == 1 else values.reshape(len(rows), -1 if rows else 0)


def encode_binary(array: np.ndarray, compress: int = 0) -> bytes:
    """Without the binary mark that opens an entry. `compress` is Kaldi's method, of which 1 chooses by itself."""
    if not array.ndim:
        return struct.pack("<bi" if array.dtype.kind == "i" else "<bf", 4, array)
    if array.dtype.kind in "iu":
        entries = np.empty(len(array) + 1, SIZED_INTEGER)
        entries["size"], entries["value"] = 4, np.r_[len(array), array]
        return entries.tobytes()
    if compress and array.ndim == 2 and array.size:
        from kaldiio.matio import write_array

        encoded = io.BytesIO()
        with np.errstate(all="ignore"):
            write_array(
                encoded, array.clip(*FIXED_RANGES.get(compress, (None, np.inf))), compression_method=compress
            )
        return encoded.getvalue()[len(BINARY) :]
    kind = (b"D" if array.dtype == np.float64 else b"F") + (b"M" if array.ndim == 2 else b"V")
    sizes = (
        struct.pack("<bi", 4, size if array.size else 0) for size in array.shape
    )  # Kaldi's empty is 0 by 0
    return b"".join([kind, b" ", *sizes, np.ascontiguousarray(array, PLAIN[kind][0]).data])


def encode_text(array: np.ndarray) -> bytes:
    if array.dtype.kind in "iu" or not array.ndim:
        return (" ".join(map(str, np.atleast_1d(array))) + " \n").encode()
    number = "{:.17g}" if array.dtype == np.float64 else "{:.9g}"
    rows = [" ".join(map(number.format, row)) for row in np.atleast_2d(array.astype(float)).tolist()]
    return (" [\n  " + " \n  ".join(rows) + " ]\n" if array.ndim == 2 else f" [ {rows[0]} ]\n").encode()
