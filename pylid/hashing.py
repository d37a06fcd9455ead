"""Choices that look random and are the same on every run, whatever the order of the input."""

import zlib


def stable_hash(name: str) -> int:
    return zlib.crc32(name.encode(errors="surrogateescape"))
