from dataclasses import replace

import numpy as np
import pytest

from pylid.corpora.excerpts import excerpts, other_speeds, other_voices
from pylid.frontend.speech import HOP, SPEECH_RMS, Speech
from tests.signals import babble


@pytest.mark.parametrize("frames", [25, 150, 900])
def test_every_second_excerpt_goes_by_telephone(frames):
    speech = Speech(babble(10)[: frames * HOP], np.zeros(frames, bool))
    made = list(excerpts(speech, 6))
    assert all(min(frames, 100) <= each.frames == len(each.samples) / HOP <= 300 for each in made)
    assert [each.samples.tobytes() in speech.samples.tobytes() for each in made] == [True, False] * 3
    assert [each.samples.std() for each in made[1::2]] == pytest.approx([SPEECH_RMS] * 3, rel=1e-3)
    assert [each.samples.tobytes() for each in excerpts(speech, 6)] == [
        each.samples.tobytes() for each in made
    ]
    for each in excerpts(replace(speech, wide=speech.samples.repeat(2)), 2):
        assert (each.wide == each.samples.repeat(2)).all()


def test_other_speeds_move_the_pitch_with_the_pace():
    speech = Speech(np.sin(2 * np.pi * 500 * np.arange(8000, dtype="f4") / 8000), np.zeros(100, bool))
    made = list(other_speeds(speech, 0.2))
    assert [each.frames for each in made] == [125, 83]
    hertz = [abs(np.fft.rfft(each.samples)).argmax() / each.seconds for each in made]
    assert hertz == pytest.approx([400, 600], abs=1)
    assert not list(other_speeds(speech, 0)) and len(list(other_speeds(speech.cut(0, 1), 0.2))) == 1


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize("frames", [25, 300])
def test_other_voices_are_whole_speech_and_the_same_on_every_run(frames, is_wide):
    samples = babble(4)[: frames * HOP].astype(np.float32)
    speech = Speech(samples, np.zeros(frames, bool), samples.repeat(2) if is_wide else None)
    made = list(other_voices(speech, 4))
    assert len({each.samples.tobytes() for each in made + list(other_voices(speech, 4))}) == 4
    for each in made:
        assert len(each.samples) == each.frames * HOP and each.frames == pytest.approx(frames, rel=0.25)
        assert each.samples.std() == pytest.approx(SPEECH_RMS, rel=1e-3)
        assert len(each.wide) == 2 * len(each.samples) if is_wide else each.wide is None
