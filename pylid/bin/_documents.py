"""`pylid timeline`'s documents: what each is called, and a folder of them in which none is ever overwritten."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from pylid.bin._batch import Outcome
from pylid.errors import PylidError
from pylid.io.annotations import DOCUMENTS, Tier, Timeline
from pylid.io.audio import Source

OWNERS = ".pylid"  # the subfolder that records which audio each document describes


def document(form: str, outcome: Outcome, title: str, folder: Path | None = None) -> str:
    _, source, result = outcome
    if isinstance(result, PylidError):
        return ""
    is_file = not source.is_command and os.path.isfile(source.location)  # noqa: PTH113  (never raises)
    tiers, audio = [Tier(*each) for each in result["tiers"]], Path(source.location) if is_file else None
    return DOCUMENTS[form].write(Timeline(title, result["seconds"], tiers, audio, folder))


def without_ending(name: str, source: Source) -> str:
    """A dot in one of Kaldi's keys begins no ending."""
    is_key = not source.location.endswith(PurePosixPath(name).name)
    return name if is_key else name.removesuffix(PurePosixPath(name).suffix)


def short_name(name: str, source: Source, arguments: Sequence[str]) -> str:
    """Its place under the folder that was named, or as a list writes it; or else its stem."""
    folders = (f"{argument.rstrip('/')}/" for argument in arguments)
    place = next((name.removeprefix(folder) for folder in folders if name.startswith(folder)), name)
    parts = PurePosixPath(without_ending(place, source)).parts or ("-",)
    is_nested = name not in arguments and parts[0][0] != "/" and ".." not in parts
    return "/".join(parts) if is_nested else parts[-1].strip("/.") or "-"


class Shelf:
    """Praat and ELAN pair a document with its recording by their stem. Of two with one stem, the later gets a mark."""

    def __init__(self, folder: Path, ending: str, channel: int | str | None) -> None:
        self._folder, self._ending, self._channel = folder, ending, channel

    def claim(self, stem: str, source: Source) -> Path:
        """The same path on every run, whatever else is listed. Jobs may claim at the same time."""
        place = source.location if source.is_command else os.path.abspath(source.location)  # noqa: PTH100
        owner = hashlib.sha1(repr((replace(source, location=place), self._channel)).encode()).hexdigest()
        plain = self._folder / f"{stem}{self._ending}"
        record = self._folder / OWNERS / f"{stem}{self._ending}"
        record.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), record.open("x") as file:
            file.write(owner)
        is_ours = record.read_text(errors="replace") == owner
        return plain if is_ours else self._folder / f"{stem}-{owner[:10]}{self._ending}"
