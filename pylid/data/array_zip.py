"""An uncompressed zip of .npy files, whose arrays start on cache lines and are used where they lie.

A large file is mapped, so that all the processes that use it share one copy. Reading raises ValueError, or one of
zipfile's own errors, for a file that is damaged.
"""

import io
import math
import mmap
import os
import struct
import zipfile
import zlib
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np

from pylid.arrays import is_finite
from pylid.native.kernel import aligned_zeros

ALIGNMENT = 64  # of a member. An .npy header is a multiple of it
LEAST_MAPPED_BYTES = 32 << 20  # a smaller file is read, and may then be overwritten while it is in use
HEADER_BYTES, ZIP64_BYTES = 30, 20  # before a member's name, and after its other extra fields
PADDING_FIELD = struct.Struct("<HH")  # an extra field's id and length
PADDING_ID = 0xD935  # as Android's zipalign has it
LONGEST_NPY_HEADER = 4096


def write_zip(file: BinaryIO, texts: Mapping[str, str], arrays: Mapping[str, np.ndarray]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in texts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
        for name, array in arrays.items():
            member = zipfile.ZipInfo(name)
            spare = (
                -(archive.start_dir + HEADER_BYTES + len(name) + PADDING_FIELD.size + ZIP64_BYTES) % ALIGNMENT
            )
            member.extra = PADDING_FIELD.pack(PADDING_ID, spare) + bytes(spare)
            with archive.open(member, "w", force_zip64=True) as content:
                np.lib.format.write_array(content, array, (1, 0), allow_pickle=False)


class ArrayZip:
    def __init__(self, file: io.BufferedReader) -> None:
        with zipfile.ZipFile(file) as archive:
            self._members = {member.filename: member for member in archive.infolist()}
        size = os.fstat(file.fileno()).st_size
        if size >= LEAST_MAPPED_BYTES:
            self._bytes = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
        else:
            self._bytes = aligned_zeros(size // 4 + 1, cleared=False).view(np.uint8)[:size]
            file.seek(0)
            file.readinto(self._bytes.data)
            self._bytes.flags.writeable = False

    def member(self, name: str) -> np.ndarray:
        """Its bytes, once their checksum is right."""
        member = self._members[name]
        names_start = member.header_offset + HEADER_BYTES
        start = names_start + sum(struct.unpack("<HH", self._bytes[names_start - 4 : names_start].data))
        content = self._bytes[start : start + member.file_size]
        if len(content) != member.file_size or zlib.crc32(content.data) != member.CRC:
            raise ValueError(f"{name} has a wrong checksum")
        return content

    def array(self, name: str) -> np.ndarray:
        content = self.member(name)
        header = io.BytesIO(content[:LONGEST_NPY_HEADER].data)
        np.lib.format.read_magic(header)
        shape, by_columns, dtype = np.lib.format.read_array_header_1_0(header)
        is_plain = dtype.kind in "fiub" and dtype.isnative and not by_columns
        if not is_plain or math.prod(shape) * dtype.itemsize != len(content) - header.tell():
            raise ValueError(f"{name} has a wrong header")
        # Those of pylid 0.1 lie anywhere, and are copied.
        array = np.require(content[header.tell() :].view(dtype).reshape(shape), requirements="A")
        if not is_finite(array):
            raise ValueError(f"{name} holds NaN, infinite or absurdly large values")
        return array
