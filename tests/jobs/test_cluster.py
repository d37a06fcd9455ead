import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.full
@pytest.mark.parametrize("scheduler", ["sge", "slurm"])
def test_beside_a_real_scheduler(shared, scheduler):
    tests = [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("on_cluster.py")]
    command = [shared / "cluster/with-cluster", scheduler, *tests]
    assert subprocess.run(command, env=os.environ | {"PYLID_TEST_SCHEDULER": scheduler}).returncode == 0


@pytest.mark.parametrize("kind", ["sge", "slurm"])
def test_a_missing_submit_command(work):
    (work / "site.conf").write_text("command no-such-submit")
    said = work.run("--config", "site.conf", "a.log", "true", status=1)
    assert "no-such-submit, which site.conf names, is not on PATH" in said and said.count("\n") == 1
