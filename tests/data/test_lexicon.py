import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.data.lexicon import espeak_lexicon, read_lexicon, transcribe, words_of
from pylid.data.phonefiles import ctm_lines
from pylid.errors import PylidError
from pylid.hmm.phoneset import number_phones
from pylid.hmm.recogniser import Recognition


def test_words_lose_case_punctuation_and_markers():
    assert words_of('[spk] "Don’t", said İpek -- <laugh> re-read 3 नमस्ते!') == [
        "don't", "said", "ipek", "re-read", "3", "नमस्ते",
    ]  # fmt: skip


def test_only_sentences_that_the_lexicon_covers_are_transcribed(tmp_path):
    (tmp_path / "de.txt").write_text("Ja\tj aː\nja j a\n\n<unk> spn\n!sil sil\nso z oː\n", encoding="utf-8")
    found = transcribe({"a": ["ja", "so"], "b": ["ja", "nein"], "c": []}, read_lexicon(tmp_path / "de.txt"))
    assert found == {"a": ["sil", "j", "aː", "sil", "z", "oː", "sil"]}


@pytest.mark.parametrize(("content", "message"), [(b"ja j a\nso\n", "line 2"), (b"f\xfcr f y\n", "UTF-8")])
def test_a_bad_lexicon_is_refused(tmp_path, content, message):
    (tmp_path / "de.txt").write_bytes(content)
    with pytest.raises(PylidError, match=message):
        read_lexicon(tmp_path / "de.txt")


@given(st.text(st.sampled_from("aB'-[] \t\nsilː") | st.characters(codec="utf-8")), st.text())
def test_any_lexicon_and_text_give_an_error_or_a_transcript_that_can_be_aligned(
    tmp_path_factory, lines, text
):
    path = tmp_path_factory.getbasetemp() / "any lexicon.txt"
    path.write_text(lines, encoding="utf-8")
    try:
        lexicon = read_lexicon(path)
    except PylidError as error:
        assert "has no phones" in str(error)
        return
    for phones in transcribe({"known": list(lexicon), "any": words_of(text)}, lexicon).values():
        numbers = number_phones(phones, ("sil", "spn", "a"))
        assert numbers.any() and (numbers[1:] + numbers[:-1]).all()


def test_espeak_gives_phones_only_where_it_can_be_trusted():
    assert espeak_lexicon(["hallo", "hallo"], "de_AT") == {"hallo": ("h", "a", "l", "oː")}
    assert list(espeak_lexicon(["日本", "はな"], "ja")) == ["はな"]
    assert espeak_lexicon(["hallo"], "no such language") == {}
    assert espeak_lexicon(["cat", "one, two. three", "dog"], "en").keys() == {"cat", "dog"}


def test_ctm_is_in_the_clips_own_time():
    voiced = np.repeat([False, True, False, True], [10, 5, 100, 4])
    path = Recognition(np.array([0, 2, 4, 1, 3, 5, 1, 3, 5]), 2, 0.0, np.zeros(9))
    rows = [line.split() for line in ctm_lines("clip", path, ("sil", "a"), voiced)]
    assert [(row[0], row[1], row[4]) for row in rows] == [
        ("clip", "1", phone) for phone in ("sil", "a", "a", "a")
    ]
    times = [(0.1075, 0.03), (0.1375, 0.02), (1.1575, 0.01), (1.1675, 0.03)]
    np.testing.assert_allclose([(float(row[2]), float(row[3])) for row in rows], times, atol=6e-4)
