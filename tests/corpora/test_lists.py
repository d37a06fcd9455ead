"""No row and no bound of a list is passed over, whatever its format."""

import json
import re
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.corpora.clips import Clip
from pylid.corpora.reading import find_audio, read_corpus
from pylid.errors import PylidError
from pylid.io.audio import Source
from tests.corpora.test_reading import read, touch


def names(clips):
    return [clip.source.location.rpartition("/")[2] for clip in clips]


@given(st.lists(st.integers(0, 120), min_size=1, max_size=3), st.sampled_from(",;\t"), st.booleans())
def test_headers_may_stand_anywhere(tmp_path_factory, places, delimiter, has_endings):
    files = [f"{n}.wav" if has_endings else f"clip{n}" for n in range(120)]
    lines = [f"{('de', 'en')[n // 60]},{file}" for n, file in enumerate(files)]
    for place in places:
        lines.insert(place, "Language,Path")
    content = "\n".join(["Our calls,", "Exported by,Anna", *lines]).replace(",", delimiter)
    assert names(read(tmp_path_factory.mktemp("sorted"), content)) == files


def test_joined_lists_keep_their_own_columns(tmp_path):
    clips = read(tmp_path, "path,language\na.wav,de\nspeaker,lang,file\nanna,en,b.wav\n")
    assert [(clip.language, clip.speaker) for clip in clips] == [("de", ""), ("en", "anna")]
    assert names(clips) == ["a.wav", "b.wav"]


def test_a_clip_is_no_header_and_a_title_is_counted(tmp_path, capsys):
    clips = read(tmp_path, 'My "best\npath,language,source,text\nx,de,audio,\nb.wav,de,file,set\n')
    assert names(clips) == ["x", "b.wav"]
    assert "line 1: passed over as a title (1 in all)" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.wav\npath,language\nb.wav,de", "line 1: the language is missing"),
        ("a.wav\tde\npath,language\nb.wav,de", "line 1: the language is missing"),
        ("a.wav,de\npath,language\nlanguage,path\nde,b.wav", "line 1: stands above headers that differ"),
        ("path,language\na.wav,#N/A", "line 2: the language is #N/A"),
    ],
)
def test_rows_that_cannot_be_placed_are_refused(tmp_path, content, cause):
    with pytest.raises(PylidError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("header", "row", "expected"),
    [
        *[(pair, "1,3", (1, 3)) for pair in ("start,stop", "Begin Time (s),End Time (s)", "onset,offset")],
        *[
            (pair, "1,3", (1, 3))
            for pair in ("tmin,tmax", "segStart,segEnd", "from_sec,to_sec", "start,finish")
        ],
        ("start_offset,end_offset", "1,3", (1, 3)),
        ("start_ms,end_ms", "1000,3500", (1, 3.5)),
        ("offset,duration", "0.1,0.2", (0.1, 0.3)),
        ("start,duration[ms]", "1,2000", (1, 3)),
        ("start,end", '"0,5","1,25"', (0.5, 1.25)),
        ("start,end", "\uff10\uff0e\uff15,\uff13", (0.5, 3)),  # full-width digits
        ("end,length", "3,2", (1, 3)),
        ("start,end,duration", "1,3,2.0", (1, 3)),
        ("start,end,duration", "1,,2", (1, 3)),
        ("start,end", "1,-1", (1, None)),
        ("start_time,start,end", "2020-01-01 10:00,1,3", (1, 3)),
        ("start,end,start_sample,end_sample", "1,3,8000,24000", (1, 3)),
        ("duration", "1:20", (0, None)),
        ("from,to", "+4930123456,02079460000", (0, None)),
        ("start_date,gender", "20200101,1", (0, None)),
    ],
)
def test_bounds_are_honoured(tmp_path, header, row, expected):
    (clip,) = read(tmp_path, f"path,language,{header}\na.wav,de,{row}")
    assert (clip.source.start, clip.source.end) == expected


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("start,end_sample", "1,24000", "'end_sample' may bound"),
        ("startFrame,endFrame", "100,300", "'startFrame' may bound"),
        ("speech_start,end", "1,3", "'speech_start' may bound"),
        ("start,to", "1,3", "'to' may bound"),
        ("from,to", "0:01,0:03", "'from' may bound"),
        ("start,duration_samples", "1,16000", "'duration_samples' may bound"),
        ("start,stop,duration", "16000,48000,2", "disagree"),
        ("start,end,stop", "1,3,5", "end '3' and stop '5' disagree"),
        ("start,stop", "1,soon", "stop 'soon' is no time"),
        ("start", '"1,250"', "start '1,250' is no time"),
        ("start,duration", "1,nan", "duration 'nan' is no time"),
        ("start,duration", "5,-2", "is no segment"),
    ],
)
def test_other_bounds_are_refused(tmp_path, header, row, cause):
    with pytest.raises(PylidError, match=f"line 2: .*{cause}"):
        read(tmp_path, f"path,language,{header}\na.wav,de,{row}")


def test_any_space_parts_the_words_of_a_text(tmp_path):
    (clip,) = read(tmp_path, 'path,language,text\na.wav,de,"Guten\xa0Tag,\n Anna"')
    assert clip.text == "Guten Tag, Anna"


def write_json(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("name", ["manifest.json", "manifest.jsonl", "manifest"])
def test_nemo_manifests(tmp_path, name):
    path = write_json(
        tmp_path / name,
        {"audio_filepath": "a.wav", "offset": 1, "duration": 2.5, "label": "de", "speaker": 7},
        {"audio_filepath": "b.wav", "duration": 2, "lang": "en", "text": "Hi", "tags": [1, {"a": True}]},
        {"audio_filepath": "c.wav", "offset": None, "duration": 0, "label": "no"},
    )
    clips = [
        Clip(Source(f"{tmp_path}/a.wav", start=1, end=3.5), "de", "7"),
        Clip(Source(f"{tmp_path}/b.wav", end=2), "en", text="Hi"),
        Clip(Source(f"{tmp_path}/c.wav"), "no"),
    ]
    assert read_corpus(path) == clips
    assert find_audio(path) == list(zip(names(clips), (clip.source for clip in clips), strict=True))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"path": "b.wav", "language": "de"', "is no JSON object"),
        ('[{"path": "b.wav", "language": "de"}]', "is no JSON object"),
        pytest.param("[" * 100_000, "is no JSON object", id="deep"),
        ('{"language": "de"}', "names no audio"),
        ('{"path": "b.wav"}', "the language is missing"),
        ('{"path": "b.wav", "language": ["de", "en"]}', "language is neither text nor a number"),
        ('{"path": "b\\u0000.wav", "language": "de"}', "path is neither text"),
        ('{"path": "b.wav", "language": "de", "start": true}', "start is neither text"),
        ('{"path": "b.wav", "language": "de", "language": "en"}', "has two language columns"),
    ],
)
def test_faults_in_json_name_the_line(tmp_path, line, cause):
    with pytest.raises(PylidError, match=f"line 2: {cause}"):
        read(tmp_path, '{"path": "a.wav", "language": "de"}\n' + line)


def test_an_audiofolder_is_labelled_by_its_metadata(tmp_path):
    touch(tmp_path, "data/train/a.wav", "data/test/b.wav")
    write_json(tmp_path / "data/train/metadata.jsonl", {"file_name": "a.wav", "label": "de", "duration": 9})
    with pytest.raises(PylidError, match=r"its metadata lacks data/test/b\.wav"):
        read_corpus(tmp_path)
    (tmp_path / "data/test/metadata.csv").write_text("file_name,language\nb.wav,en\n")
    assert read_corpus(tmp_path) == [
        Clip(Source(f"{tmp_path}/data/test/b.wav"), "en", split="test"),
        Clip(Source(f"{tmp_path}/data/train/a.wav"), "de", split="train"),
    ]


def test_metadata_without_languages_leaves_them_to_the_folders(tmp_path):
    touch(tmp_path, "de/a.wav")
    write_json(tmp_path / "metadata.jsonl", {"file_name": "de/a.wav", "transcription": "ja"})
    assert [clip.language for clip in read_corpus(tmp_path)] == ["de"]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def test_workbooks(tmp_path):
    header = ["Path", "Language", "Speaker", "Start", "Stop"]
    book = workbook(
        notes=[["Recorded in May"]],
        train=[["Calls"], [], header, ["a.wav", "de", 7, 1, 2.5], ["b.wav", None, "007"]],
        test=[header[:2], ["c.wav", "no"]],
        old=[header[:2], ["d.wav", "no"]],
    )
    book["train"].merge_cells("B4:B5")
    book["old"].sheet_state = "hidden"
    book.save(tmp_path / "list.xlsx")
    assert read_corpus(tmp_path / "list.xlsx") == [
        Clip(Source(f"{tmp_path}/a.wav", start=1, end=2.5), "de", "7", "train"),
        Clip(Source(f"{tmp_path}/b.wav"), "de", "007", "train"),
        Clip(Source(f"{tmp_path}/c.wav"), "no", split="test"),
    ]
    assert [name for name, _ in find_audio(tmp_path / "list.xlsx")] == ["a.wav", "b.wav", "c.wav"]


def test_a_formula_gives_its_result_or_an_error(tmp_path):
    workbook(one=[["path", "language", "stop"], ["a.wav", "de", "=1+2"]]).save(tmp_path / "raw.xlsx")
    with pytest.raises(PylidError, match="sheet one, row 2: stop '#N/A' is no time"):
        read_corpus(tmp_path / "raw.xlsx")
    with zipfile.ZipFile(tmp_path / "raw.xlsx") as raw, zipfile.ZipFile(tmp_path / "done.xlsx", "w") as done:
        for name in raw.namelist():
            done.writestr(name, re.sub(b"</f><v ?/>|</f><v></v>", b"</f><v>3</v>", raw.read(name)))
    assert read_corpus(tmp_path / "done.xlsx")[0].source.end == 3


def test_workbooks_that_are_refused(tmp_path):
    path, book = (
        tmp_path / "list.xlsx",
        workbook(one=[["path", "language"], ["a.wav", "de"]], two=[["b.wav", "de"]]),
    )
    book.save(path)
    with pytest.raises(PylidError, match="sheet two, row 1: has no header"):
        read_corpus(path)
    book["one"]["ZZ100000"] = "stray"
    book.save(path)
    with pytest.raises(PylidError, match="spans over 5,000,000 cells"):
        read_corpus(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(PylidError, match=r"is no \.xlsx workbook"):
        read_corpus(path)
