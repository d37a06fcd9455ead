"""The node's side of an array job, and the files that it shares with the runner.

A submission's folder holds the runner's arguments, and for each task N the file N.out, made as
the task begins, and N.status, which holds its outcome.
"""

import json
import os
import shlex
from contextlib import closing
from pathlib import Path

from pylid.files import write_lines
from pylid.jobs.job import Job
from pylid.jobs.local import Pool
from pylid.jobs.task import SIGNALLED
from pylid.jobs.watch import Stopped, Watch

ARGUMENTS = "arguments.json"


def node_script(folder: Path, tasks: list[int], index_variable: str) -> str:
    """The script of an array whose members, counted from 1, run `tasks`."""
    path_sh = Path(os.environ.get("PYLID_ROOT", "."), "path.sh").absolute()
    # Making N.out claims the task, so it runs once even if the array went in twice. The script
    # ends with 0 or 1 whatever the task does: Grid Engine gives 99 and 100 meanings of its own.
    return f"""#!/bin/bash
folder={shlex.quote(str(folder))}
tasks=({" ".join(map(str, tasks))})
task=${{tasks[{index_variable} - 1]}}
set -o noclobber
exec >"$folder/$task.out" 2>&1 || exit 1
set +o noclobber
unset PYLID_RECIPE_PID
set -- "$folder" "$task"
cd {shlex.quote(str(Path.cwd()))} || exit 1
. {shlex.quote(str(path_sh))}
exec python -P -m pylid.jobs node "$@"
"""


def run_on_node(folder: str, task: int) -> None:
    job = Job(json.loads(Path(folder, ARGUMENTS).read_bytes()))
    try:
        with closing(Pool(job, Watch()).run([task], 1)) as ticks:
            outcome = next(filter(None, ticks))[task]
    except Stopped as stop:
        outcome = str(SIGNALLED + stop.signal)
    write_lines(Path(folder, f"{task}.status"), [outcome])
