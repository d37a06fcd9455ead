from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.corpora.clips import Clip
from pylid.corpora.findings import SILENT, Finding
from pylid.corpora.prepare import PrepareSettings, prepare
from pylid.errors import PylidError
from pylid.io.audio import Source


def clip(name, language, speaker="", split="", checksum="", seconds=20.0, **others):
    return Clip(Source(f"/corpus/{name}.wav"), language, speaker, split, **others), Finding(
        seconds, checksum or name
    )


def corpus(speakers=20, clips=3, languages=("de", "en"), split=""):
    return [
        clip(f"{language}{split}{speaker}/{index}", language, f"{language}{split}{speaker}", split)
        for language in languages
        for speaker in range(speakers)
        for index in range(clips)
    ]


def run(found, **settings):
    entries, notes = prepare(found, PrepareSettings(**settings))
    return entries, "\n".join(notes)


def speakers(entries, split, language="de"):
    return {entry.speaker for entry in entries if (entry.split, entry.language) == (split, language)}


@pytest.mark.parametrize(("count", "expected"), [(20, [12, 3, 5]), (4, [2, 1, 1]), (3, [1, 1, 1])])
def test_speakers_are_shared_out(count, expected):
    entries, notes = run(corpus(count))
    assert [len(speakers(entries, split)) for split in ("train", "dev", "test")] == expected
    assert "too few speakers" not in notes


def test_a_talkative_speaker_does_not_fill_dev_alone():
    for name in "abcdefgh":
        entries, _ = run([*corpus(), *(clip(f"long{n}", "de", name) for n in range(18))], test_share=0)
        assert len(speakers(entries, "dev")) == 4


def test_too_few_speakers_are_split_by_file_and_it_is_said():
    entries, notes = run(corpus(2, clips=8))
    assert speakers(entries, "dev") == speakers(entries, "train") != speakers(entries, "test")
    assert "dev shares a speaker" in notes and "test shares" not in notes
    assert "train has one speaker of de, en" in notes


NAMES = st.text("aA1-_ é+", max_size=3)


@given(
    st.lists(st.tuples(NAMES, NAMES, st.sampled_from(["de", "DE", "en"]), st.integers(0, 9)), max_size=25),
    st.randoms(),
)
def test_keys_and_splits_depend_on_neither_order_nor_place(rows, random):
    found = corpus(4) + [
        clip(f"{index}/{name}", language, speaker, checksum=f"{index}", seconds=1.0 + length)
        for index, (name, speaker, language, length) in enumerate(rows)
    ]
    moved = [(replace(c, source=Source(f"/mnt{c.source.location}")), finding) for c, finding in found]
    random.shuffle(moved)
    entries, others = run(found)[0], run(moved)[0]
    assert [(e.key, e.speaker, e.split, e.finding) for e in entries] == [
        (e.key, e.speaker, e.split, e.finding) for e in others
    ]
    assert len({entry.key for entry in entries}) == len(found)
    assert [entry.speaker for entry in entries] == sorted(entry.speaker for entry in entries)
    assert len({(entry.speaker, entry.split) for entry in entries}) == len(
        {entry.speaker for entry in entries}
    )
    assert {entry.language.lower() for entry in entries} == {"de", "en"}


def test_bilingual_speakers_and_copies_stay_in_one_split():
    found = [clip(f"{lang}{n}", lang, f"s{n}") for n in range(12) for lang in ("de", "en")]
    found += [clip(f"copy{n}", "de", f"other{n}", checksum=f"de{n}") for n in range(12)]
    entries, _ = run(found)
    assert len({(entry.speaker, entry.split) for entry in entries}) == 24
    assert len({(entry.finding.checksum, entry.split) for entry in entries}) == 24
    assert all(speakers(entries, split, "en") for split in ("train", "dev", "test"))


def test_dev_is_carved_from_train_and_test_is_left_alone():
    found = corpus(split="train") + corpus(2, languages=("de", "ru"), split="test")
    entries, notes = run(found)
    assert speakers(entries, "test") == {"detest0", "detest1"}
    assert len(speakers(entries, "dev")) == 3
    assert "out of set, since only test sets have them: ru" in notes
    entries, notes = run(found, test_share=0)
    assert {entry.split for entry in entries} == {"train", "dev"}
    assert "12 test clips are left out" in notes


def test_known_languages_spell_labels_and_count_towards_two():
    entries, _ = run(corpus(languages=["DE"]), known_languages="de,en", test_share=0)
    assert {entry.language for entry in entries} == {"de"}


GIVEN = corpus(3, split="train") + corpus(1, split="dev")


def segment(start, end, split):
    return Clip(Source("/call.wav", False, start, end), "de", split, split), Finding(end - start, f"{start}")


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        ([*GIVEN, clip("x", "de", "DEtrain0 ", "test")], "a speaker is in two splits"),
        ([*GIVEN, clip("x", "ru", "dedev0", "calls")], "a speaker is in two splits"),
        ([*corpus(), clip("x", "de", "new", "calls", checksum="de0/0")], "the same audio is in two splits"),
        ([*GIVEN, segment(0, 10, "train"), segment(5, 15, "test")], "the same audio is in two splits"),
        (corpus(languages=["de"]), "at least two languages"),
        ([*corpus(), clip("x", "ed", seconds=4)], r"too little audio to train on in ed \(4.0 s\)"),
        ([*GIVEN, clip("x", "fr", "x", "dev")], "too little audio to train on in fr"),
        ([*corpus(), clip("x", "fr")], "too few clips in fr"),
    ],
)
def test_what_stops_it(found, cause):
    with pytest.raises(PylidError, match=cause):
        run(found)


def test_what_is_only_remarked_on():
    found = [(replace(c, origin=c.language, speaker=""), finding) for c, finding in GIVEN]
    found += [clip(split, "de", split, split, checksum=SILENT) for split in ("dev", "test")]
    found += [clip("both", "de", "tested", name) for name in ("test", "calls")]
    _, notes = run(found)
    for remark in ("speakers are unknown for 24 clips", "source coincides with language in de", "silence"):
        assert remark in notes


WINDOWS = st.tuples(
    st.integers(0, 5), st.integers(0, 60), st.sampled_from([1, 2, 16]), st.sampled_from([None, 0, 1])
)


@given(
    st.lists(st.tuples(WINDOWS, st.sampled_from(["de", "en"]), st.integers(0, 30)), max_size=60),
    st.booleans(),
)
def test_drawn_splits_never_share_audio(rows, has_speakers):
    found = corpus(3) if has_speakers else corpus(1, clips=3)
    for (file, start, length, channel), language, speaker in rows:
        source = Source(f"/{file}.wav", False, start / 2, start / 2 + length, channel)
        found.append((Clip(source, language, f"s{speaker}" * has_speakers), Finding(length, str(source))))
    entries, _ = run(found, min_train_seconds=0.1)
    segments = [entry for entry in entries if entry.clip.source.is_segment]
    for one, other in combinations(segments, 2):
        a, b = one.clip.source, other.clip.source
        if one.split != other.split and a.location == b.location and {a.channel, b.channel} != {0, 1}:
            shared = min(a.end, b.end) - max(a.start, b.start)
            assert shared <= 1 and shared < min(a.end - a.start, b.end - b.start) / 2


def sliding(language, step, path=None):
    sources = [Source(path or f"/{language}.wav", False, n * step, n * step + 8) for n in range(10)]
    return [(Clip(each, language, f"{language}{each.start}"), Finding(8, str(each))) for each in sources]


def test_a_chain_of_overlaps_is_refused_but_padding_is_not():
    with pytest.raises(PylidError, match="the segments of de, es overlap"):
        run(sliding("de", 1) + sliding("es", 1))
    assert {entry.split for entry in run(sliding("de", 7.5) + sliding("es", 7.5))[0]} == {
        "train",
        "dev",
        "test",
    }


def test_a_link_is_the_same_recording(tmp_path):
    (tmp_path / "link.wav").symlink_to("/call.wav")
    linked = Clip(Source(str(tmp_path / "link.wav"), False, 5, 15), "de", "new", "test"), Finding(10, "x")
    with pytest.raises(PylidError, match="the same audio is in two splits"):
        run([*GIVEN, segment(0, 10, "train"), linked])


def test_useless_draws_are_remarked_on():
    assert "its figures" not in run(corpus())[1]
    talkative = [clip(f"long{n}", "fr", "one") for n in range(96)] + corpus(2, 2, ["fr"])
    notes = run(corpus() + talkative)[1]
    assert "test got 2% of fr" in notes and "test has too few clips of fr (2)" in notes
