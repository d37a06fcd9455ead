"""What a step's input is, as checksums. A name is never trusted: whoever replaces a file changes these."""

import hashlib
import os

from pylid.errors import PylidError
from pylid.experiment.shell import read_lines

SEAL_HEADER = "pylid script file at "


def of_text(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def of_file(path: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def of_archive(path: str) -> str:
    """Archives of features are too large to read on every run."""
    if not os.path.isfile(path):
        return "missing"
    status = os.stat(path)
    return f"{status.st_size}-{status.st_mtime_ns}"


def is_script(path: str) -> bool:
    """Whether it is a Kaldi script file that points into archives."""
    return path.endswith(".scp") and os.path.basename(path) != "wav.scp"


def archives_of(script: str) -> list[str]:
    places = (line.partition(" ")[2].strip() for line in read_lines(script))
    return sorted({place.rpartition(":")[0] or place for place in places})


def seal_of(script: str) -> str:
    folder, name = os.path.split(script)
    return os.path.join(folder, f".{name}.stamp")


def seal(script: str, origin: str) -> list[str]:
    """The lines that go beside a script file that a step has made from `origin`.

    The same features have other lines and other archives after a move, or with another --nj. So later steps
    take `origin` for its checksum, for as long as the file and its archives are as they were made.
    """
    archives = [f"{of_archive(archive)}  {archive}" for archive in archives_of(script)]
    return [SEAL_HEADER + _place(script), origin, of_file(script), *archives]


def _place(script: str) -> str:
    folder, name = os.path.split(script)
    return os.path.join(os.path.realpath(folder), name)


def of_script(script: str) -> str:
    lines = read_lines(seal_of(script))
    if len(lines) < 3 or lines[0] != SEAL_HEADER + _place(script):  # a subset, a copy, or the user's own
        return of_text(" ".join([of_file(script), *map(of_archive, archives_of(script))]))
    _, origin, checksum, *archives = lines
    if checksum != of_file(script):
        raise changed(script)
    for then, _, archive in (line.partition("  ") for line in archives):
        if of_archive(archive) != then:
            raise PylidError(f"{archive} has changed or gone; run the stage that makes {script}")
    return origin


def changed(path: str) -> PylidError:
    return PylidError(
        f"{os.path.abspath(path)} has been changed since the recipe wrote it, and the recipe neither uses "
        "nor overwrites such a file; move it away, and ./run.sh makes it again"
    )


def tables_of(folder: str) -> list[str]:
    """A data directory's tables that say what its clips are. Only `text` is left for its readers to name."""
    names = sorted(os.listdir(folder))
    # With checksums of the samples, the same audio in another place is the same input.
    audio = () if "utt2checksum" in names else ("wav.scp", "segments")
    found = [name for name in names if name.startswith("utt2") or name in (*audio, "pieces")]
    return [os.path.join(folder, name) for name in found]


def of_inputs(inputs: list[str], outputs: list[str]) -> dict[str, str]:
    """A data directory stands for its tables, and a script file brings those beside it."""
    files = []
    for path in inputs:
        if not os.path.exists(path):
            raise PylidError(f"{path} is missing; run the stage that makes it")
        if os.path.isdir(path):
            files += tables_of(path)
        elif is_script(path):
            files += [path, *tables_of(os.path.dirname(path) or ".")]
        else:
            files.append(path)
    files = [file for file in dict.fromkeys(files) if file not in outputs]
    return {file: of_script(file) if is_script(file) else of_file(file) for file in files}
