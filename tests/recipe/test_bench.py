"""What a researcher does with finished runs: reads the summary, compares two, and brings other scores."""

import os
import pty
import re
import subprocess

import numpy as np
import pytest

import pylid as library
from pylid.backend.trials import Trial
from pylid.data.outside import by_key, read_outside
from pylid.errors import PylidError
from pylid.io.audio import Source
from pylid.io.keyed import read_table
from pylid.report.differences import difference
from pylid.report.results import Result
from tests import toy

LANGUAGES = "de", "en", "no"
WEAK = [*toy.QUICK, "--systems=map", "--endpointer=level", "--durations=", "--vtln=false", "--nj=1"]


@pytest.fixture(scope="module")
def weak(tmp_path_factory, corpus):
    """A work directory with a system that errs, and all that its run printed on a terminal."""
    work, (ours, theirs) = tmp_path_factory.mktemp("weak"), pty.openpty()
    options = *WEAK, "--gaussians=1", "--sdc=2-1-3-1", "--normalise=false", "--rasta-pole=0"
    with subprocess.Popen(
        [toy.ROOT / "run.sh", "--corpus", corpus, *options], cwd=work, stdout=theirs
    ) as process:
        os.close(theirs)
        printed = subprocess.run(["cat"], stdin=ours, capture_output=True).stdout.decode()
    assert process.returncode == 0, printed
    return work, printed


def test_a_run_shows_a_bar_and_ends_with_what_matters(weak):
    work, printed = weak
    assert "exp/ubm [##########          ] 1 of 2" in printed and "iteration 0" not in printed
    error = toy.results((work / "exp/results.tsv").read_text())["map", "test", "all"]["error"]
    ending = printed.partition("== Done")[2].splitlines()
    assert len(ending) < 14 and re.fullmatch(
        rf"map +{error:.1f} +[\d.]+ to [\d.]+ +<- the default", ending[4]
    )
    assert f"gets {round(error * 0.12)} of these 12 clips wrong" in ending[5]
    command = ending[-1].removeprefix("Next:").replace("AUDIO", "data/test")
    done = subprocess.run(["bash", "-ec", command], cwd=work, capture_output=True, text=True)
    assert len(done.stdout.splitlines()) == 13, done.stderr


def test_compare_gives_the_changes_and_names_the_settings(pylid, weak, trained):
    printed = pylid("compare", weak[0], trained).stdout
    before, after = (toy.results((work / "exp/results.tsv").read_text()) for work in (weak[0], trained))
    for title, system in (("map", "map"), (r"map to fusion \(default\)", "fusion")):
        first, second, change = re.search(rf"^test +{title} +12 +(\S+) +(\S+) +(\S+)", printed, re.M).groups()
        errors = before["map", "test", "all"]["error"], after[system, "test", "all"]["error"]
        assert (float(first), float(second), float(change)) == pytest.approx(
            (*errors, np.diff(errors)[0]), abs=0.011
        )
    assert "gaussians: 1 to 16 (in ubm)" in printed and "endpointer: level to learnt (in vad)" in printed
    assert "no setting" in (same := pylid("compare", trained, trained).stdout) and "*" not in same
    assert "no finished run" in pylid("compare", trained, trained / "data", fails=True).stderr


def test_a_paired_interval_sees_what_two_wide_ones_hide():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=400)
    trials = [Trial(str(n), "ab"[label], str(n), 100) for n, label in enumerate(labels)]
    is_wrong, is_mended = np.arange(400) < 160, np.arange(400) < 12
    first, second = (
        Result("", "", "", "ab", trials, np.eye(2)[labels ^ wrong])
        for wrong in (is_wrong, is_wrong & ~is_mended)
    )
    change, low, high = (each.error for each in difference(first, second))
    assert (change, high < 0, second.intervals[1].error > first.measures.error) == (
        pytest.approx(-0.03),
        True,
        True,
    )
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(0.03 * 0.97 / 400), rel=0.2)


def test_outside_scores_are_calibrated_fused_and_kept_out_of_the_model(weak, corpus, tmp_path):
    work = tmp_path / "work"
    subprocess.run(["cp", "-a", weak[0], work], check=True)
    toy.recipe(work, "--nj=1")
    model, random = (work / "exp/final.lid").read_bytes(), np.random.default_rng(0)
    rows = ["file,NO,en,de,fr"]
    for name, language, *_ in (line.split("\t") for line in corpus.read_text().splitlines()[1:]):
        scores = [9 * (each == language) + 50 * (each == "en") + random.normal() for each in LANGUAGES[::-1]]
        rows.append(",".join(map(str, [name, *scores, 99])))  # calibration must take out the lean to `en`
    (tmp_path / "x.csv").write_text("\n".join(rows))
    said = toy.recipe(work, "--nj=1", "--scores", f"xvector={tmp_path}/x.csv")
    found = toy.results((work / "exp/results.tsv").read_text())
    assert [found[name, "test", "all"]["error"] for name in ("xvector", "with-outside")] == [0, 0]
    assert re.search("xvector .* not in the model", said) and (work / "exp/final.lid").read_bytes() == model
    assert "Differences from the default" in (work / "exp/report.html").read_text()
    assert "exp/report is current" in toy.recipe(work, "--nj=1", "--stage=8")
    (tmp_path / "x.csv").write_text("\n".join(rows[:-1]))
    assert "has no scores for" in toy.recipe(work, "--nj=1", "--stage=8", fails=True)
    assert "xvector" not in toy.recipe(work, "--nj=1", "--stage=8", "--scores=xvector=")
    assert not list(work.glob("exp/backend/*/xvector.ark"))


@pytest.mark.parametrize(
    "text",
    [
        "segmentid\tde\ten\na\t1.5\t2\nb\t3\t4\n",
        '\ufeffMy scores\r\n\r\nClip;EN;de\r\n"x/a.wav";2;1,5\r\n;;\r\nb.wav;4;3\r\n',
        "utt  de en\ns1-a 1.5   2\n/calls/x/b.wav 3 4",
        "s1-a  [ 1.5 2 ]\ns1-b  [ 3 4 ]\n",
    ],
)
def test_scores_are_read_however_they_were_saved(text, tmp_path):
    (path := tmp_path / "scores").write_text(text, newline="")
    sources = {f"s1-{name}": Source(f"/calls/x/{name}.wav") for name in "ab"}
    found = by_key(path, read_outside(path, ("de", "en")), sources)
    assert {key: list(values) for key, values in found.items()} == {"s1-a": [1.5, 2], "s1-b": [3, 4]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,1,2", "no header"),
        ("f,de,en\na,1,nan", "line 2"),
        ("f,de,en\na,1,2\na,1,2", "twice"),
        ("a [ 1 ]\n", "1 scores"),
    ],
)
def test_wrong_scores_are_refused(text, cause, tmp_path):
    (tmp_path / "scores").write_text(text)
    with pytest.raises(PylidError, match=cause):
        read_outside(tmp_path / "scores", ("de", "en"))


@pytest.mark.parametrize("year", [2015, 2022])
def test_a_submission_of_score_vectors(pylid, trained, year, tmp_path):
    paths = sorted(read_table(trained / "data/test/wav.scp").values(), reverse=True)
    names = [path.rpartition("/")[2].removesuffix(".wav").replace(" ", "_") for path in paths]
    (tmp_path / "trials").write_text("\n".join(["segmentid", *names]))
    options = f"--lre={year}", "--languages=no,de,en", "--trials", tmp_path / "trials"
    model, archive = trained / "exp/final.lid", trained / "exp/backend/test/fusion.ark"
    pylid("make-submission", *options, model, trained / "data/test", archive, tmp_path / "s")
    rows = [line.split("\t") for line in (tmp_path / "s").read_text().splitlines()]
    assert year == 2015 or rows.pop(0) == ["segmentid", "no", "de", "en"]
    assert [row[0] for row in rows] == names
    scores, answer = np.array(rows[0][1:], float), library.load(model).identify(paths[0])
    expected = answer.llrs if year == 2015 else answer.probabilities
    found = scores if year == 2015 else np.exp(scores) / np.exp(scores).sum()
    assert found == pytest.approx([expected[name] for name in ("no", "de", "en")], abs=1e-3)
