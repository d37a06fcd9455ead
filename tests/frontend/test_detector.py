import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter1d

from pylid.data import builtin, store
from pylid.data.endpointers import built_in_endpointer
from pylid.frontend import detector
from pylid.frontend.endpoint import EnergyEndpointer
from pylid.frontend.filterbank import BANDS
from pylid.frontend.speech import runs, sample_spans, select_speech
from pylid.nets.convnet import STRIDE
from tests.benchmarks import speech_or_not
from tests.signals import NOT_SPEECH, RATE, babble, music, noise, silence

DETECTOR = built_in_endpointer()
OTHER_SOUNDS = NOT_SPEECH | {"music": music(8)}


def speech_of(*parts):
    samples = np.concatenate(parts).astype(np.float32)
    return select_speech(samples, DETECTOR.detect(samples))


@pytest.mark.parametrize("hiss", [0, 0.003])
@pytest.mark.parametrize("name", OTHER_SOUNDS)
def test_finds_no_speech_in(name, hiss):
    sound = np.concatenate([silence(0.5), OTHER_SOUNDS[name]])
    assert not DETECTOR.detect(sound + noise(len(sound) / RATE + 1, hiss)[: len(sound)]).any()


@pytest.mark.parametrize("name", OTHER_SOUNDS)
def test_other_sounds_around_speech_are_left_out(name):
    other, gap = OTHER_SOUNDS[name], silence(0.4)
    among = speech_of(other, gap, babble(2), gap, other, gap, babble(2, seed=1), gap, other)
    assert among.seconds == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize("background", [silence(6.5), noise(6.5, 0.003), noise(6.5, 0.03), 0.3 * music(6.5)])
def test_finds_the_ends_of_speech_over_a_background(background):
    clip = np.concatenate([silence(1), babble(2), silence(1.5), babble(1, seed=1), silence(1)])
    segments = sample_spans(DETECTOR.detect(clip + background)) / RATE
    np.testing.assert_allclose(segments, [[1, 3], [4.5, 5.5]], atol=0.15)


@given(st.integers(0, 1000))
def test_half_a_second_of_speech_is_found(seed):
    assert speech_of(babble(0.5, seed)).seconds > 0.3


@given(st.integers(0, 1000), st.sampled_from(sorted(OTHER_SOUNDS)), st.floats(0.3, 0.8))
def test_a_brief_clip_is_never_lost_if_the_level_finds_speech_in_it(seed, name, seconds):
    clip = np.float32(0.1 * babble(1, seed) + np.resize(OTHER_SOUNDS[name], RATE))[: int(seconds * RATE)]
    assert DETECTOR.detect(clip).any() >= EnergyEndpointer().detect(clip).any()


@pytest.mark.parametrize("length", [0, 1, 199, 200, 281, 1000])
def test_tiny_clips_have_no_speech(length):
    assert speech_of(babble(1)[:length]).frames == 0


@pytest.mark.parametrize("gain", [1e-9, 1e-3, 0.1, 7.0])
def test_level_changes_nothing(gain):
    clip = np.concatenate([silence(1), babble(2), silence(1)]) + noise(4, 0.003)
    np.testing.assert_allclose(speech_of(clip * gain).samples, speech_of(clip).samples, atol=1e-5)


@given(st.integers(0, 20), st.integers(0, 700), st.sampled_from(["digital silence", "keys", "music"]))
def test_the_speech_is_the_same_samples_whatever_comes_well_before_it(seed, delay, name):
    clip = 0.1 * np.r_[silence(2.5), babble(1.5, seed), silence(0.6137), babble(1, seed + 1), silence(1)]
    later = speech_of(OTHER_SOUNDS[name], np.zeros(delay), clip)
    np.testing.assert_allclose(later.samples, speech_of(clip).samples, atol=1e-6)


@given(st.integers(1, 120), st.integers(0, 4 * RATE))
def test_the_borders_of_chunks_change_nothing(chunk, anchor):
    clip = np.concatenate([0.01 * music(3), babble(2), silence(0.5), noise(3, 0.002)])
    whole = DETECTOR.log_odds(clip, anchor)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(detector, "CHUNK", chunk)
        np.testing.assert_allclose(DETECTOR.log_odds(clip, anchor), whole, atol=1e-4)


@given(st.integers(1, 90))
def test_the_input_is_its_slow_twins(groups):
    random = np.random.default_rng(groups)
    mel = np.float32(
        random.normal(-8, 2, (groups * STRIDE, BANDS)) + random.normal(0, 5, (groups * STRIDE, 1))
    )
    peaks = mel.reshape(groups, -1).max(axis=1).clip(detector.SILENCE)
    local = maximum_filter1d(peaks, 2 * detector.LEVEL_REACH + 1, mode="nearest").repeat(STRIDE)
    levels, expected = mel.max(axis=1), (mel - local[:, None]).clip(-detector.RANGE) + detector.RANGE / 2
    assert (detector.against_local_level(mel) == levels).all()
    np.testing.assert_allclose(mel, expected, atol=1e-5)


def slow_decision(odds, levels, threshold, evidence):
    segments, voiced = [], np.zeros(len(odds), bool)
    loudest = max([detector.SILENCE, *levels])
    sound = sum(level > loudest - detector.ECHO_RANGE for level in levels)
    evidence = np.interp(sound, [detector.WORD, detector.SENTENCE], [0, evidence])
    for start, end in runs(odds > threshold):
        if end - start < detector.SHORTEST_SOUND:
            continue
        if segments and start - segments[-1][1] <= detector.LONGEST_PAUSE:
            start = segments.pop()[0]
        segments.append((start, end))
    for start, end in segments:
        voiced[start:end] = odds[start:end].clip(0).sum() >= evidence
    if voiced.any():
        quietest = np.sort(levels[voiced])[voiced.sum() * 9 // 10] - detector.ECHO_RANGE
        for start, end in runs(voiced):
            voiced[start:end] = levels[start:end].max() > quietest
    return voiced & (voiced.sum() >= detector.SHORTEST_SPEECH)


@given(st.integers(0, 10_000), st.sampled_from([-1.0, 0.5]), st.sampled_from([1.0, 60.0]))
def test_the_decision_is_its_slow_twins(seed, threshold, evidence):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, 30, seed % 40)
    odds, levels = np.float32(random.normal([[-2], [0]], [[4], [8]], (2, len(lengths)))).repeat(
        lengths, axis=1
    )
    found = dataclasses.replace(DETECTOR, threshold=threshold, evidence=evidence).decide(odds, levels)
    assert (found == slow_decision(odds, levels, threshold, evidence)).all()


def test_stage_1_takes_the_learnt_detector_or_the_level_or_ones_own(pylid, tmp_path):
    made, own = tmp_path / "final.mdl", tmp_path / "own.mdl"
    pylid("make-endpointer", made)
    assert store.load(made, detector.SpeechDetector).evidence == DETECTOR.evidence
    pylid("make-endpointer", "--kind=level", made)
    assert store.load(made, object) == EnergyEndpointer()
    store.save(own, dataclasses.replace(DETECTOR, evidence=1234.0))
    pylid("make-endpointer", f"--model={own}", made)
    assert store.load(made, detector.SpeechDetector).evidence == 1234
    assert builtin.DETECTOR.stat().st_size < 700_000


@pytest.mark.full
def test_real_noise_that_it_never_heard_is_not_speech(shared):
    kinds = [speech_or_not.read_all(shared / "noise" / kind) for kind in ("dog-bark", "helicopter")]
    assert speech_or_not.share_called_speech(DETECTOR, kinds[0] + kinds[1]) <= 0.02


@pytest.mark.full
def test_it_keeps_the_real_speech_that_the_level_finds(shared):
    clips, _ = speech_or_not.read_test_clips(shared / "speech/rare6.tsv", 3)
    conditions = speech_or_not.conditions(clips, music(60))
    del conditions["music as loud"]  # the level flags the music itself there
    for name, pairs in conditions.items():
        share, lost = speech_or_not.kept(DETECTOR, pairs)
        assert share > 0.93 and lost <= 1, name
