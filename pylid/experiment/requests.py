"""What the scripts ask of Python, through `ask` in utils/common.sh.

A request is a count and that many words, each ended by a NUL: a function's name, then its arguments, in which
`--` parts lists. The answer is shell code, mostly assignments, and a NUL.
Each function imports what it needs, since the start is most of the time.
"""

import os
import shlex
import signal
import sys
from collections.abc import Iterator

from pylid.errors import PylidError, describe
from pylid.experiment.shell import Usage, Values, assignments, read_lines


def split_lists(words: tuple[str, ...], count: int) -> list[list[str]]:
    """The last list may hold a `--` of its own."""
    lists: list[list[str]] = [[]]
    for word in words:
        if word == "--" and len(lists) < count:
            lists.append([])
        else:
            lists[-1].append(word)
    return lists


def by_name(pairs: list[str]) -> dict[str, str]:
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


def read_run(script: str, *words: str) -> Values:
    """NAME=DEFAULT... -- ARGUMENT..."""
    from pylid.experiment import arguments

    defaults, given = split_lists(words, 2)
    return arguments.read_run(script, by_name(defaults), given)


def read_options(script: str, *words: str) -> Values:
    """OPTION=DEFAULT... -- NAME... -- ARGUMENT..."""
    from pylid.experiment import arguments

    options, names, given = split_lists(words, 3)
    return arguments.read_options(script, by_name(options), names, given)


def read_step(script: str, *words: str) -> Values:
    """SETTING... -- OPTION=DEFAULT... -- NAME... -- ARGUMENT..."""
    from pylid.experiment import arguments

    settings, options, names, given = split_lists(words, 4)
    return arguments.read_step(script, settings, by_name(options), names, given)


def begin_step(script: str, folder: str, force: str, *words: str) -> Values:
    """SETTING=VALUE... -- UNUSED_SETTING... -- INPUT... -- OUTPUT..."""
    from pylid.experiment import checksums
    from pylid.experiment.stamps import Step, make_stamp

    pairs, unused, inputs, outputs = split_lists(words, 4)
    settings = {name: value for name, value in by_name(pairs).items() if name not in unused}
    step, checked_stage = Step(folder), os.environ.get("PYLID_CHECK_STAGE")
    forced = force == "true" and not checked_stage
    for path in step.changed_outputs():
        raise checksums.changed(path)
    stamp = make_stamp(script, settings, checksums.of_inputs([path for path in inputs if path], outputs))
    if step.is_current(stamp) and not forced:
        return {"current": "true"}
    if checked_stage:
        state = "is out of date" if step.is_finished else "has not been run to its end"
        raise PylidError(f"stage {checked_stage} {state} ({folder}); run again with --stage {checked_stage}")
    step.begin(stamp, outputs, may_resume=not forced)
    return {"current": "false"}


def end_step(_: str, folder: str) -> Values:
    from pylid.experiment.stamps import Step

    Step(folder).end()
    return {}


def forget_step(_: str, folder: str) -> Values:
    from pylid.experiment.stamps import Step

    Step(folder).forget(keep=[])
    return {}


def find_ancestors(_: str, exp: str, folder: str) -> Values:
    from pylid.experiment.stamps import ancestors

    return {"ancestor_stamps": [f"{step.folder}/.stamp" for step in ancestors(exp, folder)]}


def find_features(_: str, model: str) -> Values:
    from pylid.experiment.models import features_of

    return {"features": features_of(model)}


def find_backgrounds(_: str) -> Values:
    """The user's own. Those in the package go with its version."""
    import glob

    folder = os.environ.get("PYLID_BACKGROUNDS")
    return {"backgrounds": sorted(glob.glob(f"{glob.escape(folder)}/*.mdl")) if folder else []}


def locate_systems(_: str, names: str, exp: str) -> Values:
    from pylid.experiment import models

    return models.locate_systems(names.split(), exp)


def plan_job(script: str, cmd: str, program: str, *words: str) -> Values:
    from pylid.experiment.memory import megabytes_for

    return plan_command(script, cmd, f"{megabytes_for(program, words)}M", "pylid", program, *words)


def plan_command(_: str, cmd: str, memory: str, *words: str) -> Values:
    runner = shlex.split(cmd)
    if not any(word.partition("=")[0] == "--mem" for word in runner):
        runner += ["--mem", memory]
    # A runner quotes a word with white space in it, and gives any other to bash as it is.
    command = [word if any(map(str.isspace, word)) else shlex.quote(word) for word in words]
    return {"job_runner": runner, "job_command": command}


def read_log(_: str, log: str) -> Values:
    printed = [line for line in read_lines(log) if not line.startswith("#")]
    return {"closing_line": printed[-1] if printed else ""}


def answer(script: str, request: str, *words: str) -> str:
    try:
        return assignments(globals()[request](script, *words))
    except Usage as usage:
        return f"printf '%s\\n' {shlex.quote(usage.text)} >&{2 if usage.status else 1}; exit {usage.status}"
    except (PylidError, OSError) as error:
        return f"die {shlex.quote(describe(error))}"


def read_words() -> Iterator[str]:
    rest = b""
    while block := os.read(sys.stdin.fileno(), 65_536):
        *words, rest = (rest + block).split(b"\0")
        yield from map(os.fsdecode, words)


def main(script: str) -> None:
    for number in (signal.SIGINT, signal.SIGPIPE):  # it ends with its script, and in silence
        signal.signal(number, signal.SIG_DFL)
    words = read_words()
    for count in words:
        code = answer(script, *[next(words) for _ in range(int(count))])
        sys.stdout.buffer.write(os.fsencode(code) + b"\0")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(sys.argv[1])
