"""What a work directory remembers, in exp/settings.sh."""

import os
import shlex

from pylid.errors import PylidError
from pylid.experiment.settings import REPEATED
from pylid.experiment.shell import assignments, read_lines, read_text

SETTINGS_FILE = "exp/settings.sh"
HEADER = "# What this work directory remembers, in format 2. ./run.sh writes it."
FORMAT_1_HEADER = "# What this work directory remembers. ./run.sh writes it."
# Format 1 is a bash script, with bash's own quoting. This prints it as format 2's pairs.
READ_FORMAT_1 = r"""
declare -A remembered
. "$1" || exit
for name in "${!remembered[@]}"; do printf '%s=%s\0' "$name" "${!name}"; done
for entry in "${test[@]}"; do printf 'test=%s\0' "$entry"; done
printf 'from_config=%s' "${from_config[*]}"
"""


class Remembered:
    def __init__(self, work: str, file: str = SETTINGS_FILE) -> None:
        self.work = os.path.realpath(work)
        self.values: dict[str, str] = {}
        self.named: dict[str, dict[str, str]] = {option: {} for option in REPEATED}  # paths by their names
        for option, value in self._read(os.path.join(work, file)):
            if option in REPEATED:
                name, _, path = value.partition("=")
                self.named[option][name] = path
            else:
                self.values[option] = value
        self.from_config = self.values.pop("from_config", "").split()  # the names that a --config file set
        written_in = self.values.pop("work", self.work)
        for table in (self.values, *self.named.values()):
            table.update({name: self._follow(value, written_in) for name, value in table.items()})

    def _read(self, path: str) -> list[tuple[str, str]]:
        if not os.path.exists(path):
            return []
        header, _, body = read_text(path).partition("\n")
        if header not in (HEADER, FORMAT_1_HEADER):
            raise PylidError(f"{path} was not made by this recipe; move it, or choose another --dir")
        try:
            words = shlex.split(body, comments=True) if header == HEADER else self._migrate(path)
            return [(name, value) for name, value in (word.split("=", 1) for word in words)]
        except ValueError:
            raise PylidError(f"{path}: is damaged; remove it, and give the options again") from None

    def _migrate(self, path: str) -> list[str]:
        import subprocess

        done = subprocess.run(["bash", "-c", READ_FORMAT_1, "bash", path], capture_output=True)
        if done.returncode:
            raise ValueError(path)
        place = read_lines(f"{self.work}/exp/data/.done")[:1]  # where stage 0 ran
        return os.fsdecode(done.stdout).split("\0") + [f"work={each}" for each in place if each[0] == "/"]

    def _follow(self, value: str, written_in: str) -> str:
        """A path moves with a copied or moved work directory, if the same way from there leads to something."""
        if written_in == self.work or not value.startswith("/"):
            return value
        folder, name = os.path.split(value.rstrip("/"))
        way = os.path.relpath(os.path.join(os.path.realpath(folder), name), written_in)
        moved = os.path.normpath(os.path.join(self.work, way))
        return moved if os.path.exists(moved) else value

    def entries(self) -> dict[str, list[str]]:
        """Each repeated option's values, as they are typed."""
        return {option: [*map("=".join, paths.items())] for option, paths in self.named.items()}

    def text(self) -> str:
        pairs = [("work", self.work), *self.values.items()]
        pairs += [(option, entry) for option, entries in self.entries().items() for entry in entries]
        pairs.append(("from_config", " ".join(self.from_config)))
        return f"{HEADER}\n" + "".join(assignments({name: value}) for name, value in pairs).rstrip("\n")
