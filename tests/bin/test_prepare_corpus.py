import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.bin.prepare_corpus import READERS
from pylid.corpora.layouts import Wanted
from pylid.corpora.speechdat import read_label, read_lexicon, spoken_words
from pylid.errors import PylidError
from pylid.io import espeak
from pylid.io.audio import Source, read_audio
from pylid.io.samples import prepare_samples
from tests.corpora.mock_layouts import put, put_audio, rows_of, speakers_in_two_splits

TONE = 0.3 * np.sin(np.arange(8000))
CV_HEADER = "client_id\tpath\tsentence\tup_votes\n"
CELL = st.text(st.characters(codec="utf-8", exclude_characters="\t\r\n"))


@pytest.fixture
def prepare(pylid, tmp_path):
    """The rows that the program lists, or its message if it `fails`."""

    def run(*arguments, fails=False):
        target = tmp_path / "lists" / "list.tsv"
        done = pylid("prepare-corpus", *arguments, target, fails=fails)
        assert target.exists() != fails
        return done.stderr if fails else rows_of(target)

    return run


def cells(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


@pytest.mark.parametrize("kind", READERS)
def test_a_wrong_folder_is_told_what_was_expected(prepare, tmp_path, kind):
    put(tmp_path / "photos" / "train" / "cat.jpg")
    (tmp_path / "photos" / "loop").symlink_to(tmp_path)
    message = prepare(kind, tmp_path / "photos", fails=True)
    assert "photos: expected " in message and message.count("\n") == 1


@pytest.mark.parametrize("kind", READERS)
def test_each_corpus_has_a_script(kind, tmp_path):
    script = Path(__file__).parents[2] / "local" / f"prepare_{kind}.sh"
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        [script, "no folder", "list.tsv"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 1 and "no folder: No such file" in done.stderr


def test_a_forgotten_list_is_not_taken_for_one(pylid, tmp_path):
    assert "ends in .tsv" in pylid("prepare-corpus", "fleurs", tmp_path, tmp_path, fails=True).stderr


@pytest.mark.parametrize("option", ["--small-set", "--lexicon-dir=x"])
def test_another_corpus_option_is_refused(prepare, tmp_path, option):
    assert option.partition("=")[0] in prepare(option, "fleurs", tmp_path, fails=True)


class TestCallFriend:
    def test_each_channel_is_a_speaker(self, prepare, tmp_path):
        sides = np.stack([TONE, TONE / 10], axis=1)
        for call in ("LDC96S51/cf/data/train/ge_1.sph", "LDC96S56/DEVTEST/MA_2.SPH", "Tamil/evltest/3.sph"):
            put_audio(tmp_path / "ldc" / call, sides, "NIST", "ULAW")
        rows = prepare("callfriend", tmp_path / "ldc", tmp_path / "ldc" / "Tamil")
        assert cells(rows[::2], "language", "split") == [("de", "train"), ("zh", "dev"), ("ta", "test")]
        assert len({row["speaker"] for row in rows}) == 6
        for row, side in zip(rows, [*sides.T] * 3, strict=True):
            heard = read_audio(Source(row["path"], channel=int(row["channel"])), 8000)
            np.testing.assert_allclose(heard, side, atol=0.01)

    def test_the_small_set_has_long_segments_balanced_over_speakers(self, prepare, tmp_path):
        def turn(text):
            return np.pad(prepare_samples(*espeak.speak(text, "en", espeak.Voice()), 8000), 8000)

        long, short = turn("we never really know where our money will run away"), turn("oh yes I see")
        talkative, terse = np.concatenate([long] * 6), np.concatenate([short, long, short, long])
        sides = np.stack([talkative, np.pad(terse, (0, len(talkative) - len(terse)))], axis=1)
        for call in ("train/en_1.sph", "devtest/en_2.sph"):
            put_audio(tmp_path / "LDC96S46" / call, sides, "NIST", "ULAW")
        spoken = len(long) / 8000 - 2
        for options, counts in (([], [6, 2]), ([f"--hours={3.5 * spoken / 3600}"], [2, 2])):
            rows = prepare("--small-set", *options, "callfriend", tmp_path / "LDC96S46")
            train = [row for row in rows if row["split"] == "train"]
            assert list(Counter(row["channel"] for row in train).values()) == counts
            assert all(2 < float(row["end"]) - float(row["start"]) < spoken + 0.5 for row in train)
            assert cells(rows[len(train) :], "split", "end") == [("dev", "")] * 2

    @pytest.mark.parametrize("call", ["farsi/data/fa_4099.flac", "LDC2014S01/farsi/train/4099.sph"])
    def test_the_farsi_reissue_is_refused(self, prepare, tmp_path, call):
        put(tmp_path / "ldc" / call)
        assert "give LDC96S50" in prepare("callfriend", tmp_path / "ldc", fails=True)

    def test_a_language_is_never_guessed(self, prepare, tmp_path):
        put(tmp_path / "french" / "calls" / "train" / "4001.sph")
        assert "which language" in prepare("callfriend", tmp_path / "french" / "calls", fails=True)


class TestLre03:
    KEY = ";\r\nlid0A MANDARIN 41 A1 30 x F\r\nlid0B MANDARIN 41 A2 3 x F\r\nlid0C RUSSIAN 41 B1 10 x M\r\n"

    def release(self, root, key):
        put(root / "docs" / "LID03_KEY.v3", key)
        for name in ("30/lid0a", "3/lid0b", "10/lid0c"):
            put_audio(root / "data/lid03e1/test" / f"{name}.sph", TONE, "NIST", "ULAW")
        return root

    def test_segments_keep_their_name_duration_and_speaker(self, prepare, tmp_path):
        rows = prepare("lre03", self.release(tmp_path / "lre", self.KEY))
        assert [Path(row["path"]).stem for row in rows] == ["lid0a", "lid0b", "lid0c"]
        assert cells(rows, "language", "speaker", "condition", "split") == [
            ("zh", "zh-41-a", "30", "test"),
            ("zh", "zh-41-a", "3", "test"),
            ("ru", "ru-41-b", "10", "test"),
        ]
        np.testing.assert_allclose(read_audio(Source(rows[0]["path"]), 8000), TONE, atol=0.01)

    def test_a_trial_without_audio_stays_listed(self, prepare, tmp_path):
        rows = prepare("lre03", self.release(tmp_path / "lre", self.KEY + "lid0D HINDI 7 B2 3 x M\n"))
        assert rows[-1]["path"].endswith("test/3/lid0d.sph")

    @given(line=st.lists(st.sampled_from(["lid0A", "TAMIL", "A1", "30", ";", "é"]), max_size=7).map(" ".join))
    def test_a_key_line_is_a_trial_or_a_comment_or_is_named(self, tmp_path_factory, line):
        root = self.release(tmp_path_factory.getbasetemp() / "lre", self.KEY + line)
        try:
            items = list(READERS["lre03"](root, Wanted()))
        except PylidError as error:
            assert "LID03_KEY.v3, line 5" in str(error)
        else:
            assert len(items) == 3 + bool(line.partition(";")[0].strip())


class TestCommonVoice:
    def locale(self, folder, **tables):
        (folder / "clips").mkdir(parents=True, exist_ok=True)
        for name, speakers in tables.items():
            rows = (f'{speaker}\t{name}{number}.mp3\t"Hej\t2\n' for number, speaker in enumerate(speakers))
            put(folder / f"{name}.tsv", CV_HEADER + "".join(rows))

    def test_official_splits_lose_their_overlap_across_locales(self, prepare, tmp_path):
        self.locale(tmp_path / "cv" / "de", train="abc", dev="de", test="f", validated="z")
        self.locale(tmp_path / "cv" / "sv-SE", train="g", dev="b", test="ad")
        self.locale(tmp_path / "cv" / "zh-HK", validated="fc")
        rows = prepare("commonvoice", tmp_path / "cv")
        assert [" ".join(row) for row in cells(rows, "language", "speaker", "split")] == [
            *("de c train", "de e dev", "de f test", "sv g train", "sv b dev", "sv a test", "sv d test"),
            *("yue f test", "yue c train"),
        ]
        assert {row["text"] for row in rows} == {'"Hej'}

    def test_languages_and_hours_are_chosen(self, prepare, tmp_path):
        for name in ("de", "sv-SE"):
            self.locale(tmp_path / "cv" / name, train="aaaab", dev="c", test="d")
        durations = "".join(f"train{number}.mp3\t1800000\n" for number in range(5))
        put(tmp_path / "cv/sv-SE/clip_durations.tsv", "clip\tduration[ms]\n" + durations)
        assert "no clips of xx" in prepare("--languages=de,xx", "commonvoice", tmp_path / "cv", fails=True)
        rows = prepare("--languages=sv-SE", "--hours=1", "commonvoice", tmp_path / "cv")
        assert cells(rows, "language", "speaker") == [("sv", speaker) for speaker in "abcd"]

    @pytest.mark.parametrize(
        ("table", "place"), [("a\tb\n", "tsv: expected"), (CV_HEADER + "a\tb\n", "line 2")]
    )
    def test_a_damaged_table_is_named(self, prepare, tmp_path, table, place):
        self.locale(tmp_path / "de")
        put(tmp_path / "de" / "validated.tsv", table)
        assert place in prepare("commonvoice", tmp_path / "de", fails=True)

    @given(text=CELL)
    def test_any_sentence_is_text(self, tmp_path_factory, text):
        folder = tmp_path_factory.getbasetemp() / "eo"
        self.locale(folder)
        put(folder / "validated.tsv", CV_HEADER + f"a\t1.mp3\t{text}\t2\n" * 2)
        assert [item.clip.text for item in READERS["commonvoice"](folder, Wanted())] == [text] * 2


class TestVoxLingua:
    def test_videos_are_speakers_and_old_codes_are_renewed(self, prepare, tmp_path):
        for language in ("iw", "jw"):
            for video in range(30):
                for segment in range(2):
                    put(tmp_path / "vox" / language / f"-a_{video}___U__S{segment}---0010.000-0022.500.wav")
        rows = prepare("voxlingua107", tmp_path / "vox")
        assert Counter(row["language"] for row in rows) == {"he": 60, "jv": 60}
        assert {row["speaker"] for row in rows} == {f"-a_{video}_" for video in range(30)}
        assert len({row["split"] for row in rows}) == 3 and not speakers_in_two_splits(rows)
        assert len(prepare("--hours=0.01", "--held-out-hours=0", "voxlingua107", tmp_path / "vox")) == 2 * 3


class TestFleurs:
    ROW = '7\t99.wav\t"Ja, gut.\tja gut\tj a | g u t |\t32000\tMALE\n'

    def test_its_splits_are_kept(self, prepare, tmp_path):
        for locale, split in (("cmn_hans_cn", "train"), ("de_de", "dev"), ("de_de", "test")):
            put(tmp_path / "data" / locale / f"{split}.tsv", self.ROW)
            put(tmp_path / "data" / locale / "audio" / split / "99.wav")
        rows = prepare("fleurs", tmp_path)
        assert cells(rows, "language", "split") == [("zh", "train"), ("de", "dev"), ("de", "test")]
        assert all(Path(row["path"]).exists() and row["text"] == "ja gut" for row in rows)

    def test_packed_audio_is_noticed(self, prepare, tmp_path):
        put(tmp_path / "de_de" / "dev.tsv", self.ROW)
        put(tmp_path / "de_de" / "audio" / "dev.tar.gz")
        assert "unpack dev.tar.gz" in prepare("fleurs", tmp_path, fails=True)

    @given(raw=CELL, samples=st.integers(0, 10**7))
    def test_any_raw_text_leaves_the_columns_in_place(self, tmp_path_factory, raw, samples):
        folder = tmp_path_factory.getbasetemp() / "nl_nl"
        put(folder / "audio" / "dev" / "1.wav")
        put(folder / "dev.tsv", f"1\t1.wav\t{raw}\tja\tj a\t{samples}\tFEMALE\n")
        [item] = READERS["fleurs"](folder, Wanted())
        assert (item.clip.text, item.seconds) == ("ja", samples / 16000)


class TestSpeechDat:
    def item(self, disc, name, text, speaker="", encoding="latin-1"):
        session = disc / f"BLOCK{name[2:4]}" / f"SES{name[2:6]}"
        put_audio(session / f"{name}A", TONE, "RAW", "ALAW")
        put(
            session / f"{name}O",
            f"LHD: SAM, 5.10\r\nSCD: {speaker}\r\nLBO: 0, ,8000,{text}\r\nELF:\r\n",
            encoding,
        )

    def test_sentences_splits_and_lexicons(self, prepare, tmp_path):
        first, second = (tmp_path / "sd" / disc / "FIXED1DE" for disc in ("CD1", "CD2"))
        put(first / "INDEX" / "A1TSTDE.SES", "SES0101\r\n")
        lexicon = "Orthography\tFrequency\tSAMPA\r\nschön\t4\tS 2: n\r\nKönig\t\tk 2: n I C\tk 2: n I k\r\n"
        put(first / "TABLE" / "LEXICON.TBL", lexicon, "latin-1")
        for session in range(40):
            self.item(first, f"A1{session:04}S1.DE", "[sta] schön [spk] König")
        self.item(first, "A10000I1.DE", "eins")
        self.item(second, "A10101S9.DE", "schön ** König", speaker="77")
        self.item(second, "A10102S1.DE", "schön", speaker="77")

        put(tmp_path / "lists" / "lexicon" / "de.txt", "ja j aː\n")  # from another database
        rows = prepare("speechdat", tmp_path / "sd")
        assert set(cells(rows[:40], "text", "split")) == {("schön könig", "train"), ("schön könig", "dev")}
        assert cells(rows[40:], "language", "text", "split", "source") == [("de", "", "test", "fixed")]
        np.testing.assert_allclose(read_audio(Source(rows[0]["path"]), 8000), TONE, atol=0.01)
        written = (tmp_path / "lists" / "lexicon" / "de.txt").read_text(encoding="utf-8")
        assert written == "ja j aː\nkönig k øː n ɪ k\nkönig k øː n ɪ ç\nschön ʃ øː n\n"

    def test_a_mobile_database_in_another_encoding(self, prepare, tmp_path):
        self.item(tmp_path / "MOBIL1PL", "B10001S1.PL", "żółw", encoding="iso8859-2")
        rows = prepare("speechdat", tmp_path / "MOBIL1PL")
        assert cells(rows, "language", "text", "source") == [("pl", "żółw", "mobile")]

    @given(words=st.lists(st.text("abäß,", min_size=1), min_size=1), cut=st.integers(0, 5))
    def test_a_transcription_may_be_continued(self, tmp_path_factory, words, cut):
        label = f"LBO: ,,,[int] {' '.join(words[:cut])}\r\nEXT: {' '.join(words[cut:])} [fil]\r\nELF:\r\n"
        path = put(tmp_path_factory.getbasetemp() / "A10001S1.DEO", label, "latin-1")
        assert spoken_words(read_label(path, "latin-1")["LBO"]) == " ".join(words)

    @given(line=st.text("aS2: \t\r"))
    def test_a_lexicon_line_gives_words_with_phones_or_is_named(self, tmp_path_factory, line):
        path = put(tmp_path_factory.getbasetemp() / "LEXICON.TBL", "header\n" + line)
        try:
            assert all(len(item.split()) > 1 for item in read_lexicon(path, "de"))
        except PylidError as error:
            assert "line 2" in str(error)


@pytest.mark.full
@pytest.mark.parametrize(("kind", "ending"), [("commonvoice", "mp3"), ("voxlingua107", "opus")])
def test_real_samples_are_listed_whole(prepare, shared, kind, ending):
    folder = shared / "speech" / kind
    rows = prepare(kind, folder)
    assert {Path(row["path"]) for row in rows} == set(folder.rglob(f"*.{ending}"))
    assert not speakers_in_two_splits(rows)
    assert {row["split"] for row in rows if row["language"] == "sv"} == {"train", "dev", "test"}

    capped = prepare("--languages=sv", "--hours=0.02", "--held-out-hours=0", kind, folder)
    assert 71 < sum(len(read_audio(Source(row["path"]), 8000)) for row in capped) / 8000 < 92
