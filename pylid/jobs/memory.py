"""How much memory tasks on this machine can share."""

import os
import re
import sys
from collections.abc import Iterator
from itertools import accumulate

# By the controller's name in /proc/self/cgroup, which is empty in version 2: its folder, and its limit's file.
CGROUP_LIMITS = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


def usable_memory(root: str = "") -> int:
    """In bytes: what other programs leave free, within the limit of a container or a scheduler's allocation."""
    if sys.platform != "linux":
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    (kilobytes,) = re.findall(r"MemAvailable: *([0-9]+)", _text(f"{root}/proc/meminfo"))
    return min([int(kilobytes) * 1024, *_cgroup_limits(root)])


def _cgroup_limits(root: str) -> Iterator[int]:
    for line in _text(f"{root}/proc/self/cgroup").splitlines():
        _, controller, path = line.split(":", 2)
        if controller in CGROUP_LIMITS:
            folder, name = CGROUP_LIMITS[controller]
            for group in accumulate(f"{part}/" for part in path.split("/")):  # each one above it binds too
                if (limit := _text(f"{root}/sys/fs/cgroup/{folder}/{group}{name}")).isdecimal():
                    yield int(limit)


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:  # noqa: PTH123  (importing pathlib would slow every start)
            return os.fsdecode(file.read()).strip()
    except OSError:
        return ""
