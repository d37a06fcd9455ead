import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pylid.frontend.echo import without_echo
from pylid.frontend.endpoint import detect_speech
from pylid.frontend.speech import HOP
from tests.calls import with_echo
from tests.signals import babble, own_channel, silence


def kept(own, other):
    own, other = np.float32(own), np.float32(other)
    voiced = np.ones_like(detect_speech(own))  # an end-pointer that misses nothing
    return without_echo(voiced, own, other)


@settings(max_examples=12)
@given(decibels=st.integers(10, 40), delay=st.floats(0, 0.7), seed=st.integers(0, 99))
def test_an_echo_goes_and_the_caller_stays(decibels, delay, seed):
    prompt, caller = np.r_[babble(5, seed), silence(1.5)], babble(2, seed + 100)
    flags = kept(*with_echo(prompt, caller, decibels, delay).T)
    assert not flags[:480].any()
    assert flags[len(prompt) // HOP :].mean() > 0.95


def test_a_lines_quick_echo_goes_before_the_caller_has_spoken():
    assert not kept(*with_echo(babble(4), silence(0), 15, 0.01).T).any()


def test_an_echo_goes_through_a_poor_line_too():
    own, far = with_echo(np.r_[babble(5), silence(1.5)], babble(2, 1), 15).T
    assert kept(own_channel(own), far)[:480].mean() < 0.05


@settings(max_examples=12)
@given(decibels=st.integers(-10, 30), seed=st.integers(0, 99))
def test_two_people_who_talk_at_once_lose_nothing(decibels, seed):
    assert kept(babble(4, seed) * 10 ** (-decibels / 20), babble(4, seed + 100)).all()


def test_a_caller_who_talks_over_the_prompt_stays():
    own, far = with_echo(babble(6), silence(0)).T
    own[24000:40000] += babble(2, 1)
    flags = kept(own, far)
    assert (flags[:270].any(), flags[300:500].mean() > 0.95, flags[530:].any()) == (False, True, False)


@pytest.mark.parametrize("gain", [1, 0.25, 4])
def test_a_safety_track_or_a_second_microphone_is_no_echo(gain):
    assert kept(gain * babble(4), babble(4)).all()


def test_the_side_that_is_echoed_stays():
    own, far = with_echo(babble(5), silence(0)).T
    assert kept(far, own).all()
