import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.frontend.endpoint import detect_speech, find_speech
from pylid.frontend.speech import HOP, SPEECH_RMS
from tests.signals import NOT_SPEECH, RATE, babble, extract_speech, noise, silence


@pytest.mark.parametrize("hiss", [0, 0.003])
@pytest.mark.parametrize("name", NOT_SPEECH)
def test_finds_no_speech_in(name, hiss):
    sound = np.concatenate([silence(0.5), NOT_SPEECH[name]])
    assert not detect_speech(sound + noise(len(sound) / RATE + 1, hiss)[: len(sound)]).any()


@pytest.mark.parametrize("pause", [0.4, 0.113])
@pytest.mark.parametrize("name", NOT_SPEECH)
def test_other_sounds_around_speech_are_left_out(name, pause):
    first, second, other, gap = babble(2), babble(2, seed=1), NOT_SPEECH[name], silence(pause)
    alone = extract_speech(np.concatenate([gap, first, silence(1), second, gap]))
    among = extract_speech(np.concatenate([other, gap, first, gap, other, gap, second, gap, other]))
    assert among.seconds == pytest.approx(alone.seconds, abs=0.15)


@pytest.mark.parametrize("noise_level", [0, 0.003, 0.03])
def test_finds_the_ends_of_speech_in_noise(noise_level):
    clip = np.concatenate([silence(1), babble(2), silence(1.5), babble(1, seed=1), silence(1)])
    segments = find_speech(clip + noise(6.5, noise_level)) / RATE
    np.testing.assert_allclose(segments, [[1, 3], [4.5, 5.5]], atol=0.12)


@pytest.mark.parametrize("gain", [1e-9, 1e-3, 7.0])
def test_level_changes_nothing(gain):
    clip = np.concatenate([silence(1), babble(2), silence(1)]) + noise(4, 0.003)
    plain, scaled = extract_speech(clip), extract_speech(clip * np.float32(gain))
    np.testing.assert_allclose(scaled.samples, plain.samples, atol=1e-5)
    assert plain.samples.std() == pytest.approx(SPEECH_RMS, rel=0.05)
    assert len(plain.samples) == HOP * plain.frames


@pytest.mark.parametrize("length", [0, 1, 199, 200, 281, 1000])
def test_tiny_clips_have_no_speech(length):
    assert extract_speech(babble(1)[:length]).frames == 0


@given(st.integers(0, 20), st.integers(0, 400), st.sampled_from(["silence", "keys", "British ringing"]))
def test_the_speech_is_the_same_samples_whatever_comes_before_it(seed, delay, name):
    clip = 0.1 * np.concatenate(
        [silence(1), babble(1.5, seed), silence(0.6137), babble(1, seed + 1), silence(1)]
    )
    before = np.zeros(delay) if name == "silence" else np.r_[NOT_SPEECH[name], np.zeros(delay)]
    plain, later = extract_speech(clip), extract_speech(np.r_[before, clip].astype(np.float32))
    np.testing.assert_allclose(later.samples, plain.samples, atol=1e-6)
    assert abs(plain.samples).argmax() % HOP == 0
