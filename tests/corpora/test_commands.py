"""A command in a wav.scp runs only if the user names that file, or gives its directory to the recipe."""

import re
import shlex

import pytest

from pylid.corpora.reading import find_audio, read_corpus
from pylid.errors import PylidError
from tests.corpora.test_reading import touch
from tests.toy import ROOT

MODEL = ROOT / "tests/released/format1.lid"


@pytest.fixture
def upload(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch(tmp_path, "all/upload/a.wav")
    folder = tmp_path / "all/upload"
    (folder / "wav.scp").write_text(f"a touch {tmp_path}/ran; cat {folder}/a.wav |\n")
    (folder / "utt2lang").write_text("a de\n")
    for name in ("feats", "vad"):
        (folder / f"{name}.scp").write_text(f"a touch {tmp_path}/ran |[0:1]\n")
    (tmp_path / "list.txt").write_text(
        "all/upload/wav.scp\nscp:all/upload/wav.scp\nall/upload\ntouch ran |\n"
    )
    return folder


@pytest.mark.parametrize(
    "arguments",
    [
        *[(program, MODEL, "all/upload") for program in ("identify", "timeline", "evaluate")],
        ("evaluate", MODEL, "all"),
        ("identify", MODEL, "list.txt"),
        ("adapt", MODEL, "all/upload", "new.lid"),
        ("extract-features", MODEL, "all/upload", "ark:out.ark"),
        ("show", "--plot=a.png", "all/upload", "a"),
    ],
    ids=lambda arguments: f"{arguments[0]} {arguments[2]}",
)
def test_no_program_runs_a_folders_commands(pylid, upload, tmp_path, arguments):
    pylid(*arguments, fails=True)
    assert not (tmp_path / "ran").exists()


def test_a_nested_wav_scp_is_just_a_file(upload):
    assert [name for name, _ in find_audio("all")] == ["all/upload/a.wav"]


@pytest.mark.parametrize("read", [find_audio, read_corpus])
@pytest.mark.parametrize("is_cut", [False, True])
def test_the_error_says_what_to_name(upload, read, is_cut):
    if is_cut:
        (upload / "segments").write_text("a a 1 2\n")
    with pytest.raises(PylidError, match="naming a folder runs none") as refusal:
        read(upload)
    (argument,) = shlex.split(re.search("give (.*) in the folder's place", str(refusal.value))[1])
    (found,) = read(argument)
    source = found[1] if read is find_audio else found.source
    assert (source.is_command, source.is_segment) == (True, is_cut)


def test_a_folder_without_commands_is_read_as_before(upload):
    (upload / "wav.scp").write_text("a a.wav\n")
    assert find_audio(upload) == [("a", read_corpus(upload)[0].source)]


def test_the_recipe_takes_commands(pylid, upload, tmp_path):
    pylid("list-corpus", "--test=more=all", upload, "listing")
    assert (tmp_path / "listing").read_text().count("touch") == 2
