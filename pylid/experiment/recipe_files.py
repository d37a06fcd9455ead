"""The shell recipe that ships inside the package, and laying it out in a folder."""

import hashlib
import json
import shlex
import sys
from pathlib import Path

from pylid import __version__
from pylid.errors import PylidError
from pylid.files import atomic_write

PARTS = ("run.sh", "path.sh", "conf", "local", "steps", "utils")
LAID_OUT = ".bin/files.json"  # the checksum of each file as it was written


def _packaged_files() -> dict[str, bytes]:
    package = Path(__file__).parent.parent
    root = package / "recipe" if (package / "recipe").is_dir() else package.parent  # a wheel, or a checkout
    paths = (path for part in PARTS for path in (root / part, *sorted((root / part).rglob("*"))))
    files = (path for path in paths if path.is_file() and path.parent.name != "__pycache__")
    return {str(path.relative_to(root)): path.read_bytes() for path in files}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_checksums(record: Path) -> dict[str, str]:
    if not record.exists():
        return {}
    try:
        checksums = json.loads(record.read_bytes())
    except ValueError:
        checksums = None
    if not isinstance(checksums, dict):
        raise PylidError(f"{record}: is damaged; lay the recipe out in an empty folder")
    return checksums


def _edited(folder: Path, files: dict[str, bytes], before: dict[str, str]) -> list[str]:
    """The files in `folder` that are neither as they were laid out nor as they would be now."""
    edited = []
    for name, content in files.items():
        path = folder / name
        if not path.exists() or _checksum(path.read_bytes()) in (before.get(name), _checksum(content)):
            continue
        if name not in before:
            raise PylidError(f"{path}: exists and is not pylid's; choose an empty folder")
        if not name.startswith(".bin/"):  # the launchers always follow the installation
            edited.append(name)
    return edited


def lay_out(folder: Path) -> list[str]:
    """Write or update the recipe. Returns the files that the user has edited, which stay as they are."""
    python = f"#!/bin/sh\nexec {shlex.quote(sys.executable)}"
    files = _packaged_files() | {
        ".bin/python": f'{python} "$@"\n'.encode(),
        ".bin/pylid": f'{python} -P -m pylid "$@"\n'.encode(),
        ".bin/version": __version__.encode(),
    }
    before = _read_checksums(folder / LAID_OUT)
    edited = _edited(folder, files, before)
    for name, content in files.items():
        if name in edited and before[name] == _checksum(content):
            continue
        target = folder / (f"{name}.new" if name in edited else name)
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(target) as file:
            file.write(content)
        if content.startswith(b"#!"):
            target.chmod(target.stat().st_mode | 0o111)
    with atomic_write(folder / LAID_OUT) as file:
        file.write(json.dumps({name: _checksum(content) for name, content in files.items()}).encode())
    return edited
