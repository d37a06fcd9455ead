"""From the command line of run.sh or of a step to the shell's variables."""

import os
import re
import shlex

from pylid.errors import PylidError
from pylid.experiment.remembered import SETTINGS_FILE, Remembered
from pylid.experiment.settings import REPEATED, CommandLine, help_text, read_defaults, recipe_root
from pylid.experiment.shell import Usage, Values, read_text

LAST_STAGE = 8
DEFAULT_RUNNER = "utils/run_local"
# run.sh's options beside conf/'s settings. The work directory remembers them too.
EXPERIMENT_OPTIONS = ("corpus", "unlabelled", *REPEATED, "systems", "lexicon", "seed_model", "endpoint_model")
PATH_OPTIONS = ("corpus", "unlabelled", "model", "network", "lexicon", "seed_model", "endpoint_model")


def default_jobs() -> str:
    return str(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def absolute(path: str) -> str:
    """Unlike os.path.abspath it keeps `..`, whose meaning depends on links."""
    return os.path.join(os.getcwd(), path.removeprefix("./"))


def find_runner(cmd: str) -> list[str]:
    """The words of --cmd. Steps run in the work directory, so its files get their full names."""
    try:
        typed = shlex.split(cmd)
    except ValueError:
        typed = []
    words = []
    for word in typed:
        expanded = os.path.expanduser(os.path.expandvars(word))
        ours = os.path.join(recipe_root(), word)
        files = [word, expanded, ours] if "/" in expanded else []
        if word.startswith("utils/run_"):  # another checkout's would run that checkout's programs
            files.insert(0, ours)
        words.append(next((absolute(file) for file in files if os.path.isfile(file)), expanded))
    folders = os.get_exec_path() if words and "/" not in words[0] else [""]
    if not words or not any(os.access(os.path.join(folder, words[0]), os.X_OK) for folder in folders):
        raise PylidError(
            f"--cmd '{cmd}': no such runner; use utils/run_local, utils/run_sge or utils/run_slurm"
        )
    return words


def job_variable(texts: list[str]) -> str:
    """What a runner is to replace by the job's number: JOB, unless a name or a path of the user's holds that."""
    name = "JOB"
    while any(name in text for text in texts):
        name += "_N"
    return name


def read_options(script: str, defaults: dict[str, str], names: list[str], words: list[str]) -> Values:
    """The options of a script, with its other arguments under `names`."""
    defaults = defaults | {
        "nj": os.environ.get("PYLID_NJ") or default_jobs(),
        "cmd": os.environ.get("PYLID_CMD", DEFAULT_RUNNER),
    }
    line = CommandLine(script, defaults, words)
    values = defaults | line.given
    arguments: list[str | list[str]] = [*line.arguments]
    last = len(names) - 1
    if names and names[last].endswith("...") and len(arguments) > last:
        names = [*names[:last], names[last].removesuffix("...")]
        arguments[last:] = [line.arguments[last:]]
    if line.asks_for_help or len(arguments) != len(names):
        raise Usage(help_text(script, values), 0 if line.asks_for_help else 2)
    runner = find_runner(values["cmd"])
    found: Values = {**values, **dict(zip(names, arguments, strict=True))}
    texts = [str(value) for name, value in found.items() if name != "cmd"]
    job = job_variable([*texts, recipe_root(), read_text("data/sets")])
    return found | _repeated(line.repeated) | {"cmd": shlex.join(runner), "JOB": job}


def _repeated(entries: dict[str, list[str]]) -> Values:
    """Each as an array, and again as options to pass on."""
    options = {f"{option}_options": [f"--{option}={each}" for each in own] for option, own in entries.items()}
    return {**entries, **options}


def read_step(
    script: str, settings: list[str], options: dict[str, str], names: list[str], words: list[str]
) -> Values:
    """A step gets only the settings that it names, so it can use none that its stamp lacks."""
    remembered = Remembered(".", os.environ.get("PYLID_SETTINGS", SETTINGS_FILE)).values
    known = read_defaults()
    if missing := [name for name in settings if name not in known]:
        raise PylidError(f"{recipe_root()}/conf has no setting {missing[0]}; give it a default there")
    defaults = {name: known[name] for name in settings} | options
    defaults |= {name: value for name, value in remembered.items() if name in defaults}
    return read_options(script, defaults | {"force": os.environ.get("PYLID_FORCE", "false")}, names, words)


def read_run(script: str, own_defaults: dict[str, str], words: list[str]) -> Values:
    """The options of a whole run, on top of those that its work directory remembers."""
    from pylid.systems.table import TABLE

    settings = read_defaults()
    once = {"dir": ".", "stage": "0", "stop_stage": str(LAST_STAGE), "force": "false"}
    once |= {"nj": default_jobs(), "cmd": DEFAULT_RUNNER}
    defaults = once | dict.fromkeys(EXPERIMENT_OPTIONS, "") | settings | own_defaults
    line = CommandLine(script, defaults, words)
    work = absolute(line.given.get("dir", "."))

    memory = Remembered(work)
    _remember(memory, line, replaceable=[*settings, "systems"])
    memory.values = own_defaults | {name: value for name, value in memory.values.items() if name not in once}
    values = defaults | {name: line.given[name] for name in once if name in line.given}
    values |= {name: value for name, value in memory.values.items() if name in defaults}
    if line.asks_for_help:
        text = help_text(script, values | {option: " ".join(own) for option, own in memory.entries().items()})
        raise Usage(f"{text}\n\nsystems: {' '.join(TABLE)}", 0)
    if line.arguments:
        raise PylidError(f"'{line.arguments[0]}' is no option; audio is given as --corpus PATH")
    if int(values["stage"]) > min(int(values["stop_stage"]), LAST_STAGE):
        raise PylidError(f"--stage {values['stage']}: the stages are 0 to {LAST_STAGE}, up to --stop-stage")

    systems, runner = _choose_systems(values), find_runner(values["cmd"])
    _check_paths(values, memory.named)
    found: Values = {**values, **systems, **_repeated(memory.entries()), "dir": work}
    return found | {"runner": runner, "cmd": shlex.join(runner), "settings_text": memory.text()}


def _remember(memory: Remembered, line: CommandLine, replaceable: list[str]) -> None:
    if line.config:  # a new file takes the old one's place, whole; only the data stays
        for name in set(memory.from_config).intersection(replaceable):
            memory.values.pop(name, None)
        memory.from_config = list(line.from_config)
    memory.from_config = [name for name in memory.from_config if name not in line.typed]
    for name, value in line.given.items():
        is_path = name in PATH_OPTIONS or (name == "pretrained" and os.path.isdir(value))
        memory.values[name] = absolute(value) if value and is_path else value
    for option, entries in line.repeated.items():
        for entry in entries:
            name, path = _name_and_path(option, entry)
            if path:
                memory.named[option][name] = absolute(path)
            else:
                memory.named[option].pop(name, None)


def _name_and_path(option: str, entry: str) -> tuple[str, str]:
    from pylid.systems.table import TABLE, WITH_OUTSIDE

    name, equals, path = entry.partition("=")
    taken = ("train", "dev", "test", "sets") if option == "test" else (*TABLE, WITH_OUTSIDE)
    if name.lower() in taken or not equals or not re.fullmatch("[A-Za-z0-9][A-Za-z0-9_-]*", name):
        others = "train, dev, test and sets" if option == "test" else "a system's"
        raise PylidError(
            f"--{option} {entry}: write NAME=PATH, with a name of letters and digits other than {others}"
        )
    return name, path


def _choose_systems(values: dict[str, str]) -> Values:
    from pylid.systems.table import FUSION, ROWS, TABLE, with_needs

    names = values["systems"].lower().replace(",", " ").split()
    if set(names) <= {FUSION}:
        names = [row.name for row in ROWS if row.default]
    if values["pretrained"]:
        names.append("pretrained")
    elif "pretrained" in names:
        raise PylidError("--systems: pretrained needs a checkpoint; add --pretrained openai/whisper-base")
    if values["unlabelled"] and "pretrained" not in names:
        names.append("bn-linear")  # whose features label the clips
    if "pprlm" in names and "ppr" in values["tokenisers"].split(","):
        names.append("ppr-min")
    names = with_needs(names, values)
    features = dict.fromkeys(TABLE[name].features for name in names if TABLE[name].features)
    return {"systems": " ".join(names), "feature_names": " ".join(features)}


def _check_paths(values: dict[str, str], named: dict[str, dict[str, str]]) -> None:
    for name, path in named["scores"].items():
        if not os.path.isfile(path):
            raise PylidError(f"{path}: no such file of scores; check the path (--scores {name}= forgets it)")
    for path in (values["corpus"], *named["test"].values()):
        if path and not os.path.exists(path):
            raise PylidError(f"{path}: no such corpus; check the path (--test NAME= forgets a test set)")
    for name in PATH_OPTIONS:
        if values.get(name) and not os.path.exists(values[name]):
            raise PylidError(f"{values[name]}: no such file or folder; check the path")
