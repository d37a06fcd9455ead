"""Whether a step is current, from three files in its folder. Paths are relative to the work directory.

.stamp    the script and pylid's version, a line a setting, and a line an input with its checksum
.outputs  the files that it may overwrite
.done     the work directory's place, and each file that it made with its checksum

Its tmp/ survives a kill, for as long as the stamp holds.
"""

import os
import shlex

from pylid import __version__
from pylid.errors import PylidError
from pylid.experiment import checksums
from pylid.experiment.shell import read_lines

FINISHED_IN = "finished in "  # format 1 had the bare place, and no checksums
JOB_FILE_ENDINGS = ("acc", "ark", "scp", "mdl", "mat", "tsv", "txt", "log")


def make_stamp(script: str, settings: dict[str, str], inputs: dict[str, str]) -> list[str]:
    return [
        f"step {os.path.basename(script)} ({checksums.of_file(script)[:12]}) of pylid {__version__}",
        *(f"{name}={shlex.quote(value)}" for name, value in settings.items()),
        *(f"{checksum}  {path}" for path, checksum in inputs.items()),
    ]


def _is_setting(line: str) -> bool:
    return "=" in line.partition(" ")[0]


class Step:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.stamp = read_lines(f"{folder}/.stamp")
        self._place, *lines = read_lines(f"{folder}/.done") or [""]
        self.is_finished = bool(self._place)
        self.made = dict.fromkeys(lines, "")
        if self._place.startswith(FINISHED_IN):
            self.made = {path: checksum for checksum, _, path in (line.partition("  ") for line in lines)}

    @property
    def settings(self) -> list[str]:
        return [line for line in self.stamp if _is_setting(line)]

    @property
    def inputs(self) -> list[str]:
        return [line.partition("  ")[2] for line in self.stamp[1:] if not _is_setting(line)]

    @property
    def claimed(self) -> list[str]:
        return read_lines(f"{self.folder}/.outputs")

    def _is_archive(self, path: str) -> bool:
        return path.startswith(f"{self.folder}/ark/")

    def changed_outputs(self) -> list[str]:
        """The files that it made and that someone has since replaced or edited."""
        return [path for path in self.made if os.path.isfile(path) and self._is_changed(path)]

    def _is_changed(self, path: str) -> bool:
        if self._is_archive(path):
            return False
        if self.made[path]:
            return self.made[path] != checksums.of_file(path)
        # Format 1 has no checksums, and can tell only that a script file points elsewhere.
        archives = checksums.archives_of(path) if checksums.is_script(path) else []
        return not all(f"/{self.folder}/ark/" in archive for archive in archives)

    def is_current(self, stamp: list[str]) -> bool:
        if stamp != self.stamp or not self._place.startswith(FINISHED_IN):
            return False
        # Script files hold absolute paths, so moving the work directory outdates them.
        if any(map(checksums.is_script, self.made)) and self._place != FINISHED_IN + os.getcwd():
            return False
        return all(
            checksums.of_archive(path) == then if self._is_archive(path) else os.path.isfile(path)
            for path, then in self.made.items()
        )

    def begin(self, stamp: list[str], outputs: list[str], may_resume: bool) -> None:
        """Claim the outputs, and clear what an earlier run left, unless this one goes on from it."""
        from pylid.files import write_lines

        claimed = self.claimed
        for path in outputs:
            if path not in claimed and os.path.lexists(path):
                raise PylidError(
                    f"{os.path.abspath(path)} was not made by this recipe; move it, or choose another --dir"
                )
        resumes = may_resume and stamp == self.stamp and not self.is_finished
        os.makedirs(self.folder, exist_ok=True)
        self.forget(keep=outputs)
        write_lines(f"{self.folder}/.outputs", outputs)
        for path in outputs:
            _remove_scraps(*os.path.split(path))
            if checksums.is_script(path):  # it must not outlive its archives
                _remove(path)
        for name in ("ark",) if resumes else ("ark", "tmp", "log"):
            _clear_job_files(f"{self.folder}/{name}")
        write_lines(f"{self.folder}/.stamp", stamp)
        for name in ("tmp", "log"):
            os.makedirs(f"{self.folder}/{name}", exist_ok=True)

    def forget(self, keep: list[str]) -> None:
        """Mark it as not done, and remove what it made but for `keep` and what the user has changed."""
        from pylid.files import write_lines

        dropped = set(self.made).difference(keep)
        for path in dropped.difference(self.changed_outputs()):
            _remove(path)
        _remove(f"{self.folder}/.done")
        _remove_scraps(self.folder, "")
        if dropped:
            write_lines(f"{self.folder}/.outputs", [path for path in self.claimed if path not in dropped])

    def end(self) -> None:
        from pylid.files import write_lines

        outputs = [path for path in self.claimed if os.path.exists(path)]
        for script in filter(checksums.is_script, outputs):
            # The cuts have a script file of their own, so that other durations leave training current.
            cuts = f"  {os.path.dirname(script)}/cuts/"
            origin = checksums.of_text("\n".join(line for line in self.stamp if cuts not in line))
            write_lines(checksums.seal_of(script), checksums.seal(script, origin))
        archives = [
            f"{self.folder}/ark/{name}" for name in _names_in(f"{self.folder}/ark") if _is_job_file(name)
        ]
        made = {path: checksums.of_file(path) for path in outputs}
        made |= {path: checksums.of_archive(path) for path in archives}
        write_lines(f"{self.folder}/.outputs", made)  # a name that it left free is the user's again
        lines = [f"{checksum}  {path}" for path, checksum in made.items()]
        write_lines(f"{self.folder}/.done", [FINISHED_IN + os.getcwd(), *lines])
        _clear_job_files(f"{self.folder}/tmp")


def ancestors(exp: str, folder: str) -> list[Step]:
    """The steps in `exp` that the one in `folder` comes from, each after those that it comes from itself."""
    makers: dict[str, Step] = {}
    for parent, children, files in os.walk(exp):
        children[:] = sorted(set(children) - {"ark", "log", "tmp"})
        if ".lock" in files and parent != exp:  # another work directory's
            children.clear()
        if ".done" in files:
            step = Step(parent)
            makers |= dict.fromkeys(step.made, step)
    found: list[Step] = []

    def visit(step: Step) -> None:
        for path in step.inputs:
            if maker := makers.get(path):
                for made in maker.made:
                    makers.pop(made, None)
                visit(maker)
                found.append(maker)

    visit(Step(folder))
    return found


def _names_in(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def _remove(path: str) -> None:
    if os.path.lexists(path):
        os.unlink(path)
    if checksums.is_script(path):
        _remove(checksums.seal_of(path))


def _remove_scraps(folder: str, of_name: str) -> None:
    """What a kill left of files that were being written."""
    for name in _names_in(folder):
        if name.endswith(".partial") and name.startswith((f".{of_name}", f"..{of_name}")):
            _remove(f"{folder}/{name}")


def _is_job_file(name: str) -> bool:
    *parts, ending = name.split(".")
    return ending in JOB_FILE_ENDINGS and any(part[:1].isdigit() for part in parts)


def _clear_job_files(folder: str) -> None:
    """Remove numbered files of the kinds that jobs write, and nothing else."""
    _remove_scraps(folder, "")
    for name in filter(_is_job_file, _names_in(folder)):
        _remove(f"{folder}/{name}")
    if os.path.isdir(folder) and not os.path.islink(folder) and not os.listdir(folder):
        os.rmdir(folder)
