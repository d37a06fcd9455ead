"""Changed voices and microphones, on sounds whose pitch, resonance, noise and echo are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter, welch

from pylid.corpora.microphones import Microphone, as_if_by
from pylid.corpora.voices import in_another_voice
from tests.signals import RATE, babble, noise, silence, tone

factors = st.floats(0.8, 1.25)


@given(factors, st.floats(0.87, 1.15), factors)
def test_pitch_formants_and_pace_change_apart(pitch, tract, pace):
    pulses = np.float32(np.arange(2 * RATE) % 80 == 0)  # 100 Hz
    vowel = lfilter([1], [1, -1.8 * np.cos(2 * np.pi * 1500 / RATE), 0.81], pulses).astype(np.float32)
    changed = in_another_voice(vowel, RATE, pitch, tract, pace)
    assert len(changed) == pytest.approx(len(vowel) / pace, rel=0.02)
    middle = changed[2000:10000]
    lags = np.correlate(middle, middle[:-200])
    assert RATE / (60 + lags[60:110].argmax()) == pytest.approx(100 * pitch, rel=0.02)
    hertz, power = welch(middle, RATE, nperseg=512)
    assert np.average(hertz, weights=power**2) == pytest.approx(1500 * tract, rel=0.05)


def test_a_voice_that_is_not_changed_is_the_same_sound():
    samples = babble(2)
    assert in_another_voice(samples, RATE, 1, 1, 1)[: len(samples)] == pytest.approx(samples, abs=0.01)


def talk(seed):
    return np.concatenate([babble(2, seed), silence(0.6), babble(2, seed + 50)]) + noise(4.6, 1e-3, seed=seed)


LINES = {
    "hiss": lambda x: x + noise(4.6, 0.02, seed=int(1e6 * abs(x[0]))),
    "hum": lambda x: x + tone((120,), 4.6, 0.03),
    "echo": lambda x: x + 0.6 * np.r_[np.zeros(400), x][: len(x)],
    "clipping": lambda x: x.clip(-0.08, 0.08),
}


def traits(samples):
    """A measure of each of those."""
    samples = samples / samples.std()
    spectrum = np.abs(np.fft.rfft(samples))
    return {
        "hiss": np.abs(np.diff(samples[18000:20000])).mean(),
        "hum": np.linalg.norm(spectrum[round(117 * 4.6) : round(123 * 4.6)]) / len(samples),
        "echo": np.fft.irfft(np.log(spectrum))[400],
        "clipping": -np.quantile(np.abs(samples), 0.995),
    }


@pytest.mark.parametrize("name", LINES)
def test_speech_takes_on_what_another_microphones_clips_have_in_common(name):
    def measured(clips):
        first, *others = (Microphone.of(np.float32(0.05 * each / each.std())) for each in clips)
        return sum(others, first)

    own, other = measured(map(talk, range(12))), measured(LINES[name](talk(seed)) for seed in range(12, 24))
    clip = talk(30) * np.float32(0.05 / talk(30).std())
    before, after, real = (
        traits(each)[name]
        for each in (clip, as_if_by(clip, own, other, np.random.default_rng(0)), LINES[name](talk(30)))
    )
    assert (after - before) / (real - before) == pytest.approx(1, abs=0.5)
