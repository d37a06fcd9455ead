import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr

import pylid as library
from tests import toy
from tests.signals import NOT_SPEECH, RATE, noise, silence


@pytest.fixture(scope="module")
def model(model_file):
    return library.load(model_file)


@pytest.fixture
def files(tmp_path):
    for language in ("de", "en", "no"):
        soundfile.write(tmp_path / f"{language}.wav", toy.clip(language, 900), RATE)
    return tmp_path


def table(done):
    return [line.split("\t") for line in done.stdout.splitlines()]


def test_rows_come_in_order_and_a_bad_file_spoils_no_other(pylid, model_file, files):
    soundfile.write(files / "=quiet.wav", silence(1), RATE)
    (files / "cut.wav").write_bytes((files / "de.wav").read_bytes()[:9000])
    done = pylid(
        "identify",
        model_file,
        "no.wav",
        "cut.wav",
        "=quiet.wav",
        "gone.wav",
        "de.wav",
        "en.wav",
        cwd=files,
        fails=True,
    )
    rows = table(done)
    assert rows[0] == ["file", "language", "probability"]
    assert [row[:2] for row in rows[1:]] == [
        ["no.wav", "no"],
        ["./=quiet.wav", "none"],
        ["de.wav", "de"],
        ["en.wav", "en"],
    ]
    assert float(rows[2][2]) == 0
    assert ["cut.wav" in done.stderr, "gone.wav" in done.stderr, len(done.stderr.splitlines())] == [
        True,
        True,
        2,
    ]


def test_json_is_the_python_answer(pylid, model_file, model, files):
    lines = pylid("identify", "--format=json", "--priors=de=3,en=0.5", model_file, files).stdout.splitlines()
    expected = model.identify(files / "de.wav", priors={"de": 3, "en": 0.5})
    assert len(lines) == 3
    assert json.loads(lines[0]) == {"file": str(files / "de.wav"), **vars(expected)}


def test_languages_and_priors_follow_bayes(model):
    samples = toy.clip("no", 901, 0.6)
    plain = model.identify(samples, RATE)
    limited = model.identify(samples, RATE, languages=["DE", "en"], priors={"de": 3})
    odds = 3 * plain.probabilities["de"] / plain.probabilities["en"]
    assert limited.probabilities == pytest.approx({"de": odds / (1 + odds), "en": 1 / (1 + odds)})
    assert limited.llrs["de"] == pytest.approx(np.log(odds / 3))


@pytest.mark.parametrize(
    "options",
    [
        {"languages": ["fr"]},
        {"priors": {"de": -1}},
        {"system": "x"},
        {"languages": []},
        {"cascade": 2},
        {"cascade": "auto"},
    ],
)
def test_a_wrong_question_is_refused(model, options):
    with pytest.raises(library.PylidError):
        model.identify(silence(1), RATE, **options)


def test_each_side_of_a_call_and_its_runners_up(pylid, model_file, tmp_path):
    soundfile.write(tmp_path / "call.wav", np.c_[toy.clip("en", 902), toy.clip("de", 903)], RATE)
    header, *rows = table(pylid("identify", "--channel=each", "--top=2", model_file, tmp_path / "call.wav"))
    assert header[3:] == ["language_2", "probability_2", "channel"]
    assert [(row[1], row[5]) for row in rows] == [("en", "0"), ("de", "1")]
    assert table(pylid("identify", "--channel=1", model_file, tmp_path / "call.wav"))[1][1:] == rows[1][1:3]


@pytest.mark.parametrize(
    ("name", "rate", "form", "subtype", "gain"),
    [
        ("a.wav", 44100, "WAV", "FLOAT", 1e-4),
        ("a.mp3", 16000, "FLAC", "PCM_24", 1),
        ("a.wav", 48000, "OGG", "OPUS", 0.3),
        ("a.mp3", 22050, "MP3", None, 1),
        ("a.sph", 8000, "NIST", "ULAW", 1),
    ],
)
def test_how_a_clip_was_saved_does_not_matter(model, tmp_path, name, rate, form, subtype, gain):
    samples = toy.clip("en", 904)
    saved = gain * soxr.resample(samples, RATE, rate)
    soundfile.write(tmp_path / name, np.c_[saved, saved], rate, subtype, format=form)
    found, plain = model.identify(tmp_path / name), model.identify(samples, RATE)
    assert found.language == "en"
    assert (found.probability, found.speech_seconds) == pytest.approx(
        (plain.probability, plain.speech_seconds), abs=0.06
    )


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_other_sounds_change_nothing_and_are_no_language(model, name):
    first, second, other = toy.clip("de", 905, 2), toy.clip("de", 906, 2), NOT_SPEECH[name]
    plain = model.identify(np.r_[first, second], RATE)
    found = model.identify(np.r_[other, first, other, second, other], RATE)
    assert (found.language, found.probability) == ("de", pytest.approx(plain.probability, abs=0.05))
    assert model.identify(other, RATE).language == "none"


def test_unknown_is_given_only_when_asked_and_has_its_own_probability(model):
    known, stranger = toy.clip("no", 1, 6), toy.clip("日本語", 1, 6)
    assert "unknown" not in model.identify(stranger, RATE).probabilities
    assert model.identify(known, RATE, unknown=True).language == "no"
    found = model.identify(stranger, RATE, unknown=True)
    assert (found.language, found.probability) == ("unknown", found.probabilities["unknown"])
    assert (sum(found.probabilities.values()), {*found.llrs}) == (pytest.approx(1), {*model.languages})
    low, high = (
        model.identify(stranger, RATE, unknown_prior=prior).probabilities["unknown"] for prior in (0.2, 0.8)
    )
    assert high / (1 - high) == pytest.approx(16 * low / (1 - low))


@pytest.mark.parametrize("system", ["fusion", "mmi"])
def test_an_excluded_language_is_out_of_set_in_clips_streams_and_timelines(model, system, tmp_path):
    samples, options = toy.clip("no", 1, 9), {"unknown": True, "languages": ["de", "en"], "system": system}
    assert model.identify(samples, RATE, **options).language == "unknown"
    stream = model.stream(RATE, **options)
    assert next(filter(None, map(stream.feed, np.array_split(samples, 90)))).language == "unknown"
    soundfile.write(tmp_path / "a.wav", np.r_[samples, toy.clip("de", 1, 20)], RATE)
    assert [span.language for span in model.timeline(tmp_path / "a.wav", **options)] == ["unknown", "de"]


@pytest.mark.parametrize("prior", ["0", "1", "nan"])
def test_a_prior_that_leaves_no_choice_is_refused(pylid, model_file, files, prior):
    assert (
        "above 0"
        in pylid("identify", f"--unknown-prior={prior}", model_file, files / "de.wav", fails=True).stderr
    )


def test_evaluate_takes_identifys_options_and_says_where_to_work(pylid, model_file, corpus):
    options = "--languages=de,en", "--unknown=true", "--priors=de=2", "--system=bn-linear"
    done = pylid("evaluate", *options, model_file, corpus)
    assert toy.results(done.stdout)["bn-linear", "test", "all"]["trials"] == 8
    tested = [
        f"{corpus.parent}/{name} {number}.wav" for name in ("de", "en", "no") for number in range(18, 22)
    ]
    answers = table(pylid("identify", *options, model_file, *tested))[1:]
    rows = [line.split() for line in done.stderr.splitlines() if line.lstrip().startswith("0.")]
    assert len(rows) > 5
    for threshold, answered, _, strangers in rows:
        named = [
            language != "unknown" and float(chance) >= float(threshold) for _, language, chance in answers
        ]
        assert [float(answered), float(strangers)] == [100 * np.mean(named[:8]), 100 * np.mean(named[8:])]


def test_a_cascade_asks_further_only_when_unsure(model):
    samples = toy.clip("de", 907)
    assert model.identify(samples, RATE, system="ehmm", cascade=0.5) == model.identify(
        samples, RATE, system="bn-mmi"
    )
    assert model.identify(samples, RATE, system="ehmm", cascade=1) == model.identify(
        samples, RATE, system="ehmm"
    )


def test_threads_share_a_model(model_file):
    model = library.load(model_file)
    work = [(toy.clip("no", seed, 1 + seed % 3), system) for seed, system in enumerate(3 * model.systems)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda each: model.identify(each[0], RATE, system=each[1]), work))
    assert together == [model.identify(samples, RATE, system=system) for samples, system in work]


def test_evaluate_repeats_the_recipes_rows(pylid, model_file, corpus, trained):
    ours = toy.results(pylid("evaluate", "--system=all", model_file, corpus).stdout)
    stored = toy.results((trained / "exp/results.tsv").read_text())
    assert ours == {key: row for key, row in stored.items() if key[1:] == ("test", "all")}


@pytest.mark.parametrize("content", [b"", b"RIFF", "half"])
def test_a_damaged_model_gets_one_line(pylid, model_file, files, content):
    whole = model_file.read_bytes()
    (files / "bad.lid").write_bytes(whole[: len(whole) // 2] if content == "half" else content)
    (line,) = pylid("identify", files / "bad.lid", files / "de.wav", fails=True).stderr.splitlines()
    assert "bad.lid" in line


def test_a_streams_early_answer_is_the_batch_answer_so_far(model):
    samples = soxr.resample(np.r_[NOT_SPEECH["European ringing"], toy.clip("en", 908, 6)], RATE, 16000)
    stream, buffer = model.stream(16000, threshold=0.8), np.empty(333, np.float32)
    for end in range(333, len(samples), 333):
        buffer[:] = samples[end - 333 : end]
        if found := stream.feed(buffer):
            break
    batch = model.identify(samples[: end // 8000 * 8000], 16000)  # it looks every 0.5 s
    assert found.speech_seconds == batch.speech_seconds
    assert found.llrs == pytest.approx(batch.llrs, abs=0.1)  # the resampler has started elsewhere
    assert (found.language, 1 <= found.speech_seconds < 4) == ("en", True)


def test_the_stream_program_answers_before_its_input_ends(model_file):
    command = [toy.ROOT / ".venv/bin/pylid", "stream", "--format=json", "--threshold=0.8", model_file]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write((toy.clip("no", 909, 3.4) * 32767).astype("<i2").tobytes())
        process.stdin.flush()
        assert process.wait(timeout=120) == 0
        assert json.loads(process.stdout.read())["language"] == "no"


def test_a_timeline_finds_the_changes(pylid, model_file, model, tmp_path):
    turns = [
        np.concatenate([toy.clip(language, 910 + n, 4.4) for n in range(9)])
        for language in ("de", "no", "en")
    ]
    soundfile.write(tmp_path / "a b.flac", np.r_[turns[0], turns[1], noise(70, 0.001), turns[2]], RATE)
    spans = model.timeline(tmp_path / "a b.flac")
    assert [span.language for span in spans] == ["de", "no", "en"]
    np.testing.assert_allclose(
        [(span.start, span.end) for span in spans], [(0.3, 44.7), (45.3, 89.7), (160.3, 204.7)], atol=0.5
    )
    assert [row[2] for row in table(pylid("timeline", model_file, tmp_path / "a b.flac"))] == [
        "language",
        "de",
        "no",
        "en",
    ]
    fields = (
        pylid("timeline", "--format=rttm", model_file, tmp_path / "a b.flac").stdout.splitlines()[1].split()
    )
    assert (fields[:3], fields[7], len(fields), round(float(fields[4]))) == (
        ["SPEAKER", "a_b", "1"],
        "no",
        10,
        44,
    )


def test_a_model_needs_nothing_beside_it(model_file, files, corpus):
    shutil.copy(model_file, files / "alone.lid")
    assert library.load(files / "alone.lid").identify(files / "en.wav").language == "en"
    assert corpus.parent.name.encode() not in model_file.read_bytes()
