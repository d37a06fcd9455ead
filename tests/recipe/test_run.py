import fcntl
import re
import shutil
import subprocess

import numpy as np
import pytest
import soundfile

import pylid
from pylid.data.datadir import read_data_dir
from pylid.io.tables import read_entries
from pylid.systems.table import TABLE
from tests import toy
from tests.signals import silence
from tests.toy import QUICK, ROOT, VOWELS, make_corpus, recipe, results

SMALL = [*QUICK, "--systems=mmi", "--vtln=false", "--mmi-iterations=1", "--nj=1"]


def made_at(work):
    return {
        str(done.parent.relative_to(work / "exp")): done.stat().st_mtime_ns
        for done in work.glob("exp/**/.done")
    }


def redone(work, *options):
    """The steps that this run did again."""
    before = made_at(work)
    recipe(work, *options)
    return {step for step, time in made_at(work).items() if before.get(step) != time}


def test_every_system_learns_the_toy_languages(trained):
    table = (trained / "exp/results.tsv").read_text()
    assert table.startswith("system\tset\tduration\ttrials\terror\teer\tcavg\tcllr\n")
    rows, systems = results(table), pylid.load(trained / "exp/final.lid").systems
    assert set(systems) == TABLE.keys() - {"pretrained"}
    assert set(rows) == {
        (system, name, duration)
        for system in systems
        for name in ("dev", "test")
        for duration in ("all", "3")
    }
    assert all(
        rows[system, "test", "all"]["trials"] == 12 and rows[system, "test", "all"]["error"] < 20
        for system in systems
    )
    assert len(re.findall("^[0-2]\t", (trained / "exp/mmi/convergence.tsv").read_text(), re.MULTILINE)) == 3


def test_identify_gives_stage_8s_scores(trained, model_file):
    model = pylid.load(model_file)
    for system in model.systems:
        stored = dict(read_entries(f"ark:{trained}/exp/backend/test/{system}.ark"))
        for clip in read_data_dir(trained / "data/test")[::4]:
            found, expected = (
                model.identify(clip.source.location, system=system),
                np.exp(stored[clip.key] - stored[clip.key].max()),
            )
            np.testing.assert_allclose(
                [found.probabilities[name] for name in model.languages], expected / expected.sum(), rtol=1e-9
            )


def test_features_do_not_depend_on_jobs_or_the_order_of_the_list(trained, corpus, tmp_path):
    header, *rows = corpus.read_text().splitlines()
    (tmp_path / "list.tsv").write_text(
        "\n".join([header, *(f"{corpus.parent}/{row}" for row in reversed(rows))])
    )
    recipe(tmp_path, "--corpus", tmp_path / "list.tsv", *QUICK, "--systems=ml", "--nj=3", "--stop-stage=3")
    for table in ("train/feats.scp", "dev/cuts/feats.scp"):
        ours, theirs = (
            {key: each.tobytes() for key, each in read_entries(f"scp:{work}/data/{table}")}
            for work in (tmp_path, trained)
        )
        assert ours == theirs
    ours, theirs = (
        pylid.data.store.load(work / "exp/ml/final.mdl", object).gmms for work in (tmp_path, trained)
    )
    np.testing.assert_allclose(ours.means, theirs.means, atol=1e-4)


def test_a_rerun_redoes_exactly_what_is_stale(tmp_path):
    corpus, work = make_corpus(tmp_path / "audio", speakers=(3, 2, 1)), tmp_path / "work"
    recipe(work, "--corpus", corpus, *SMALL, "--stop-stage=3")
    assert "stage 3 is out of date" in recipe(
        work, "--stage=4", "--gaussians=8", fails=True
    )  # and is forgotten
    assert "stage 4 has not been run" in recipe(work, "--stage=8", fails=True)
    mmi_and_after = {"mmi", "mmi/scores/dev", "mmi/scores/test", "backend", "report"}
    assert redone(work, "--stage=4") == mmi_and_after | {"map/scores/dev", "map/scores/test"}
    assert redone(work) == set()
    assert redone(work, "--mmi-scale=1", "--stop-stage=4") == {"mmi"}
    assert "mmi_scale=1\n" in (work / "exp/mmi/.stamp").read_text()
    assert redone(work, "--stop-stage=4") == set()  # the setting is remembered
    assert redone(work, "--stage=4", "--stop-stage=4", "--force=true") == {"mmi"}

    assert not (work / "exp/mmi/tmp").exists()  # no accumulators are left
    assert redone(work, "--durations=2", "--stop-stage=4") == {
        "vad/dev/cuts",
        "vad/test/cuts",
        "feats/dev",
        "feats/test",
    }

    (work / "exp/mmi/notes.txt").write_text("mine")
    (work / "exp/mmi/final.mdl").unlink()
    assert "mmi" in redone(work, "--stop-stage=4")
    assert (work / "exp/mmi/notes.txt").read_text() == "mine"

    # Other audio in a test clip leaves training alone. It has no speech, so it counts as an error.
    soundfile.write(corpus.with_name("de 11.wav"), silence(3), 8000)
    assert "stage 0 is out of date" in recipe(work, "--stage=4", fails=True)
    assert not redone(work) & {"vad/train", "vad/dev", "feats", "feats/train", "ubm", "map", "mmi"}
    row = results((work / "exp/results.tsv").read_text())["mmi", "test", "all"]
    assert row["trials"] == 6 and row["error"] >= 16.66

    recipe(work, "--systems=map")
    assert [file.name for file in (work / "exp/backend/test").iterdir()] == ["map.ark"]

    moved = work.rename(tmp_path / "moved")
    assert not redone(moved, "--stop-stage=4") & {"feats", "ubm", "map", "mmi"}
    assert len(list(read_entries(f"scp:{moved}/data/dev/feats.scp"))) == 12

    (moved / "data/train/text").write_text("mine")  # a name that the recipe could have used, and did not
    assert "text was not made by this recipe" in recipe(moved, "--force=true", fails=True)


def test_features_share_a_pass_over_the_audio_and_go_stale_alone(corpus, tmp_path):
    recipe(tmp_path, "--corpus", corpus, *SMALL, "--systems=ml ppr-min", "--stop-stage=2")
    assert "exp/mfcc/final.mdl" in (tmp_path / "exp/feats/train/log/compute.1.log").read_text()
    together = (tmp_path / "exp/mfcc/dev/ark/cuts.1.ark").read_bytes()
    phone_steps = {"mfcc", "mfcc/train", "mfcc/dev", "mfcc/test"}
    for normalise in ("false", "true"):
        assert redone(tmp_path, "--phone-normalise", normalise, "--stop-stage=2", "--nj=1") == phone_steps
    assert (tmp_path / "exp/mfcc/dev/ark/cuts.1.ark").read_bytes() == together


def test_an_added_test_set_can_be_out_of_set(corpus, tmp_path, pylid):
    other = make_corpus(tmp_path / "other", ("de", "en", "日本語"), (0, 0, 1), seed=1000)
    for seconds, language in enumerate(("de", "en"), 1):
        (tmp_path / "quiet" / language).mkdir(parents=True)
        soundfile.write(tmp_path / "quiet" / language / "a.wav", silence(seconds), 8000)
    recipe(
        tmp_path,
        "--corpus",
        corpus,
        *SMALL,
        "--compress=true",
        "--test",
        f"calls={other}",
        "--test",
        f"quiet={tmp_path}/quiet",
    )
    assert results((tmp_path / "exp/results.tsv").read_text())["mmi", "quiet", "all"]["error"] == 100
    assert results((tmp_path / "exp/results.tsv").read_text())["mmi", "calls", "all"]["trials"] == 4
    assert (
        results((tmp_path / "exp/report/intervals.tsv").read_text())["mmi", "calls", "all"][
            "out_of_set_trials"
        ]
        == 2
    )
    assert b"\0BCM " in (tmp_path / "exp/feats/train/ark/1.ark").read_bytes()[:200]
    pylid(
        "make-submission",
        "exp/final.lid",
        "data/calls",
        "exp/backend/calls/mmi.ark",
        "nist.txt",
        cwd=tmp_path,
    )
    assert re.search(r"^de all de_0 T \d", (tmp_path / "nist.txt").read_text(), re.MULTILINE)


def test_a_new_config_replaces_the_old_and_the_command_line_wins(corpus, tmp_path):
    def settings(*options):
        recipe(tmp_path, "--corpus", corpus, "--stop-stage=0", "--nj=1", *options)
        return dict(re.findall(r"^  --(\S+) +(.*)$", recipe(tmp_path, "--help"), re.MULTILINE))

    (tmp_path / "a.conf").write_bytes(
        b'\xef\xbb\xbf# mine\r\nSDC = "7-2-2-5" # why\r\n\r\n--gaussians=64\r\nvtln=FALSE'
    )
    (tmp_path / "b.conf").write_text("statics=false\n")
    first = settings("--gaussians", "32", "--config", tmp_path / "a.conf", "--mmi-scale=1")
    assert (first["sdc"], first["gaussians"], first["vtln"]) == ("7-2-2-5", "32", "false")
    second = settings("--config", tmp_path / "b.conf")
    assert (second["sdc"], second["gaussians"], second["vtln"], second["mmi-scale"]) == (
        "7-1-3-7",
        "32",
        "true",
        "1",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stage"], "--stage needs a value"),
        (["--stage", "x"], "whole number"),
        (["--nj", "0"], "at least 1"),
        (["--gausians", "8"], "no such option"),
        (["--force", "yes"], "true or false"),
        (["--test", "test=a"], "other than train"),
        (["--systems", "gmm"], "no system 'gmm'"),
        (["--corpus", "gone.csv"], "gone.csv: no such corpus"),
        (["--cmd", "gone.pl"], "no such runner"),
        (["--config", ROOT / "pyproject.toml"], "line 1"),
        (["calls.csv"], "--corpus PATH"),
    ],
)
def test_a_wrong_option_stops_before_any_work(tmp_path, options, message):
    assert message in recipe(tmp_path / "work", *options, fails=True)
    assert not (tmp_path / "work").exists()


def test_a_failed_job_shows_its_cause_and_its_log(corpus, tmp_path):
    output = recipe(tmp_path, "--corpus", corpus, "--nj=1", "--sdc=7-1", fails=True)
    assert "N-d-P-k" in output and "exp/feats/log/estimate.log" in output


def test_a_file_of_the_users_is_never_overwritten(corpus, tmp_path):
    (tmp_path / "data/train").mkdir(parents=True)
    (tmp_path / "data/train/text").write_text("mine")
    for _ in range(2):
        assert "data/train/text was not made by this recipe" in recipe(
            tmp_path, "--corpus", corpus, fails=True
        )
    assert (tmp_path / "data/train/text").read_text() == "mine"


def test_a_second_run_in_one_directory_is_turned_away(corpus, tmp_path):
    (tmp_path / "exp").mkdir()
    with (tmp_path / "exp/.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is using" in recipe(tmp_path, "--corpus", corpus, fails=True)
    assert not (tmp_path / "data").exists()


def test_a_sites_own_runner_gets_kaldis_arguments(corpus, tmp_path):
    runner = tmp_path / "queue.pl"
    runner.write_text(
        f'#!/usr/bin/env bash\n. ./path.sh\necho "$@" >>../calls\nexec "{ROOT}/utils/run_local" "$@"\n'
    )
    runner.chmod(0o755)
    recipe(
        "work", "--corpus", corpus, "--cmd", "./queue.pl --mem 2G", "--nj=2", "--stop-stage=0", cwd=tmp_path
    )
    assert (
        (tmp_path / "calls")
        .read_text()
        .startswith("--mem 2G JOB=1:2 exp/data/log/check.JOB.log pylid check-audio")
    )


@pytest.mark.full
def test_a_full_disk_is_named_and_leaves_earlier_results_whole(shared, corpus, tmp_path):
    script = """
        mount -t tmpfs -o size=40m none "$1" && "$2" --dir "$1" "${@:3}" >/dev/null || exit
        cp "$1/exp/final.lid" "$1.before" && cat /dev/zero >"$1/filler" 2>/dev/null
        truncate -s -100K "$1/filler"
        "$2" --dir "$1" --sdc=7-1-3-9 && exit 1
        cmp "$1/exp/final.lid" "$1.before" && rm "$1/filler" && "$2" --dir "$1" >/dev/null
    """
    (tmp_path / "disk").mkdir()
    command = [
        shutil.which("unshare"),
        "-m",
        "bash",
        "-c",
        script,
        "-",
        tmp_path / "disk",
        ROOT / "run.sh",
        "--corpus",
        corpus,
        *SMALL,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search("No space left|disk is full", done.stderr) and "Traceback" not in done.stderr


def test_clips_labelled_unknown_teach_the_model_what_is_out_of_set(tmp_path):
    corpus = make_corpus(tmp_path / "corpus", tuple(VOWELS), (3, 3, 1))
    corpus.write_text(corpus.read_text().replace("\t日本語\t", "\tUnknown\t"))
    said = recipe(tmp_path / "work", "--corpus", corpus, "--systems=bn-linear", "--durations=")
    model = pylid.load(tmp_path / "work/exp/final.lid")
    assert "12 clips are labelled `unknown`" in said and model.languages == ("de", "en", "no")
    assert len(model.verifiers["bn-linear evidence"].strangers) == 12
    assert model.identify(toy.clip("日本語", 900), 8000, unknown=True).probabilities["unknown"] > 0.8
    assert {name for _, name, _ in results((tmp_path / "work/exp/results.tsv").read_text())} == {
        "dev",
        "test",
    }
    assert "out of set, answered %" in (tmp_path / "work/exp/report.html").read_text()
