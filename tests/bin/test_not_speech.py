"""Music drops out of clips, timelines and streams, with the model that the recipe makes by default."""

import numpy as np
import pytest
import soundfile

import pylid as library
from tests import toy
from tests.signals import RATE, music


@pytest.fixture(scope="module")
def model(model_file):
    return library.load(model_file)


def test_music_gets_none(pylid, model_file, tmp_path):
    soundfile.write(tmp_path / "hold.wav", music(20), RATE)
    assert (
        pylid("identify", model_file, tmp_path / "hold.wav").stdout.splitlines()[1].split("\t")[1] == "none"
    )


@pytest.mark.parametrize("language", ["de", "en", "no"])
def test_music_before_or_under_a_clip_leaves_its_speech(model, language):
    clip = toy.clip(language, 920)
    alone, after = model.identify(clip, RATE), model.identify(np.r_[music(30), clip], RATE)
    assert after.language == language
    assert after.speech_seconds == pytest.approx(alone.speech_seconds, abs=0.1)
    tune = music(4)[: len(clip)]
    over = model.identify(clip + tune * clip.std() / tune.std() / 10**0.5, RATE)
    assert over.speech_seconds > alone.speech_seconds - 0.1


def test_a_timeline_leaves_music_out(model, tmp_path):
    turns = music(57), toy.clip("de", 921, 6), music(70, seed=1), toy.clip("en", 922, 6), music(10)
    soundfile.write(tmp_path / "call.wav", np.concatenate(turns), RATE)
    spans = model.timeline(tmp_path / "call.wav")
    assert [span.language for span in spans] == ["de", "en"]
    times = [(span.start, span.end) for span in spans]
    np.testing.assert_allclose(times, [(57.3, 63.3), (133.9, 139.9)], atol=0.3)


@pytest.mark.parametrize("chunk", [160, 4001, 3 * RATE])
def test_a_stream_waits_through_music_and_gives_the_batch_answer(model, chunk):
    samples, stream = np.r_[music(12), toy.clip("en", 923, 8)], model.stream(RATE, threshold=0.8)
    for end in range(chunk, len(samples), chunk):
        if found := stream.feed(samples[end - chunk : end]):
            break
    assert end > 13 * RATE
    looks = range(end - chunk, end + 1)
    assert found in [model.identify(samples[:at], RATE) for at in looks if at % (RATE // 2) == 0]
    assert found.language == "en"
