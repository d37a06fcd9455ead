from dataclasses import replace

import numpy as np
import pytest

from pylid.corpora.excerpts import excerpts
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
