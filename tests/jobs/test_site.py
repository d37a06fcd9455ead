from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.errors import PylidError
from pylid.jobs.job import Job
from pylid.jobs.site import find_site, read_site

ROOT = Path(__file__).parents[2]


def switches(site, options):
    return " ".join(site.switches(Job([*options.split(), "a.log", "true"])))


@pytest.mark.parametrize(
    ("config", "options", "expected"),
    [
        ("queue", "--mem 2G --num-threads 4", "-l mem_free=2G -pe smp 4"),
        ("queue", "--mem 0 --num-threads 1 --max-jobs-run 3 -q a.q", "-q a.q"),
        ("queue", "-pe mpi 3", "-pe mpi 3"),
        ("queue", "--mem 2g", "-l mem_free=2048M"),
        ("slurm", "--mem 1.5G --num-threads 2", "--mem=1536M --cpus-per-task=2"),
        ("slurm", "--mem 3000000", "--mem=3M"),
        ("slurm", "--mem 0G", ""),
    ],
)
def test_shipped_settings(config, options, expected):
    assert switches(read_site(ROOT / "conf" / f"{config}.conf"), options) == expected


def test_syntax(tmp_path, monkeypatch):
    monkeypatch.setenv("PROJECT", "speech")
    lines = ["command qsub -l 'arch=*64*' -P $PROJECT # ours", "option gpu=0 -q a.q", "option gpu=* -l g=$0"]
    (tmp_path / "conf").write_text("\r\n".join([*lines, "", "default gpu=0"]))
    site = read_site(tmp_path / "conf")
    assert (site.command, site.defaults) == (["qsub", "-l", "arch=*64*", "-P", "speech"], {"gpu": "0"})
    assert (switches(site, "--gpu 0"), switches(site, "--gpu 2")) == ("-q a.q", "-l g=2")
    with pytest.raises(PylidError, match="no rule for --mem 1G"):
        switches(site, "--mem 1G")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("option mem=0", "how to submit"), ("command qsub\noption mem", "line 2"), ("command 'qsub", "line 1")],
)
def test_bad_settings_are_refused(tmp_path, text, cause):
    (tmp_path / "conf").write_text(text)
    with pytest.raises(PylidError, match=cause):
        read_site(tmp_path / "conf")


@given(st.lists(st.sampled_from(["command ", "option ", "default ", "a=* ", "\n", "'", "#"]) | st.text()))
def test_any_text_is_understood_or_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.conf"
    path.write_text("".join(pieces))
    try:
        assert read_site(path).command
    except PylidError as error:
        assert str(path) in str(error)


def test_the_working_directory_comes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYLID_ROOT", str(ROOT))
    assert find_site("queue.conf") == ROOT / "conf/queue.conf"
    Path("conf").mkdir()
    Path("conf/queue.conf").touch()
    assert find_site("queue.conf") == Path("conf/queue.conf")
