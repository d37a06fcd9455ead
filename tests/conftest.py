import fcntl
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests import toy

os.environ.pop("OMP_NUM_THREADS", None)  # path.sh sets it, and `nproc` would give a test cluster one slot
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 86400:  # over 24 days overflows in the hub's HTTP library
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "86400"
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


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """once(name, make) fills a folder a single time, however many processes run the tests."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base

    def folder(name, make):
        with (base / f"{name}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (base / f"{name}.made").exists():
                make(base / name)
                (base / f"{name}.made").touch()
        return base / name

    return folder


@pytest.fixture(scope="session")
def corpus(once):
    return once("toy corpus (it's $HOME)", toy.make_corpus) / "corpus.tsv"


@pytest.fixture(scope="session")
def trained(once, corpus):
    """A work directory with every default system and MCE. Tests only read it."""
    systems = "ml mce ehmm hlda-ehmm ppr pprlm bn-hlda bn-ehmm bn-linear bn-quadratic fusion"
    return once(
        "toy work (JOB, it's $HOME)",
        lambda work: toy.recipe(work, "--corpus", corpus, "--systems", systems, *toy.QUICK),
    )


@pytest.fixture(scope="session")
def model_file(trained):
    return trained / "exp/final.lid"


@pytest.fixture(scope="session")
def kaldi(shared):
    """The folder of real Kaldi's programs, which `utils/check.sh --full` installs."""
    return Path(os.environ.get("PYLID_KALDI", toy.ROOT / ".peers/kaldi/bin"))
