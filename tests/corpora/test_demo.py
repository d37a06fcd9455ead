import os
from collections import Counter

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from pylid.corpora.demo import plan_speakers
from pylid.corpora.demo_text import Vocabulary
from tests.corpora.mock_layouts import put, rows_of, speakers_in_two_splits

SMALL = ("make-demo", "--languages=fr,pl", "--minutes=1.5", "--dev-minutes=0.2", "--test-minutes=0.2")


@pytest.fixture(scope="module")
def demo(pylid, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "with space"
    pylid(*SMALL, "--nj=2", folder)
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_files_depend_neither_on_nj_nor_on_the_other_languages(pylid, demo, tmp_path):
    pylid(*SMALL, "--languages=pl", "--nj=1", tmp_path)
    assert contents(tmp_path / "pl") == contents(demo / "pl")
    assert rows_of(tmp_path / "corpus.tsv") == [
        row for row in rows_of(demo / "corpus.tsv") if row["language"] == "pl"
    ]


def test_the_channel_lists_divide_the_corpus(demo):
    rows = rows_of(demo / "corpus.tsv")
    for channel in ("landline", "mobile"):
        part = rows_of(demo / f"{channel}.tsv")
        assert part == [row for row in rows if row["source"] == channel]
        assert len({(row["language"], row["split"]) for row in part}) == 6
    assert not speakers_in_two_splits(rows)
    assert len({row["text"] for row in rows}) == len(rows)


def test_length_and_level_do_not_tell_the_language(demo):
    measures = {"fr": [], "pl": []}  # espeak-ng's French gets through 40% more letters a second
    for row in rows_of(demo / "corpus.tsv"):
        samples, rate = soundfile.read(demo / row["path"])
        assert rate == 8000 and np.abs(samples).max() < 0.95 and 1.5 < len(samples) / rate < 11
        measures[row["language"]].append((len(samples) / rate, samples.std()))
    np.testing.assert_allclose(np.mean(measures["fr"], 0), np.mean(measures["pl"], 0), rtol=0.06)


@settings(max_examples=10)
@given(st.integers(0, 99), st.floats(1.5, 90))
def test_splits_share_no_voice_and_held_out_speakers_say_enough(seed, minutes):
    speakers = list(
        plan_speakers(dict.fromkeys(["train", "dev", "test"], minutes), ["landline", "mobile"], seed)
    )
    assert not speakers_in_two_splits({"speaker": one.voice.variant, "split": one.split} for one in speakers)
    assert all(sum(one.clip_seconds) > 42 for one in speakers if one.split != "train")
    for split in ("train", "dev", "test"):
        its = [one for one in speakers if one.split == split]
        assert len(set(Counter(one.channel for one in its).values())) == 1
        assert sum(sum(one.clip_seconds) for one in its) == pytest.approx(60 * minutes, rel=0.12)


@given(st.floats(1, 9), st.integers(0, 99))
def test_a_sentence_fits_its_time(seconds, seed):
    vocabulary = Vocabulary(["a", "bcd", "efghijk"], np.array([0.5, 0.8, 1]), letters_a_second=10)
    words = [word.strip(",.?") for word in vocabulary.sentence(seconds, np.random.default_rng(seed)).split()]
    assert set(words) <= set(vocabulary.words)
    assert sum(len(word) + 1 for word in words) / 10 == pytest.approx(seconds, abs=0.401)


def test_a_second_demo_leaves_no_stale_list(pylid, tmp_path):
    for channel in ("mobile", "landline"):
        pylid(*SMALL, "--languages=it", "--minutes=0.1", f"--channels={channel}", tmp_path)
    assert sorted(path.name for path in tmp_path.glob("*.tsv")) == ["corpus.tsv", "landline.tsv"]


def test_a_users_list_is_not_overwritten(pylid, tmp_path):
    mine = put(tmp_path / "mobile.tsv", "mine")
    assert "another folder" in pylid(*SMALL, tmp_path, fails=True).stderr
    assert contents(tmp_path) == {mine.relative_to(tmp_path): b"mine"}


@pytest.mark.parametrize(
    ("option", "remedy"), [("--languages=de,xx", ",en,"), ("--channels=radio", "landline,")]
)
def test_an_unknown_choice_gets_the_known_ones(pylid, tmp_path, option, remedy):
    assert remedy in pylid("make-demo", option, tmp_path, fails=True).stderr


def test_without_espeak_the_error_says_how_to_install_it(pylid, tmp_path):
    done = pylid("make-demo", tmp_path, fails=True, env=os.environ | {"PATH": str(tmp_path)})
    assert "install espeak-ng" in done.stderr
