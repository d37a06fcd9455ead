import csv
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.corpora.clips import Clip
from pylid.corpora.labels import spell_labels, token
from pylid.corpora.lists import write_list
from pylid.corpora.reading import find_audio, read_corpus
from pylid.errors import PylidError
from pylid.io.audio import Source, read_audio, write_audio

CLEAN = "path,language,speaker,split\nå.wav,no,007,train\nsub/b.wav,de,Zoë,dev\n"


def read(tmp_path, content):
    path = tmp_path / "list.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus(path)


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        write_audio(root / "new.wav", np.zeros(80, np.float32), 8000)
        (root / "new.wav").rename(root / name)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        CLEAN.replace(",", "\t").replace("\n", "\r"),
        CLEAN.replace(",", " , ").replace("\n", " \n\n"),
        "Audio,,,\n,,,\n" + CLEAN + ",,,\n",
        "sep=,\n" + CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("sub/", "sub\\").replace("dev", "Validation"),
        CLEAN + CLEAN.partition("\n")[0],
        '"Speaker ID","Note","SPLIT","Language","Path"\n"007","a, b",train,no,./å.wav\nZoë,,dev,de,sub/b.wav',
    ],
)
def test_lists_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == [
        Clip(Source(f"{tmp_path}/å.wav"), "no", "007", "train"),
        Clip(Source(f"{tmp_path}/sub/b.wav"), "de", "Zoë", "dev"),
    ]


@pytest.mark.parametrize(
    "texts", [['"Hello', "there", 'all"'], ['"Hello," he said.', "x"], ['"Hello."', "x"], ['"No end', "x"]]
)
def test_unquoted_tsv_keeps_its_quotes_and_rows(tmp_path, texts):
    clips = read(tmp_path, "path\tlanguage\ttext\n" + "".join(f"a.wav\ten\t{text}\n" for text in texts))
    assert [clip.text for clip in clips] == texts


@given(st.lists(st.text('ab ,;"é\n'), min_size=1, max_size=4), st.sampled_from(",;\t"), st.booleans())
def test_what_a_spreadsheet_quotes_comes_back(tmp_path_factory, texts, delimiter, quote_all):
    content = io.StringIO()
    writer = csv.writer(
        content, delimiter=delimiter, quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    )
    writer.writerows([("path", "text", "language"), *(("a.wav", text, "en") for text in texts)])
    clips = read(tmp_path_factory.mktemp("quoted"), content.getvalue())
    assert [clip.text for clip in clips] == [" ".join(text.split()) for text in texts]


@given(st.text('a1.,;\t"\n\r -~/\\\0'))
def test_any_rows_are_read_or_refused(tmp_path_factory, rows):
    try:
        clips = read(tmp_path_factory.mktemp("any"), f"path,language,start\n{rows}")
        assert all(clip.source.location.startswith("/") and not clip.source.is_command for clip in clips)
    except PylidError as error:
        assert "list.csv" in str(error)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.wav,de\n", "columns path and language"),
        (CLEAN.encode("cp1252"), "line 2: is not UTF-8"),
        (CLEAN + "c.wav,,x,dev", "line 4: the language is missing"),
        (CLEAN + ",de,x,dev", "line 4: the path is missing"),
        (CLEAN + "c.wav, None ,x,dev", "line 4: 'None' is an answer"),
        (CLEAN + "c.wav,de,x,trian", "line 4: the split is 'trian'"),
        (CLEAN + "c.wav,de,x", "line 4: the split is ''"),
        (CLEAN + "c,d.wav,de,x,dev", "line 4: has 5 cells"),
        (CLEAN + '"c.wav,de,x,dev\nd.wav,de,x,dev', "line 4: a quoted cell"),
        ("path,language,Language\na.wav,de,en", "two language columns"),
        ("path,language,start,end\na.wav,de,0:05,0:09", "line 2: start '0:05' is no time"),
    ],
)
def test_faults_name_the_line(tmp_path, content, cause):
    with pytest.raises(PylidError, match=cause):
        read(tmp_path, content)


def test_written_lists_come_back_and_can_move(tmp_path):
    clips = [
        Clip(
            Source(f"{tmp_path}/x |", False, 1.5, 2.25, 0),
            "de",
            "007",
            "test",
            '"Ja," sagte er',
            "calls",
            "30",
        ),
        Clip(Source("/elsewhere/b.wav"), "en", split="train"),
    ]
    write_list(tmp_path / "list.tsv", clips)
    assert read_corpus(tmp_path / "list.tsv") == clips
    assert str(tmp_path) not in (tmp_path / "list.tsv").read_text()


def test_labels():
    labels = ["de", "de", "ＤＥ", "Swiss German", "swiss  german", "Swiss German", "EN", "../a,b"]
    assert list(spell_labels(labels, known=["en"]).values()) == [
        "de",
        "de",
        *["Swiss_German"] * 2,
        "en",
        "a_b",
    ]
    with pytest.raises(PylidError, match="punctuation"):
        spell_labels(["de", "de."])


@given(st.text())
def test_tokens_are_safe_and_stable(text):
    word = token(text)
    assert word.split() == [word][: len(word)]
    assert not set(word) & set("/,=$'\"<>|") and not word.startswith(("-", "."))
    assert token(word) == word


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("de/a.wav", ("de", "", "")),
        ("de/clips/a.mp3", ("de", "", "")),
        ("de/anna/monday/no-ending", ("de", "anna", "")),
        ("valid/de/wav/anna/a.WAV", ("de", "anna", "dev")),
        ("de/Test/anna/a.wav", ("de", "anna", "test")),
    ],
)
def test_folders(tmp_path, name, labels):
    touch(tmp_path, name, "de/.hidden.wav")
    (tmp_path / "de/notes.txt").write_text("notes")
    (tmp_path / "de/loop").symlink_to(tmp_path)
    assert read_corpus(tmp_path) == [Clip(Source(str(tmp_path / name)), *labels)]


def test_audio_outside_a_language_is_refused(tmp_path):
    touch(tmp_path, "de/a.wav", "stray.wav")
    with pytest.raises(PylidError, match=r"stray\.wav: is in no language's folder"):
        read_corpus(tmp_path)


def test_kaldi_paths_and_commands_work_from_anywhere(tmp_path, monkeypatch):
    recipe = tmp_path / "my recipe"
    touch(recipe, "audio/a.wav")
    for name in ("train", "eval", "lre03"):
        (recipe / "data" / name).mkdir(parents=True)
        (recipe / "data" / name / "wav.scp").write_text("a audio/a.wav\nb cat audio/a.wav |\n")
        (recipe / "data" / name / "utt2lang").write_text("a de\nb en\n")
    monkeypatch.chdir(recipe)
    clips = read_corpus("data", run_commands=True)
    monkeypatch.chdir(tmp_path)
    assert read_corpus("my recipe/data", run_commands=True) == clips
    assert [clip.split for clip in clips[::2]] == ["test", "lre03", "train"]
    assert [len(read_audio(clip.source, 8000)) for clip in clips] == [80] * 6


def test_find_audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    touch(tmp_path, "calls/b, c.wav", "calls/deep/a.txt", "calls/x |")
    names = ["calls/b, c.wav", "calls/deep/a.txt", "calls/x |"]
    assert find_audio("calls/") == [(name, Source(name)) for name in names]
    for name in [*names, "missing.wav"]:
        assert find_audio(name) == [(name, Source(name))]
    Path("lists").mkdir()
    Path("lists/bare").write_text("\n".join(names[::-1]))
    Path("headed.tsv").write_text("\n".join(["Path", *names[::-1]]))
    for listed in ("lists/bare", "headed.tsv"):
        assert find_audio(listed) == [(name, Source(f"{tmp_path}/{name}")) for name in names[::-1]]
    Path("wav.scp").write_text("z calls/deep/a.txt\ny cat calls/deep/a.txt |\n")
    assert find_audio("wav.scp") == find_audio("scp:wav.scp")
    assert [(key, source.is_command) for key, source in find_audio("wav.scp")] == [("z", False), ("y", True)]


@pytest.mark.full
def test_real_lists_keep_every_cell(shared):
    for path in sorted((shared / "speech").glob("*.tsv")):
        rows = [line.split("\t") for line in path.read_text().rstrip("\n").split("\n")[1:]]
        for clip, (_, *labels, text) in zip(read_corpus(path), rows, strict=True):
            assert [clip.language, clip.speaker, clip.split, clip.origin] == labels
            # Common Voice 6.1 itself quoted every sentence that holds a quote, as CSV does.
            assert text.strip() in (clip.text, '"' + clip.text.replace('"', '""') + '"')
