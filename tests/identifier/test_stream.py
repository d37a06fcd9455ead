import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import pylid as library
from pylid.frontend.bottleneck import BottleneckEncoder
from tests import toy
from tests.calls import encoded, talk, with_echo
from tests.signals import RATE, music, noise, silence

CALL = np.r_[toy.clip("en", 930, 1.5), talk("de", 931, 8), silence(3), talk("no", 940, 4)]


@pytest.fixture(scope="module")
def model(model_file):
    return library.load(model_file)


def finals(stream, samples):
    return stream.looks(samples, interim=False)


@pytest.mark.parametrize(
    "wait", [silence(200), noise(200, 0.002), music(200)], ids=["silence", "noise", "music"]
)
def test_a_wait_costs_neither_delay_nor_memory(model, wait):
    caller, stream, sizes = talk("de", 932), model.stream(RATE, threshold=0.8), []
    (fresh,) = finals(model.stream(RATE, threshold=0.8), caller)
    tracemalloc.start()
    for piece in np.split(wait, 200):
        assert stream.feed(piece) is None
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    (late,) = finals(stream, caller)
    assert (late.answer.language, late.seconds - 200) == ("de", pytest.approx(fresh.seconds, abs=0.5))
    assert max(sizes[100:]) < max(sizes[:20]) + 100_000  # 3 s of samples


def test_settled_speech_is_not_encoded_again(model, monkeypatch):
    encode, frames = BottleneckEncoder.encode, []
    monkeypatch.setattr(
        BottleneckEncoder, "encode", lambda self, it: frames.append(it.frames) or encode(self, it)
    )
    stream = model.stream(RATE, system="bn-linear", min_speech=100, max_speech=100)
    stream.looks(talk("de", 933, 25))
    assert max(frames) < 450
    assert sum(frames) < 2 * 100 * stream.answer().speech_seconds
    assert stream.answer().speech_seconds == pytest.approx(25 * 2.5, rel=0.05)


def test_following_reports_each_change_once(model):
    looks = finals(model.stream(RATE, follow=True, threshold=0.8), CALL)
    assert [look.answer.language for look in looks] == ["en", "de", "no"]
    np.testing.assert_allclose([look.start for look in looks], [0.3, 2.4, 30.2], atol=3)
    assert all(look.seconds - look.start < 8 for look in looks)


def test_one_language_is_reported_once(model):
    assert len(finals(model.stream(RATE, follow=True, threshold=0.8), talk("no", 950, 15))) == 1


@settings(max_examples=3)
@given(cuts=st.lists(st.integers(0, 20 * RATE), max_size=6).map(sorted))
def test_looks_do_not_depend_on_the_chunks(model, cuts):
    whole, parted = (model.stream(RATE, follow=True, system="mmi") for _ in range(2))
    chunks = np.split(CALL[: 20 * RATE], cuts)
    assert [look for chunk in chunks for look in parted.looks(chunk)] == whole.looks(CALL[: 20 * RATE])
    assert parted.answer() == whole.answer()


def test_a_least_amount_of_speech_gets_past_a_greeting(model):
    (look,) = finals(model.stream(RATE, threshold=0.8, min_speech=10), CALL)
    assert (look.answer.language, 10 <= look.answer.speech_seconds < 13) == ("de", True)


def test_a_reset_stream_is_a_new_one(model):
    used, content = model.stream(RATE, encoding="s16"), encoded(talk("no", 934), "RAW", "PCM_16")
    used.feed(encoded(talk("de", 935), "RAW", "PCM_16")[:-1])
    used.reset()
    assert used.looks(content) == model.stream(RATE, encoding="s16").looks(content)
    assert used.answer().language == "no"


def test_a_quiet_caller_is_heard_after_a_loud_greeting(model):
    call = np.r_[talk("de", 936), silence(3), 0.01 * talk("en", 937, 4)]
    looks = finals(model.stream(RATE, follow=True, threshold=0.8), call)
    assert [look.answer.language for look in looks] == ["de", "en"]


def test_without_following_there_is_one_final_look_and_it_stays(model):
    stream = model.stream(RATE, threshold=0.8)
    (look,) = [look for chunk in np.array_split(CALL[: 12 * RATE], 99) for look in finals(stream, chunk)]
    assert (stream.feed(silence(0.1)), stream.end()) == (look.answer, None)


def test_the_end_brings_a_change_that_no_look_has_seen(model):
    call, stream = (
        np.r_[talk("de", 936, 1), talk("en", 937, 3)],
        model.stream(RATE, follow=True, threshold=0.8),
    )
    _, change = finals(stream, call)
    stream.reset()
    assert len(finals(stream, call[: int(change.seconds * RATE) - 1])) == 1
    assert (stream.end().answer.language, stream.end()) == ("en", None)


@pytest.mark.parametrize(
    "wrong", [{"min_speech": 31}, {"min_speech": -1}, {"follow": "no"}, {"threshold": 2}]
)
def test_wrong_patience_is_refused(model, wrong):
    with pytest.raises(library.PylidError, match=next(iter(wrong))):
        model.stream(RATE, **wrong)


def test_a_prompts_echo_is_not_the_caller_in_streams_clips_and_timelines(model, tmp_path):
    prompt = talk("en", 938)
    call = with_echo(prompt, toy.clip("de", 939), 20)
    (fooled,) = finals(model.stream(RATE, threshold=0.8), call[:, 0])
    (look,) = finals(model.stream(RATE, threshold=0.8, channel=0), call)
    assert (fooled.seconds < len(prompt) / RATE < look.seconds, look.answer.language) == (True, "de")
    soundfile.write(tmp_path / "call.wav", call, RATE, "FLOAT")
    for found in model.identify(call, RATE, channel=0), model.identify(tmp_path / "call.wav", channel=0):
        assert (found.language, found.speech_seconds) == ("de", pytest.approx(3, abs=0.3))
    sides = [
        [span.language for span in model.timeline(tmp_path / "call.wav", channel=side)] for side in (0, 1)
    ]
    assert sides == [["de"], ["en"]]


def test_the_program_follows_too(pylid, model_file, model):
    content = encoded(CALL, "RAW", "ALAW")
    done = pylid(
        "stream", "--encoding=alaw", "--follow=true", "--threshold=0.8", model_file, input=content, text=False
    )
    header, *rows = (line.split("\t") for line in done.stdout.decode().splitlines())
    looks = finals(model.stream(RATE, encoding="alaw", follow=True, threshold=0.8), content)
    assert header == ["seconds", "language", "probability", "final", "start"]
    assert [(float(row[0]), row[1]) for row in rows] == [
        (look.seconds, look.answer.language) for look in looks
    ]
