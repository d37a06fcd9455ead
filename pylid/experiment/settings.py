"""Settings in conf/, in a --config file and on a command line. `--some-name value` sets some_name."""

import os
import re

from pylid.errors import PylidError
from pylid.experiment.shell import read_text

# The files of defaults. Any other file in conf/ is the user's, and counts only when --config names it.
CONF_FILES = ("data", "features", "network", "phones", "pretrained", "training")
CHOICES = {
    "bandwidth": ("telephone", "wide"),
    "endpointer": ("learnt", "level"),
    "mmi_init": ("ml", "map"),
    "ppr_training": ("adapted", "supervised"),
}
AT_LEAST_ONE = ("nj", "map_iterations", "ehmm_iterations", "adaptation_rounds", "self_training_rounds")
WHOLE_NUMBERS = (
    "nj",
    "stage",
    "iterations",
    "rounds",
    "swaps",
)  # by the name's ending: the shell counts with these
REPEATED = "test", "scores"  # the options whose values, each a NAME=PATH, add up
CONFIG_LINE = re.compile(r"""(?:--)?([\w-]+)(?:\s*[=:]\s*|\s+)(?:"([^"]*)"|'([^']*)'|([^#]*?))\s*(?:#.*)?""")


def recipe_root() -> str:
    return os.environ["PYLID_ROOT"]  # path.sh sets it


def read_config(path: str) -> list[tuple[str, str, str]]:
    """Each line's name, value and place. The file is read, not run, so that a misspelt name is an error."""
    if os.path.isdir(path) or not os.access(path, os.R_OK):
        raise PylidError(f"{path}: cannot read this config file; check the path")
    found = []
    for number, line in enumerate(read_text(path).removeprefix("\ufeff").split("\n"), 1):
        if not line.strip() or line.strip().startswith("#"):
            continue
        match = CONFIG_LINE.fullmatch(line.strip())
        if not match:
            raise PylidError(f"{path}, line {number}: is no setting; write name=value")
        name, *values = match.groups("")
        found.append((name.lower().replace("-", "_"), "".join(values), f"{path}, line {number}, {name}"))
    return found


def read_defaults() -> dict[str, str]:
    files = (f"{recipe_root()}/conf/{name}.conf" for name in CONF_FILES)
    return {name: value for file in files for name, value, _ in read_config(file)}


def checked(name: str, value: str, default: str, place: str) -> str:
    """The programs check the rest; these are the values that the scripts themselves act on."""
    if default in ("true", "false"):
        value = value.lower()
    choices = ("true", "false") if default in ("true", "false") else CHOICES.get(name)
    if choices and value not in choices:
        raise PylidError(f"{place}: give {' or '.join(choices)}, not '{value}'")
    if name in AT_LEAST_ONE and value == "0":
        raise PylidError(f"{place}: give at least 1")
    if name.endswith(WHOLE_NUMBERS) and not re.fullmatch("0|[1-9][0-9]{0,5}", value):
        raise PylidError(f"{place}: give a whole number, not '{value}'")
    if name == "tokenisers" and not re.fullmatch("((seed|units|ppr),)+", f"{value},"):
        raise PylidError(f"{place}: give some of seed,units,ppr, not '{value}'")
    if "\n" in value:
        raise PylidError(f"{place}: holds a line break; give a value or a path with none")
    return value


class CommandLine:
    """A script's arguments, checked against the options that it has."""

    def __init__(self, script: str, defaults: dict[str, str], words: list[str]) -> None:
        self.script, self._defaults = script, defaults
        self.arguments: list[str] = []
        self.repeated: dict[str, list[str]] = {name: [] for name in REPEATED}
        self.config = ""
        self.asks_for_help = False
        typed = self._split(list(words))
        self.from_config = self._check(read_config(self.config)) if self.config else {}
        self.typed = self._check(typed)
        self.given = self.from_config | self.typed

    def _split(self, words: list[str]) -> list[tuple[str, str, str]]:
        typed = []
        while words:
            word = words.pop(0)
            option, equals, value = word.partition("=")
            if word in ("-h", "--help"):
                self.asks_for_help = True
            elif not word.startswith("--"):
                self.arguments.append(word)
            elif not equals and (not words or words[0].startswith("--")):
                raise PylidError(f"{option} needs a value; see {self.script} --help")
            elif option == "--config":
                self.config = value if equals else words.pop(0)
            else:
                typed.append((option[2:].replace("-", "_"), value if equals else words.pop(0), option))
        return typed

    def _check(self, options: list[tuple[str, str, str]]) -> dict[str, str]:
        values = {}
        for name, value, place in options:
            if name not in self._defaults:
                raise PylidError(f"{place}: there is no such option; see {self.script} --help")
            values[name] = checked(name, value, self._defaults[name], place)
            if name in REPEATED:
                self.repeated[name].append(values.pop(name))
        return values


def help_text(script: str, values: dict[str, str]) -> str:
    """The script's opening comment, then its options with the values that they have now."""
    lines = []
    for line in read_text(script).split("\n")[1:]:
        if not line.startswith("#"):
            break
        lines.append(line[2:])
    lines += ["", "options, with their present values (conf/ explains the settings):"]
    shown = {name.replace("_", "-"): value or '""' for name, value in values.items()}
    return "\n".join(lines + [f"  --{name:20} {value}" for name, value in shown.items()])
