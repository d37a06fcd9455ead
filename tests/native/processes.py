"""Fresh Python processes, since a process chooses its processor and loads each kernel only once."""

import os
import subprocess
import sys

from tests.toy import ROOT


def start_python(code, *arguments, **variables):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    return subprocess.Popen(
        [sys.executable, "-B", "-c", code, *arguments],
        cwd=ROOT,
        env=inherited | {name: str(value) for name, value in variables.items()},
        stdout=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    output = process.communicate()[0].strip()
    assert process.returncode == 0
    return output


def run_python(code, *arguments, **variables):
    return output_of(start_python(code, *arguments, **variables))
