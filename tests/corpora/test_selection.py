from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.corpora.clips import Clip
from pylid.corpora.layouts import Item, language_label
from pylid.corpora.selection import cap_hours, settle_splits, split_by_name, thin_splits
from pylid.io.audio import Source
from tests.corpora.mock_layouts import put_audio


def item(name, speaker, split, seconds=5.0):
    return Item(Clip(Source(str(name)), "de", speaker, split), seconds)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from(["", "train", "dev", "test"]))))
def test_each_speaker_ends_in_one_split_and_test_stays_whole(pairs):
    items = [item(number, *pair) for number, pair in enumerate(pairs)]
    settled = settle_splits(items)
    homes = {(one.clip.speaker, one.clip.split) for one in settled}
    assert sorted(speaker for speaker, _ in homes) == sorted({speaker for speaker, _ in pairs})
    assert all(split for _, split in homes)
    assert all(one in settled for one in items if one.clip.split == "test")


def test_a_tenth_of_speakers_go_to_dev_and_a_tenth_to_test():
    counts = Counter(split_by_name(f"speaker{number}") for number in range(5000))
    assert counts == pytest.approx({"train": 4000, "dev": 500, "test": 500}, abs=70)


def test_a_cap_balances_training_speakers_as_far_as_they_go():
    sizes = {"short": (2, 5.0), "quick": (200, 2.0), "slow": (200, 10.0)}
    items = [
        item(f"{who}{n}", who, "train", each) for who, (count, each) in sizes.items() for n in range(count)
    ]
    taken = Counter()
    for one in cap_hours(items, {"train": 210 / 3600}):
        taken[one.clip.speaker] += one.seconds
    assert taken == {"short": 10, "quick": 100, "slow": 100}


def test_a_cap_keeps_test_speakers_long_enough_for_a_trial():
    items = [item(f"{who}-{n}", str(who), "test") for who in range(50) for n in range(20)]
    chosen = cap_hours(items, {"test": 0.05})
    assert list(Counter(one.clip.speaker for one in chosen).values()) == [9] * 4
    assert cap_hours(items[::-1], {"test": 0.05}) == chosen[::-1]


def test_lengths_that_are_not_stated_are_measured(tmp_path):
    files = [put_audio(tmp_path / f"{n}.wav", np.zeros(16000), "WAV", "PCM_16") for n in range(6)]
    assert len(cap_hours([item(file, "a", "train", None) for file in files], {"train": 5 / 3600})) == 3


def test_an_unreadable_clip_stays_for_stage_0_to_report(tmp_path):
    items = [item(tmp_path / "lost.mp3", "a", "train", None)]
    assert cap_hours(items, {"train": 1}) == items


@pytest.mark.parametrize("seed", range(20))
def test_a_small_corpus_gets_its_tenths_whatever_the_speakers_are_called(seed):
    sizes = [40, 20, 10, *[2] * 15]
    items = [item(f"{who}-{n}", f"{seed}-{who}", "") for who, size in enumerate(sizes) for n in range(size)]
    settled = settle_splits(items)
    counts = Counter(one.clip.split for one in settled)
    assert min(counts["dev"], counts["test"]) >= 8 and counts["train"] >= 60
    assert settle_splits(items[::-1]) == settled[::-1]


def test_a_large_corpus_is_split_by_name_alone():
    settled = settle_splits([item(n, f"speaker{n}", "") for n in range(2000)])
    assert all(one.clip.split == split_by_name(one.clip.speaker) for one in settled)
    assert not thin_splits([one.clip for one in settled])


def test_splits_that_stay_poor_are_remarked_on():
    items = [item(n, speaker, "") for n, speaker in enumerate("a" * 97 + "bbc")]
    remarks = thin_splits([one.clip for one in settle_splits(items)])
    assert [remark.split()[1] for remark in remarks] == ["dev", "test"]


@pytest.mark.parametrize(
    ("label", "locales"),
    [
        ("tl", "tl fil_ph"),
        ("no", "no nb_no nb-NO"),
        ("nn", "nn nn-NO"),
        ("zh", "zh zh-CN zh-TW cmn_hans_cn"),
        ("yue", "yue zh-HK zh_hant_hk yue_hant_hk"),
        ("he", "iw he_il"),
        ("jv", "jw jv_id"),
    ],
)
def test_a_language_has_one_label_in_every_corpus(label, locales):
    assert set(map(language_label, locales.split())) == {label}
