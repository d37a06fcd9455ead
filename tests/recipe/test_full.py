"""The recipe as users meet it: installed, killed, on a cluster and on real speech."""

import subprocess
import sys

import pytest

from tests.recipe.kill import kill_and_resume
from tests.toy import QUICK, ROOT, recipe, results

pytestmark = pytest.mark.full


def test_a_killed_run_goes_on_to_the_same_models(tmp_path):
    assert sum(kill_and_resume(tmp_path, kills=5, seed=1).values()) == 5


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_lays_out_a_working_recipe(origin, tmp_path):
    environment, folder = tmp_path / "an environment", tmp_path / "a recipe"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    package = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT], check=True
        )
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([environment / "bin/python", "-m", "pip", "install", "-q", package], check=True)
    subprocess.run([environment / "bin/pylid", "init", folder], check=True, cwd=tmp_path)
    demo = [
        "--demo-languages=de,it",
        "--demo-minutes=2",
        "--demo-dev-minutes=2",
        "--demo-test-minutes=1",
        "--systems=mmi",
    ]
    recipe(".", *demo, *QUICK, script="./run.sh", cwd=folder)
    assert results((folder / "exp/results.tsv").read_text())["mmi", "test", "all"]["error"] < 30
    (folder / ".bin/version").write_text("0.0.1")
    assert "laid out by pylid 0.0.1" in recipe(".", script="./run.sh", cwd=folder, fails=True)


def test_open12_meets_its_targets_and_identify_agrees(shared, pylid, tmp_path):
    corpus = shared / "speech/open12.tsv"
    recipe(tmp_path, "--corpus", corpus, "--systems", "ml mmi bn-linear bn-quadratic fusion", "--durations=")
    rows = results((tmp_path / "exp/results.tsv").read_text())
    mmi, ml = rows["mmi", "test", "all"], rows["ml", "test", "all"]
    assert mmi["error"] <= 48 and mmi["eer"] <= 20 and mmi["eer"] < ml["eer"]
    assert rows["fusion", "test", "all"]["error"] < 17.9  # whisper-tiny's
    assert (
        results(pylid("evaluate", "--system=mmi", tmp_path / "exp/final.lid", corpus).stdout)[
            "mmi", "test", "all"
        ]
        == mmi
    )


@pytest.mark.parametrize("scheduler", ["sge", "slurm"])
def test_a_scheduler_gives_the_local_runs_results(scheduler, shared, once, tmp_path):
    options = ["--corpus", shared / "speech/rare6.tsv", "--systems", "mmi", "--nj", "2", *QUICK]
    local = once("rare6", lambda work: recipe(work, *options))
    command = [shared / "cluster/with-cluster", scheduler, ROOT / "run.sh", "--dir", tmp_path, *options]
    subprocess.run([*command, "--cmd", f"utils/run_{scheduler} --mem 1G"], check=True)
    for name in ("results.tsv", "final.lid"):
        assert (tmp_path / "exp" / name).read_bytes() == (local / "exp" / name).read_bytes()


def test_the_script_for_burgets_paper_fills_every_table(corpus, tmp_path):
    sizes = [
        "--ml-sizes=4 8",
        "--mmi-sizes=4",
        "--hlda-sizes=20 56",
        "--statics-size=4",
        "--mmi-iterations=1",
        "--nj=1",
    ]
    subprocess.run([ROOT / "local/run_burget.sh", *sizes, corpus, tmp_path], check=True)
    tables = (tmp_path / "tables.md").read_text()
    for row in ("ML, MFCC38", "MMI, MFCC-SDC", "ML, SDC without statics", "MCE 4", "MMI + EHMM"):
        assert float(tables.partition(f"| {row} | ")[2].split()[0]) < 30
    assert (tmp_path / "figures.png").read_bytes().startswith(b"\x89PNG")
