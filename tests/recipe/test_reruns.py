"""Whatever has changed, a rerun ends as a fresh run does, or stops and says why."""

import os
import random
import re
import shutil
import subprocess

import pytest
import soundfile

from pylid.io.keyed import read_table
from tests import toy
from tests.signals import RATE
from tests.toy import ROOT, recipe

STAGE_0 = ["--stop-stage=0", "--nj=1", "--min-train-seconds=1"]


class Project:
    """A list, its audio and a work directory in one folder, and the changes that users make to them."""

    def __init__(self, folder, seed):
        self.folder, self.rng = folder, random.Random(seed)
        listing = toy.make_corpus(folder, ("de", "en"), (3, 2, 1))
        self.rows = [[*line.split("\t"), "3"] for line in listing.read_text().splitlines()[1:]]
        self.settings = {
            "systems": "mmi",
            "mmi-init": "ml",
            "mmi-iterations": 1,
            "vtln": "false",
            "durations": 2,
        }
        self.settings |= {"ml-gaussians": 4, "ml-iterations": 0, "skip-unreadable": "true"}
        self.not_yet_given, self.has_conditions = {"corpus": "corpus.tsv", **self.settings}, False

    def set(self, name, choices):
        value = self.rng.choice([each for each in choices if each != self.settings.get(name)])
        self.settings[name] = self.not_yet_given[name] = value

    def run(self, options, *more):
        rows = [["path", "language", "speaker", "split", "condition"], *self.rows]
        text = "".join("\t".join(row[: 4 + self.has_conditions]) + "\n" for row in rows)
        (self.folder / "corpus.tsv").write_text(text)
        words = [f"--{name}={value}" for name, value in options.items()]
        recipe("work", "--nj=1", *words, *more, cwd=self.folder)

    def rerun(self, *more):
        self.run(self.not_yet_given, *more)
        self.not_yet_given = {}
        return self.products()

    def fresh_run(self):
        """In the same place, since the report names the clips' files."""
        kept = (self.folder / "work").rename(self.folder / "kept")
        self.run({"corpus": "corpus.tsv", **self.settings})
        products = self.products()
        shutil.rmtree(self.folder / "work")
        kept.rename(self.folder / "work")
        return products

    def products(self):
        work = self.folder / "work"
        patterns = [
            "exp/final.lid",
            "exp/results.tsv",
            "exp/report.html",
            "exp/report/*.tsv",
            "exp/ml/gmms/*",
        ]
        patterns += ["exp/backend/*/*.ark", "data/*/utt2*", "data/*/wav.scp", "data/summary.txt"]
        return {
            str(file.relative_to(work)): file.read_bytes() for each in patterns for file in work.glob(each)
        }

    def row(self, split):
        return self.rng.choice([row for row in self.rows if row[3] == split])

    def add_or_drop_a_language(self):
        if any(row[1] == "no" for row in self.rows):
            self.rows = [row for row in self.rows if row[1] != "no"]
            return
        for number, split in enumerate(["train"] * 6 + ["dev"] * 4 + ["test"] * 2):
            soundfile.write(self.folder / f"no {number}.wav", toy.clip("no", 500 + number), RATE)
            self.rows.append([f"no {number}.wav", "no", f"no{number // 2}", split, "3"])

    def change_a_condition(self):
        row, self.has_conditions = self.row("test"), True
        row[4] = "10" if row[4] == "3" else "3"

    def relabel_a_clip(self):
        row = self.row("test")
        row[1] = "en" if row[1] == "de" else "de"

    def replace_audio_and_keep_its_time(self):
        name, language, *_ = self.row(self.rng.choice(["train", "dev", "test"]))
        then = (self.folder / name).stat()
        soundfile.write(self.folder / name, toy.clip(language, self.rng.randrange(1000, 2000)), RATE)
        os.utime(self.folder / name, ns=(then.st_atime_ns, then.st_mtime_ns))

    def change_mmi_iterations(self):
        self.set("mmi-iterations", [0, 1, 2])

    def change_durations(self):
        self.set("durations", [1, 2])

    def change_the_front_end(self):
        self.set("rasta-pole", [0, 0.9])

    def change_the_systems(self):
        self.set("systems", ["ml", "mmi", "mce"])

    def stop_early_with_another_setting(self):
        self.set("ml-gaussians", [2, 4, 8])
        self.rerun(f"--stop-stage={self.rng.choice([3, 4])}")

    def remove_a_result(self):
        names = ["exp/ml/final.mdl", "data/dev/feats.scp", "exp/feats/test/ark/1.ark", "exp/results.tsv"]
        (self.folder / "work" / self.rng.choice(names)).unlink(missing_ok=True)

    def copy_the_project_and_edit_the_copy(self):
        self.folder = shutil.copytree(self.folder, self.folder.with_name(self.folder.name + "+"))
        self.relabel_a_clip()


CHANGES = [
    Project.add_or_drop_a_language,
    Project.change_a_condition,
    Project.relabel_a_clip,
    Project.replace_audio_and_keep_its_time,
    Project.change_mmi_iterations,
    Project.change_durations,
    Project.change_the_front_end,
    Project.change_the_systems,
    Project.stop_early_with_another_setting,
    Project.remove_a_result,
    Project.copy_the_project_and_edit_the_copy,
]


def check_sequence(project, changes):
    project.rerun()
    for change in changes:
        change(project)
        again, fresh = project.rerun(), project.fresh_run()
        assert {name for name in again | fresh if again.get(name) != fresh.get(name)} == set(), (
            change.__name__
        )


@pytest.mark.parametrize(
    ("seed", "count"),
    [(1, 3), *(pytest.param(seed, 2 * len(CHANGES), marks=pytest.mark.full) for seed in (2, 3))],
)
def test_after_any_changes_a_rerun_equals_a_fresh_run(tmp_path, seed, count):
    check_sequence(Project(tmp_path / "project", seed), random.Random(seed).sample(2 * CHANGES, count))


def test_what_leaves_the_model_alone_still_reaches_the_report(tmp_path):
    project = Project(tmp_path / "project", 0)
    project.has_conditions = True
    before = project.rerun()
    project.change_a_condition()
    assert b"\ttest\t10\t" not in before["exp/results.tsv"]
    assert b"\ttest\t10\t" in project.rerun()["exp/results.tsv"]
    assert b"mmi_iterations=2" in project.rerun("--mmi-iterations=2")["exp/report.html"]


def test_a_corpus_folder_called_data_is_read_anew(tmp_path):
    for languages in (("de", "en"), ("de", "en", "no")):
        for offset, language in enumerate(languages):
            for speaker in range(6):
                (folder := tmp_path / f"data/{language}/{language}{speaker}").mkdir(
                    parents=True, exist_ok=True
                )
                soundfile.write(folder / "a.wav", toy.clip(language, 10 * offset + speaker, 1), RATE)
        recipe(".", "--corpus=data", *STAGE_0, cwd=tmp_path)
        assert set(read_table(tmp_path / "data/train/utt2lang").values()) == set(languages)


def test_a_copy_of_a_conf_file_counts_only_when_it_is_named(pylid, tmp_path):
    pylid("init", tmp_path)
    text = (tmp_path / "conf/training.conf").read_text()
    (tmp_path / "conf/wide.conf").write_text(text.replace("mmi_iterations=10", "mmi_iterations=77"))
    for options, expected in (([], "10"), (["--config=conf/wide.conf"], "77")):
        shown = recipe(".", *options, "--help", script="./run.sh", cwd=tmp_path)
        assert re.search(r"^  --mmi-iterations +(\d+)", shown, re.MULTILINE)[1] == expected


def test_a_copied_project_reads_its_own_list_and_says_so(tmp_path):
    toy.make_corpus(tmp_path / "a", speakers=(1, 1, 1))
    recipe("work", "--corpus=corpus.tsv", *STAGE_0, cwd=tmp_path / "a")
    copy = shutil.copytree(tmp_path / "a", tmp_path / "b")
    rows = (copy / "corpus.tsv").read_text().splitlines(keepends=True)
    (copy / "corpus.tsv").write_text("".join(row for row in rows if "\tno\t" not in row))
    assert f"Corpus: {copy}/corpus.tsv\n" in recipe(copy / "work", *STAGE_0)
    assert set(read_table(copy / "work/data/train/utt2lang").values()) == {"de", "en"}


def test_skipped_clips_come_in_once_their_decoder_is_there(tmp_path):
    listing = toy.make_corpus(tmp_path / "audio", ("de", "en"), (2, 0, 0))
    rows = [row.split("\t") for row in listing.read_text().splitlines()[1:]]
    (tmp_path / "kaldi").mkdir()
    readers = ["cat"] * (len(rows) - 1) + ["a-new-decoder"]
    tables = {
        "wav.scp": [
            f"{reader} '{listing.parent / row[0]}' |" for reader, row in zip(readers, rows, strict=True)
        ],
        "utt2lang": [row[1] for row in rows],
        "utt2spk": [row[2] for row in rows],
    }
    for name, values in tables.items():
        (tmp_path / "kaldi" / name).write_text("".join(f"clip{n} {each}\n" for n, each in enumerate(values)))
    (tmp_path / "bin").mkdir()
    environment = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}

    def clips():
        options = ["--corpus", tmp_path / "kaldi", "--skip-unreadable=true", "--test-share=0", *STAGE_0]
        recipe(tmp_path / "work", *options, env=environment)
        return sum(len(read_table(table)) for table in tmp_path.glob("work/data/*/utt2lang"))

    assert clips() == len(rows) - 1
    (tmp_path / "bin/a-new-decoder").write_text('#!/bin/sh\nexec cat "$@"\n')
    (tmp_path / "bin/a-new-decoder").chmod(0o755)
    assert clips() == len(rows)


def test_a_replaced_feats_scp_is_noticed_and_kept(tmp_path):
    project = Project(tmp_path / "project", 0)
    project.rerun("--stop-stage=2")
    work = project.folder / "work"
    script = work / "data/train/feats.scp"
    made = script.read_text()
    keys, places = zip(*(line.split(" ", 1) for line in made.splitlines()), strict=True)
    mine = "".join(f"{key} {place}\n" for key, place in zip(keys, reversed(places), strict=True))
    script.write_text(mine)
    assert "feats.scp has been changed" in recipe(work, "--nj=1", fails=True)
    assert "feats.scp has been changed" in recipe(work, "--stage=3", "--force=true", fails=True)
    by_hand = subprocess.run(
        [ROOT / "steps/train_ml.sh", "data/train", "exp/x"], cwd=work, capture_output=True
    )
    assert by_hand.returncode and b"feats.scp has been changed" in by_hand.stderr
    assert script.read_text() == mine
    script.unlink()
    project.rerun("--stop-stage=2")
    assert script.read_text() == made
