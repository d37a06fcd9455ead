"""Languages as clouds of pooled rows, in which each speaker has an offset of their own."""

import numpy as np
import pytest

from pylid.backend.trials import Trial
from pylid.backend.whitening import spread_of, unit
from pylid.report.learning import learning_curves
from pylid.systems.background import Background
from pylid.systems.self_training import NO_LABEL, _cosines_left_out, copies_among, self_train
from pylid.systems.sketch import Sketch, View, language_sums

WIDTH, LANGUAGES = 150, tuple("abcd")
MEANS = np.random.default_rng(0).normal(0, 0.5, (30, WIDTH))  # ours, and then others
SPREAD = spread_of(np.random.default_rng(1).normal(0, 1.3, (2000, WIDTH)).astype(np.float32), 4)
OTHERS = Background(
    tuple(map(str, range(26))), np.ones(26), np.float16(MEANS[4:]), (SPREAD,), np.zeros(0), None
)
VIEW = View("rows", (WIDTH, 0), OTHERS)


def spoken(labels, seed, clips=1, voice=1.0, noise=1.0):
    """That many clips of a speaker for each label."""
    random = np.random.default_rng(seed)
    voices = (MEANS[labels] + random.normal(0, voice, (len(labels), WIDTH))).repeat(clips, axis=0)
    return np.float32(voices + random.normal(0, noise, voices.shape)), np.repeat(labels, clips)


def learn(pool):
    """The last round, and the error before and after."""
    rows, labels = spoken(np.arange(4), 2, clips=5)
    sketch, (tested, truth) = Sketch.fit(LANGUAGES, [VIEW], [rows], labels, 4), spoken(np.arange(400) % 4, 3)
    known, clips = language_sums(sketch.directions([rows]), labels, 4), sketch.directions([pool])
    last = self_train(sketch, known, clips, 4)[-1]
    sums = known, known + language_sums(clips, last.labels, 4)
    return last, *(
        np.mean((sketch.directions([tested]) @ unit(each).T).argmax(axis=1) != truth) for each in sums
    )


@pytest.mark.parametrize("channel", [0, 0.7])
def test_unlabelled_clips_make_up_for_one_speaker_a_language(channel):
    rows, truth = spoken(np.arange(120) % 4, 4)
    last, before, after = learn(rows + np.float32(channel * np.random.default_rng(5).normal(size=WIDTH)))
    assert last.is_mostly_ours and np.mean(last.labels == truth) > 0.85
    assert after < before / 2


def test_other_languages_are_mostly_left_out():
    truth = np.r_[np.arange(120) % 4, 4 + np.arange(60) % 26]
    last, before, after = learn(spoken(truth, 4)[0])
    assert np.mean(last.labels[truth >= 4] == NO_LABEL) > 0.7 and after < before / 2
    assert not learn(spoken(truth[120:], 4)[0])[0].is_mostly_ours


def test_a_clip_does_not_confirm_its_own_label():
    random = np.random.default_rng(0)
    clips, known, labels = (
        unit(random.normal(size=(9, 20))),
        random.normal(size=(3, 20)),
        np.arange(9) % 4 - 1,
    )
    for at, cosines in enumerate(_cosines_left_out(clips, labels, known)):
        sums = known + language_sums(np.delete(clips, at, axis=0), np.delete(labels, at), 3)
        assert cosines == pytest.approx(unit(sums) @ clips[at], abs=1e-6)


def test_a_copy_is_found_and_the_same_speaker_is_no_copy():
    rows = spoken(np.arange(20) % 4, 6, clips=2)[0]
    copies = rows[:6:2] + np.random.default_rng(0).normal(0, 0.3, (3, WIDTH))
    assert (
        copies_among(unit(np.vstack([copies, rows[1::2]])), unit(rows[::2])).tolist()
        == [True] * 3 + [False] * 20
    )


@pytest.mark.parametrize(("voice", "noise", "helps"), [(2.5, 0.05, [True, False]), (0.0, 6.0, [True, True])])
def test_advice_tells_a_lack_of_speakers_from_a_lack_of_speech(voice, noise, helps):
    rows, labels = spoken(np.arange(40) % 4, 7, clips=8, voice=voice, noise=noise)
    clips = [Trial(str(at), LANGUAGES[label], str(at // 8), 600) for at, label in enumerate(labels)]
    curves = learning_curves(LANGUAGES, clips, [VIEW], [list(rows[:, None])])
    assert [each.speakers for each in curves.by_speakers] == [1, 2, 4, 8]
    assert [each.minutes for each in curves.by_minutes] == pytest.approx([1.6, 3.2, 6.4])
    assert ["would probably help:" in line for line in curves.advice()] == helps
