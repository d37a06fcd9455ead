import functools
import json
from urllib.parse import unquote

import numpy as np
import pympi
import pytest
import soundfile
from mir_eval.io import load_labeled_intervals
from praatio import textgrid

import pylid as library
from pylid.io.annotations import DOCUMENTS, Tier, Timeline
from tests import toy
from tests.calls import talk
from tests.signals import RATE, babble, silence

TURNS = ["de", "en", "de", "no", "en", "no", "de", "en"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timelines") / "tapes"
    (folder / "side b").mkdir(parents=True)
    quick = np.concatenate([toy.clip(language, 960 + number, 2.5) for number, language in enumerate(TURNS)])
    soundfile.write(folder / "quick.wav", quick, RATE)
    call = np.c_[np.r_[talk("de", 970, 2), silence(6.2)], np.r_[silence(6.2), talk("en", 972, 2)]]
    soundfile.write(folder / "side b/call.flac", call, RATE)
    return folder


@pytest.fixture(scope="module")
def sides(folder, model_file):
    model = library.load(model_file)
    spans = (model.timeline(folder / "side b/call.flac", channel=side) for side in (0, 1))
    near = functools.partial(pytest.approx, abs=1e-3)
    return [[(near(span.start), near(span.end), span.language) for span in each] for each in spans]


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_one_sentence_turns_are_found_with_their_bounds_in_the_pauses(model_file, folder):
    spans = library.load(model_file).timeline(folder / "quick.wav")
    assert [span.language for span in spans] == TURNS
    starts = 0.3 + 3.1 * np.arange(len(TURNS))
    np.testing.assert_allclose(
        [(span.start, span.end) for span in spans], np.c_[starts, starts + 2.5], atol=0.15
    )


def test_a_change_inside_a_long_segment_falls_in_its_shortest_breath(model_file, tmp_path):
    first, second = (
        0.5 * babble(seconds, 7, toy.VOWELS[name]) for name, seconds in (("de", 12.7), ("en", 11.4))
    )
    soundfile.write(tmp_path / "a.wav", np.r_[first, silence(0.12), second], RATE)
    before, after = library.load(model_file).timeline(tmp_path / "a.wav")
    assert 12.7 <= before.end <= after.start <= 12.82


def test_many_files_each_channel_and_totals(pylid, model_file, folder):
    (folder / "broken.wav").write_bytes(b"RIFF")
    options = "--format=json", "--channel=each", model_file, folder
    broken, *spans = rows(pylid("timeline", *options, fails=True))
    (folder / "broken.wav").unlink()
    assert (broken["file"], "damaged" in broken["error"]) == (str(folder / "broken.wav"), True)
    assert [(span["channel"], span["language"]) for span in spans] == [(0, it) for it in TURNS] + [
        (0, "de"),
        (1, "en"),
    ]
    by_file, overall = (rows(pylid("timeline", f"--totals={kind}", *options)) for kind in ("file", "all"))
    for total in by_file + overall:
        own = [
            span for span in spans if all(span[key] == total[key] for key in {*total} - {"seconds", "share"})
        ]
        assert total["seconds"] == pytest.approx(sum(span["end"] - span["start"] for span in own), abs=1e-3)
    assert [len(by_file), len(overall), sum(total["share"] for total in overall)] == [5, 4, pytest.approx(2)]


def test_praat_elan_and_audacity_files_are_read_back(pylid, model_file, folder, sides, tmp_path):
    for form in ("textgrid", "eaf", "audacity"):
        pylid("timeline", f"--format={form}", "--channel=each", "--output-dir", tmp_path, model_file, folder)
    grid = textgrid.openTextgrid(
        tmp_path / "side b/call.TextGrid", includeEmptyIntervals=False, reportingMode="error"
    )
    assert [list(map(tuple, tier.entries)) for tier in grid.tiers] == sides
    assert (grid.tierNames, grid.maxTimestamp) == (("language 0", "language 1"), pytest.approx(12.4))
    document = pympi.Eaf(tmp_path / "side b/call.eaf")
    tiers = map(document.get_annotation_data_for_tier, document.get_tier_names())
    assert [[(start / 1000, end / 1000, text) for start, end, text in tier] for tier in tiers] == sides
    relative = unquote(document.get_linked_files()[0]["RELATIVE_MEDIA_URL"])
    assert (tmp_path / "side b" / relative).samefile(folder / "side b/call.flac")
    times, labels = load_labeled_intervals(tmp_path / "side b/call.txt", delimiter="\t")
    expected = [(*span[:2], f"{span[2]} (channel {side})") for side in (0, 1) for span in sides[side]]
    assert [(*bounds, label) for bounds, label in zip(times.tolist(), labels, strict=True)] == expected


@pytest.mark.parametrize(
    "spans", [[], [{"start": 0.0, "end": 2.0, "language": 'a"<日本語>&', "probability": 1.0}]]
)
def test_a_label_stays_text_and_a_recording_may_have_no_speech(spans, tmp_path):
    for form in ("textgrid", "eaf"):
        (tmp_path / form).write_text(DOCUMENTS[form].write(Timeline("a.wav", 2.0, [Tier(None, spans)])))
    grid, document = textgrid.openTextgrid(tmp_path / "textgrid", False), pympi.Eaf(tmp_path / "eaf")
    assert [entry.label for entry in grid.getTier("language").entries] == [span["language"] for span in spans]
    assert [text for *_, text in document.get_annotation_data_for_tier("language")] == [
        it["language"] for it in spans
    ]


def test_a_document_is_never_overwritten_and_keeps_its_name(pylid, model_file, tmp_path):
    def labels(*arguments, fails=False):
        pylid(
            "timeline",
            "--format=audacity",
            "--output-dir=out",
            model_file,
            *arguments,
            cwd=tmp_path,
            fails=fails,
        )
        return {path.name: path.read_text().split()[-1] for path in tmp_path.glob("out/*.txt")}

    files = {"day1/a.wav": "de", "day2/a.wav": "en", f"day2/{'n' * 252}.au": "de", "day2/z.wav": "de"}
    for name, language in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, toy.clip(language, 5), RATE)
    assert labels("day1") == {"a.txt": "de"}
    (tmp_path / "out/a.txt").write_text("corrected")
    both = labels("day2", fails=True)  # one name is too long for its new ending
    assert (both["a.txt"], sorted(both.values())) == ("corrected", ["corrected", "de", "en"])
    assert labels("day2/a.wav", "day1/a.wav") == both
    command = "timeline", "--format=eaf", model_file, "day1/a.wav"
    assert "--output-dir" in pylid(*command, "day2/a.wav", cwd=tmp_path, fails=True).stderr
    assert "exists" in pylid(*command, "--output=out/a.txt", cwd=tmp_path, fails=True).stderr
    rttm = pylid("timeline", "--format=rttm", model_file, "day1/a.wav", "day2/a.wav", cwd=tmp_path).stdout
    assert [line.split()[1] for line in rttm.splitlines()] == ["day1/a", "day2/a"]


def test_a_segments_spans_keep_the_recordings_times(pylid, model_file, folder, tmp_path):
    (tmp_path / "list.csv").write_text(f"path,start,end\n{folder}/quick.wav,3.1,15.5\n")
    found = rows(pylid("timeline", "--format=json", model_file, tmp_path / "list.csv"))
    assert [span["language"] for span in found] == TURNS[1:5]
    assert [span["start"] for span in found] == pytest.approx([3.4, 6.5, 9.6, 12.7], abs=0.15)
