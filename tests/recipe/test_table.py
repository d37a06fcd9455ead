"""The table of systems, and systems that it does not name."""

import subprocess
import sys

import pytest

import pylid
from pylid.backend import training
from pylid.systems.table import FUSION, ROWS, TABLE, row_of, with_needs
from tests import toy
from tests.signals import RATE
from tests.toy import QUICK, ROOT, recipe


def test_the_recipes_python_needs_only_the_standard_library():
    names = [path.stem for path in (ROOT / "pylid/experiment").glob("[a-z]*.py")]
    code = "".join(f"import pylid.experiment.{name}\n" for name in names)
    subprocess.run([sys.executable, "-S", "-c", code + "import pylid.systems.table"], cwd=ROOT, check=True)


def test_the_table_agrees_with_the_scripts_and_the_docs():
    cases, stages = (ROOT / "local/adapt.sh").read_text(), (ROOT / "docs/stages.md").read_text()
    for row in ROWS:
        assert f"`{row.name}`" in stages
        assert not row.stored or f" {row.adapts})" in cases or f" {row.adapts} |" in cases, row.name
    assert training.FUSION == FUSION


def test_what_a_system_needs_is_added():
    assert with_needs(["hlda-ehmm", "ppr"], {"mmi_init": "ml"}) == [
        "ml",
        "hlda",
        "hlda-ehmm",
        "ppr",
        "ppr-min",
    ]


@pytest.mark.parametrize(
    ("name", "stored", "like"),
    [
        ("mmi128", "GmmSystem", "mmi"),
        ("ML2048", "GmmSystem", "ml"),
        ("my-mce", "GmmSystem", "mce"),
        ("hlda42", "GmmSystem", "hlda"),
        ("html", "GmmSystem", "mmi"),
        ("mmi-hmm", "ErgodicSystem", "ehmm"),
    ],
)
def test_a_name_of_the_users_follows_the_row_that_it_mentions(name, stored, like):
    row = row_of(name, stored, "feats")
    assert (row.folder, row.adapts, row.cascade) == (name, TABLE[like].adapts, TABLE[like].cascade)


def test_systems_with_names_of_the_users_adapt_and_start_a_cascade(corpus, tmp_path):
    work = tmp_path / "work"
    recipe(work, "--corpus", corpus, *QUICK, "--systems=ml", "--vtln=false", "--stop-stage=3", "--nj=1")
    for step in (
        ["train_mmi.sh", "--mmi-iterations=0", "data/train", "data/dev", "exp/ml", "exp/mmi128"],
        ["train_ehmm.sh", "data/train", "exp/mmi128", "exp/ehmm-full"],
        ["score_and_export.sh", "mmi128 ehmm-full", "exp"],
    ):
        subprocess.run([ROOT / "steps" / step[0], "--nj=1", *step[1:]], cwd=work, check=True)
    sample = toy.make_corpus(tmp_path / "sample", speakers=(2, 2, 0), seed=2000)
    options = [
        "--model",
        work / "exp/final.lid",
        "--corpus",
        sample,
        "--mmi-iterations=0",
        "--map-iterations=1",
    ]
    recipe(tmp_path / "new", *options, "--ehmm-iterations=1", "--nj=1", script=ROOT / "local/adapt.sh")
    assert (tmp_path / "new/exp/mmi128/convergence.tsv").exists()  # by MMI, as its name says

    old, new = (pylid.load(folder / "exp/final.lid") for folder in (work, tmp_path / "new"))
    assert new.systems == old.systems == ("mmi128", "ehmm-full")
    assert (new.scorers["mmi128"].gmms.means != old.scorers["mmi128"].gmms.means).any()
    assert (new.scorers["ehmm-full"].acoustic.gmms.means == new.scorers["mmi128"].gmms.means).all()
    clip = toy.clip("en", 3000)
    first, second = (new.identify(clip, RATE, system=name) for name in new.systems)
    assert new.identify(clip, RATE, system="ehmm-full", cascade=0.4) == first != second
