"""The bookkeeping behind utils/*.sh: `python -m pylid.experiment SCRIPT COMMAND ARGUMENT...`.

A command prints shell assignments, which `assign` in utils/common.sh carries out. `--` parts lists.
Each imports what it needs, since the start is most of its time.
"""

import os
import sys

from pylid.errors import PylidError, describe
from pylid.experiment.shell import Usage, Values, assignments, quote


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


def begin_step(script: str, folder: str, *words: str) -> Values:
    """FOLDER SETTING=VALUE... -- UNUSED_SETTING... -- INPUT... -- OUTPUT..."""
    from pylid.experiment import checksums
    from pylid.experiment.stamps import Step, make_stamp

    pairs, unused, inputs, outputs = split_lists(words, 4)
    settings = {name: value for name, value in by_name(pairs).items() if name not in unused}
    step, checked_stage = Step(folder), os.environ.get("PYLID_CHECK_STAGE")
    forced = os.environ.get("PYLID_FORCE") == "true" and not checked_stage
    for path in step.changed_outputs():
        raise checksums.changed(path)
    stamp = make_stamp(script, settings, checksums.of_inputs(inputs, outputs))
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


def locate_systems(_: str, names: str, exp: str) -> Values:
    from pylid.experiment import models

    return models.locate_systems(names.split(), exp)


def lock(_: str, descriptor: str, folder: str, seconds: str) -> Values:
    from pylid.experiment import lock

    lock.lock(int(descriptor), folder, float(seconds))
    return {}


def main(script: str, command: str, *words: str) -> int:
    function = globals()[command.replace("-", "_")]
    try:
        code = assignments(function(script, *words))
    except Usage as usage:
        code = f"printf '%s\\n' {quote(usage.text)} >&{2 if usage.status else 1}; exit {usage.status}"
    except (PylidError, OSError) as error:
        print(f"{os.path.basename(script)}: error: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    sys.stdout.buffer.write(os.fsencode(code))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
