"""A site's settings, in the syntax of Kaldi's queue.conf."""

import math
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from pylid.errors import PylidError
from pylid.jobs.job import COUNTS, Job, flag

# These need no rule: the runner acts on them itself.
OWN_OPTIONS = {"config", *COUNTS} - {"num_threads"}


@dataclass
class Site:
    path: Path
    command: list[str] = field(default_factory=list)
    rules: dict[tuple[str, str], list[str]] = field(default_factory=dict)  # by option and value, or *
    defaults: dict[str, str] = field(default_factory=dict)

    def switches(self, job: Job) -> list[str]:
        """What the submit command needs for the job's options."""
        options = dict(job.options)
        if "-pe" in job.switches:
            options.pop("num_threads", None)
        return [word for name in options for word in self._switches_for(name, job)] + job.switches

    def _switches_for(self, name: str, job: Job) -> list[str]:
        value = job.options[name]
        if (name, value) in self.rules:
            return self.rules[name, value]
        if name == "mem" and not job.memory():
            return self.rules.get((name, "0"), [])
        if (name, "*") in self.rules:
            if name == "mem" and not re.fullmatch(r"[0-9]+[MG]", value):  # schedulers differ on the rest
                value = f"{math.ceil(job.memory() / 2**20)}M"
            return [word.replace("$0", value) for word in self.rules[name, "*"]]
        if name in OWN_OPTIONS or (name, value) == ("num_threads", "1"):
            return []
        raise PylidError(
            f"{self.path} has no rule for {flag(name)} {value}; add a line `option {name}=* ...`"
        )

    def add(self, line: str) -> None:
        keyword, *words = [os.path.expandvars(word) for word in shlex.split(line)]
        name, _, value = words[0].partition("=") if words else ("", "", "")
        if keyword == "command" and words:
            self.command = words
        elif keyword == "option" and name and value:
            self.rules[name.replace("-", "_"), value] = words[1:]
        elif keyword == "default" and name and value and len(words) == 1:
            self.defaults[name.replace("-", "_")] = value
        else:
            raise ValueError(line)


def find_site(name: str) -> Path:
    """The working directory's conf/`name` if it has one, or else the recipe's."""
    nearby = Path("conf", name)
    return nearby if nearby.exists() else Path(os.environ.get("PYLID_ROOT", "."), nearby)


def read_site(path: Path) -> Site:
    site = Site(path)
    for number, text in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").split("\n"), 1):
        line = text.partition("#")[0].strip()
        try:
            if line:
                site.add(line)
        except ValueError:
            forms = "`command ...`, `option NAME=VALUE ...` or `default NAME=VALUE`"
            raise PylidError(f"{path}, line {number}: cannot read {line[:40]!r}; write {forms}") from None
    if not site.command:
        raise PylidError(f"{path} does not say how to submit; add `command qsub` or `command sbatch`")
    return site
