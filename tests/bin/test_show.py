import pytest

from pylid import cli
from pylid.experiment import recipe_files
from pylid.experiment.recipe_files import lay_out
from pylid.io.keyed import read_table


def test_every_file_that_the_recipe_writes_is_explained(trained, capsys):
    files = [path for path in trained.rglob("[!.]*") if path.is_file() and path.stat().st_size]
    assert len(files) > 100
    for path in [*files, trained / "data/dev", trained / "exp/mmi"]:
        assert cli.main(["show", str(path)]) == 0, capsys.readouterr().err
        assert capsys.readouterr().out.strip()


def test_one_entry_one_system_and_a_plot(pylid, trained, tmp_path):
    key, frames = next(iter(read_table(trained / "data/test/utt2num_frames").items()))
    assert len(pylid("show", trained / "data/test/feats.scp", key).stdout.splitlines()) == int(frames) + 1
    assert "3 × 16 × 56" in pylid("show", trained / "exp/final.lid", "mmi").stdout
    pylid("show", "--plot", tmp_path / "clip.svg", trained / "data/test", key)
    assert key in (tmp_path / "clip.svg").read_text()
    assert "no entry for x" in pylid("show", trained / "data/test/feats.scp", "x", fails=True).stderr


def test_phones_that_are_not_text_are_named(pylid, trained, tmp_path):
    key = next(iter(read_table(trained / "data/test/utt2lang")))
    options = ["--plot", tmp_path / "clip.svg", "--phones", trained / "exp/final.lid"]
    assert "is no CTM file" in pylid("show", *options, trained / "data/test", key, fails=True).stderr


def test_init_leaves_out_compiled_python(tmp_path, monkeypatch):
    local = tmp_path / "site/pylid/recipe/local"
    (local / "__pycache__").mkdir(parents=True)
    (local / "tables.py").touch()
    (local / "__pycache__/tables.pyc").touch()
    monkeypatch.setattr(recipe_files, "__file__", str(tmp_path / "site/pylid/experiment/recipe_files.py"))
    lay_out(tmp_path / "recipe")
    assert [file.name for file in (tmp_path / "recipe/local").iterdir()] == ["tables.py"]


@pytest.mark.parametrize("content", [b"", b"\xff", b"[]"])
def test_init_names_a_damaged_record(pylid, tmp_path, content):
    lay_out(tmp_path)
    (tmp_path / recipe_files.LAID_OUT).write_bytes(content)
    assert "files.json: is damaged" in pylid("init", tmp_path, fails=True).stderr


def test_init_keeps_the_users_edits_and_files(pylid, tmp_path):
    pylid("init", tmp_path / "recipe")
    (tmp_path / "recipe/conf/training.conf").write_text("mine")
    (tmp_path / "recipe/steps/score.sh").unlink()
    assert lay_out(tmp_path / "recipe") == ["conf/training.conf"]
    assert (tmp_path / "recipe/conf/training.conf").read_text() == "mine"
    assert (tmp_path / "recipe/steps/score.sh").stat().st_mode & 0o100
    (tmp_path / "run.sh").write_text("mine")
    assert "is not pylid's" in pylid("init", tmp_path, fails=True).stderr
    assert sorted(file.name for file in tmp_path.iterdir()) == ["recipe", "run.sh"]


@pytest.mark.parametrize("program", ["gmm-global-get-frame-likes", "gmm-global-acc-stats"])
def test_features_that_do_not_fit_a_gmm_are_named(pylid, trained, tmp_path, program):
    pylid("extract-gmms", trained / "exp/ml/final.mdl", tmp_path)
    (tmp_path / "a.ark").write_text("clip [\n 1 2\n 3 4 ]\n")
    (line,) = pylid(program, "de.gmm", "ark:a.ark", "ark:out", cwd=tmp_path, fails=True).stderr.splitlines()
    assert "a.ark: clip has the shape (2, 2), not a matrix of 56 columns" in line
    assert not (tmp_path / "out").exists()
