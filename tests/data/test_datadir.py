import os
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.data.datadir import (
    DATA_DIR_FILES,
    Utterance,
    add_job_option,
    job_share,
    read_data_dir,
    read_wav_scp,
    write_data_dir,
)
from pylid.errors import PylidError
from pylid.io.audio import Source, write_audio
from pylid.io.keyed import read_table
from pylid.options import Parser

FULL = [
    Utterance(
        "007-a", Source("/calls/one.sph", False, 0.5, 2.25, 1), "no", "007", 1.75, "hei du", "my calls", "30"
    ),
    Utterance("007-b", Source("/calls/one.sph", False, 3.0, 4.0), "no", "007", 1.0),
    Utterance("åse-a", Source("sox 'x y.flac' -t wav -", True, 0.0, 2.0), "de", "åse", 2.0),
]


def test_round_trip_and_a_plainer_rewrite(tmp_path):
    write_data_dir(tmp_path, FULL[::-1], {u.key: "sum" for u in FULL})
    assert read_data_dir(tmp_path) == FULL
    assert {file.name for file in tmp_path.iterdir()} == set(DATA_DIR_FILES)
    assert read_table(tmp_path / "spk2utt") == {"007": "007-a 007-b", "åse": "åse-a"}
    assert len(read_table(tmp_path / "wav.scp")) == 2
    for name in DATA_DIR_FILES:
        subprocess.run(["sort", "-c", tmp_path / name], env=os.environ | {"LC_ALL": "C"}, check=True)

    (tmp_path / "feats.scp").write_text("mine")
    write_data_dir(tmp_path, [Utterance("a", Source("relative.wav"), "de", "a", 1.0)])
    names = {file.name for file in tmp_path.iterdir()}
    assert names == {"wav.scp", "utt2spk", "spk2utt", "utt2lang", "utt2dur", "feats.scp"}
    assert read_data_dir(tmp_path)[0].source.location.startswith("/")


@given(st.text("x |'\"$:1;\t\\", min_size=1))
def test_a_file_name_is_never_a_command(tmp_path_factory, name):
    directory = tmp_path_factory.mktemp("names")
    write_data_dir(directory, [Utterance("a", Source(f"/{name}"), "de", "a", 1.0)])
    assert read_wav_scp(directory / "wav.scp") == {"a": Source(f"/{name}", channel=0)}


def test_a_shell_reads_a_quoted_name_as_that_file(tmp_path):
    path = tmp_path / "it's $(x) |"
    write_audio(tmp_path / "x.wav", np.zeros(80, np.float32), 8000)
    (tmp_path / "x.wav").rename(path)
    write_data_dir(tmp_path, [Utterance("a", Source(str(path)), "de", "a", 0.01)])
    command = read_table(tmp_path / "wav.scp")["a"].removesuffix("|")
    assert subprocess.run(command, shell=True, capture_output=True).stdout == path.read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("wav.scp", "r a.wav\nr b.wav\n", "line 2: r comes twice"),
        ("wav.scp", "r\n", "r has no audio"),
        ("segments", "u other 0 1\n", "key of wav.scp"),
        ("segments", "u r 2 1\n", "no segment"),
        ("segments", "u r nan 1\n", "no segment"),
        ("segments", "u r 0 1 B\n", "no channel"),
        ("utt2lang", "v de\n", "lacks u"),
        ("utt2lang", "u de\nv de\n", "v has no audio"),
        ("utt2dur", "u soon\n", "in seconds"),
    ],
)
def test_faults_are_named(tmp_path, name, content, cause):
    for file, text in {
        "wav.scp": "r a.wav",
        "segments": "u r 0 -1 0",
        "utt2lang": "u de",
        name: content,
    }.items():
        (tmp_path / file).write_text(text)
    with pytest.raises(PylidError, match=cause):
        read_data_dir(tmp_path)


def test_keys_must_sort_as_their_speakers_do(tmp_path):
    keys = {"1_2": "1", "13_1": "13"}
    with pytest.raises(PylidError, match="13_1 and 1_2"):
        write_data_dir(tmp_path, [Utterance(key, Source("/a"), "de", keys[key], 1.0) for key in keys])


@given(st.sampled_from(DATA_DIR_FILES), st.binary(max_size=20) | st.text("07-ab .|\n").map(str.encode))
def test_any_content_is_read_or_refused(tmp_path_factory, name, content):
    directory = tmp_path_factory.mktemp("any")
    write_data_dir(directory, FULL)
    (directory / name).write_bytes(content)
    try:
        assert [u.key for u in read_data_dir(directory)] == [u.key for u in FULL]
    except PylidError as error:
        assert str(directory) in str(error)


@given(st.lists(st.floats(0, 1000), max_size=30), st.integers(1, 12))
def test_shares_cover_everything_once_and_are_balanced(sizes, count):
    shares = [job_share(range(len(sizes)), sizes, (index, count)) for index in range(1, count + 1)]
    assert [item for share in shares for item in share] == list(range(len(sizes)))
    for share in shares:
        assert sum(sizes[item] for item in share) <= sum(sizes) / count + max(sizes, default=0) + 1e-9


def test_job_option():
    parser = Parser("test", "")
    add_job_option(parser)
    assert (parser.parse([]).job, parser.parse(["--job=2/8"]).job) == ((1, 1), (2, 8))
    with pytest.raises(SystemExit):
        parser.parse(["--job=9/8"])
