"""Stage 0's three programs together."""

import os

import numpy as np
import pytest

from pylid.data.datadir import read_data_dir
from pylid.io.audio import write_audio


@pytest.fixture
def corpus(tmp_path):
    random = np.random.default_rng(0)
    for language in ("de", "en"):
        for speaker in range(5):
            folder = tmp_path / "my corpus" / language / f"{language} {speaker}"
            folder.mkdir(parents=True)
            write_audio(folder / "1.wav", random.uniform(-0.5, 0.5, 40000), 8000)
    return tmp_path / "my corpus"


@pytest.fixture
def stage0(pylid, tmp_path):
    def run(corpus, *options, data="data", fails=False):
        pylid("list-corpus", corpus, "listing", cwd=tmp_path)
        for job in (1, 2):
            pylid("check-audio", f"--job={job}/2", "listing", f"found.{job}", cwd=tmp_path)
        return pylid(
            "make-data-dirs", *options, "listing", data, "found.1", "found.2", cwd=tmp_path, fails=fails
        )

    return run


def test_a_folder_becomes_data_directories_that_are_a_corpus_too(stage0, corpus, tmp_path):
    done = stage0(corpus)
    data = tmp_path / "data"
    assert done.stdout == (data / "summary.txt").read_text()
    assert (data / "sets").read_text() == "train\ndev\ntest\n"
    assert [len(read_data_dir(data / name)) for name in ("train", "dev", "test")] == [6, 2, 2]
    assert {utterance.seconds for utterance in read_data_dir(data / "train")} == {5.0}
    stage0(data, data="again")
    for file in data.glob("*/*"):
        assert (tmp_path / "again" / file.relative_to(data)).read_bytes() == file.read_bytes()


def test_every_unreadable_file_is_listed_at_once(stage0, pylid, corpus, tmp_path):
    os.truncate(corpus / "de/de 0/1.wav", 5000)
    (corpus / "en/gone.wav").symlink_to("nowhere")
    write_audio(corpus / "en/empty.wav", np.zeros(0), 8000)
    message = stage0(corpus, fails=True).stderr
    assert "de 0/1.wav: is truncated" in message and "gone.wav: No such file" in message
    assert "2 of 12 clips cannot be read" in message and "--skip-unreadable true" in message
    assert not (tmp_path / "data").exists()
    arguments = ["make-data-dirs", "--skip-unreadable", "listing", "data", "found.1", "found.2"]
    assert "gone.wav" in pylid(*arguments, cwd=tmp_path).stdout
    assert "have no findings" in pylid(*arguments[:-1], cwd=tmp_path, fails=True).stderr


def test_a_users_own_directory_is_not_overwritten(stage0, corpus, tmp_path):
    (tmp_path / "data/dev").mkdir(parents=True)
    (tmp_path / "data/dev/text").write_text("mine")
    assert "was not made by pylid" in stage0(corpus, fails=True).stderr
    assert [file.read_text() for file in tmp_path.glob("data/*/*")] == ["mine"]


def test_the_listing_changes_exactly_when_the_corpus_does(pylid, corpus, tmp_path):
    (corpus / "wav.scp").write_text("a cat 'de/de 0/1.wav' |\nb en/en 0/1.wav\n")
    (corpus / "utt2lang").write_text("a de\nb en\n")

    def listing(cwd):
        pylid("list-corpus", corpus, tmp_path / "listing", cwd=cwd)
        return (tmp_path / "listing").read_text()

    seen = {listing(tmp_path), listing(corpus)}
    assert len(seen) == 1
    for name in ("de/de 0/1.wav", "en/en 0/1.wav"):
        os.utime(corpus / name, (1, 1))
        seen.add(listing(tmp_path))
    assert len(seen) == 3


@pytest.mark.parametrize("argument", ["dev=x", "../up=x", "nameless"])
def test_bad_test_set_names(pylid, corpus, tmp_path, argument):
    assert (
        "--test" in pylid("list-corpus", "--test", argument, corpus, tmp_path / "listing", fails=True).stderr
    )
