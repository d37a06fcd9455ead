import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="add the tests that need real speech or heavy peers")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(scope="session")
def shared():
    """The folder with real speech and the cluster helper."""
    if not os.environ.get("PYLID_SHARED"):
        pytest.skip("PYLID_SHARED does not name the folder with real speech")
    return Path(os.environ["PYLID_SHARED"]).resolve()


@pytest.fixture(scope="session")
def pylid():
    """Runs a program as users do, and checks its status (any failure, if `fails`)."""

    def run(*arguments, fails=False, text=True, **options):
        command = [sys.executable, "-m", "pylid", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=text, **options)
        assert "Traceback" not in str(done.stderr), done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return done

    return run
