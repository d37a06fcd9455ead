from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.backend.calibration import free
from pylid.backend.folds import speaker_folds
from pylid.backend.metrics import Evaluation, calibration_error
from pylid.backend.network import fit_network
from pylid.backend.posteriors import log_posteriors
from pylid.backend.training import Calibrator, Scored, describe_dev, fit_backends
from pylid.backend.trials import Trial
from pylid.errors import PylidError

LANGUAGES = ("a", "b", "c", "d")


def dev_set(count, seed=0):
    rng = np.random.default_rng(seed)
    labels, frames = np.arange(count) % 4, rng.choice([50, 200, 800], count)
    trials = [
        Trial(str(n), LANGUAGES[label], f"{label}-{n // 12}", frames[n]) for n, label in enumerate(labels)
    ]
    return trials, labels, frames / 100


def noisy_scores(labels, seconds, seed, noise=1.5):
    """A mean over frames: the longer the clip, the less noise."""
    errors = np.random.default_rng(seed).standard_normal((len(labels), 4)) * noise / np.sqrt(seconds)[:, None]
    return (0.01 * (np.eye(4)[labels] + errors + [0, 0.3, 0, 0]) - 70)[:, None]


def fitted(raw, trials, languages, networks, fuse, price=free):
    return fit_backends(Calibrator(languages, Scored(trials, raw)), networks, fuse, price)


def test_probabilities_are_calibrated_at_every_duration():
    trials, labels, seconds = dev_set(3000)
    calibration = (
        fitted({"one": noisy_scores(labels, seconds, 1)}, trials, LANGUAGES, {}, False)
        .fits["one"]
        .calibration
    )
    _, labels, seconds = dev_set(9000, seed=2)
    scores = calibration.apply({"one": noisy_scores(labels, seconds, 3)}, seconds)
    for length in (0.5, 2, 8):
        assert calibration_error(scores[seconds == length], labels[seconds == length]) < 0.04


def test_fusion_gains_from_a_second_opinion_and_drops_what_adds_nothing():
    trials, labels, seconds = dev_set(600)
    raw = {
        name: noisy_scores(labels, seconds, seed) for name, seed in {"one": 1, "two": 2, "copy": 2}.items()
    }
    raw["noise"] = np.random.default_rng(5).standard_normal((600, 1, 4))
    backends = fitted(raw, trials, LANGUAGES, {}, True)
    assert sorted(backends.fits["fusion"].calibration.inputs) in (["one", "two"], ["copy", "one"])
    assert backends.dev_bits["fusion"] < 0.85 * backends.dev_bits["one"]


def test_dev_scores_come_from_fits_that_left_out_the_speaker():
    trials, labels, seconds = dev_set(240)
    one, two = noisy_scores(labels, seconds, 1), noisy_scores(labels, seconds, 2)
    changed = one.copy()
    changed[[4, 8]] = changed[[5, 9]]  # the other clips of the first clip's speaker
    before, after = (
        {
            name: fit.of_dev
            for name, fit in fitted({"one": each, "two": two}, trials, LANGUAGES, {}, True).fits.items()
        }
        for each in (one, changed)
    )
    before["network"], after["network"] = (
        fit_network("one", each, describe_dev(trials, LANGUAGES))[1] for each in (one, changed)
    )
    for name in ("one", "fusion", "network"):
        assert (before[name][0] == after[name][0]).all()
        assert (before[name][12] != after[name][12]).all()


def test_the_network_learns_what_the_minimum_cannot():
    trials, labels, seconds = dev_set(400)
    raw = {"shifted": noisy_scores((labels + 1) % 4, seconds, 1, noise=0.2)}
    backends = fitted(raw, trials, LANGUAGES, {"network": "shifted"}, False)
    assert Evaluation(backends.fits["network"].of_dev, labels).measures().error < 0.05
    assert backends.networks["network"].hidden.shape == (5, 10)


def test_a_perfect_dev_set_does_not_make_certainty():
    trials, labels, seconds = dev_set(40)
    scores = (
        fitted({"one": noisy_scores(labels, seconds, 1, 0.01)}, trials, LANGUAGES, {}, False)
        .fits["one"]
        .of_dev
    )
    assert 0.9 < np.exp(log_posteriors(scores)).max(axis=1).mean() < 0.98


def test_folds_keep_a_speaker_together_and_spread_each_language():
    trials, labels, _ = dev_set(240)
    folds = speaker_folds(trials)
    assert len({(trial.speaker, fold) for trial, fold in zip(trials, folds, strict=True)}) == len(
        {t.speaker for t in trials}
    )
    assert len(set(zip(labels, folds, strict=True))) == 20


def test_a_language_with_no_speech_in_dev_is_named():
    trials = [Trial("1", "a", "x", 100), Trial("2", "b", "y", 0)]
    with pytest.raises(PylidError, match="no speech in b"):
        fitted({"one": np.zeros((2, 1, 2))}, trials, ("a", "b"), {}, False)


@pytest.mark.parametrize("seed", range(2))
def test_a_system_that_only_guesses_is_never_the_best(seed):
    trials, labels, seconds = dev_set(28)
    raw = {
        "constant": np.ones((28, 1, 4)),
        "backwards": -noisy_scores(labels, seconds, seed, noise=0.1),
    }
    with pytest.raises(PylidError, match="no system has learnt"):
        fitted(raw, trials, LANGUAGES, {}, True)
    raw["weak"] = noisy_scores(labels, seconds, seed)
    assert list(fitted(raw, trials, LANGUAGES, {}, False).dev_bits) == ["weak"]


@pytest.mark.parametrize(("factor", "kept"), [(1.05, ["dear", "one"]), (3, ["one"])])
def test_a_system_is_fused_only_if_it_gains_more_than_its_price(factor, kept):
    def price(names):
        return factor if "dear" in names else 1

    trials, labels, seconds = dev_set(600)
    raw = {"one": noisy_scores(labels, seconds, 1), "dear": noisy_scores(labels, seconds, 2, noise=1.25)}
    backends = fitted(raw, trials, LANGUAGES, {}, True, price)
    assert sorted(backends.fits[backends.default].calibration.inputs) == kept
    assert backends.dev_bits["dear"] < backends.dev_bits["one"]


def test_a_lucky_system_does_not_displace_the_fusion():
    trials, labels, seconds = dev_set(100)
    raw = {"one": noisy_scores(labels, seconds, 1), "two": noisy_scores(labels, seconds, 2, noise=0.7)}

    def price(names):
        return 1000 if "two" in names else 1

    fused = fitted(raw, trials, LANGUAGES, {}, True, price)
    assert fused.dev_bits["two"] < fused.dev_bits["fusion"]
    assert (fused.default, fitted(raw, trials, LANGUAGES, {}, False).default) == ("fusion", "two")


@given(st.lists(st.tuples(st.sampled_from(LANGUAGES), st.integers(0, 11)), min_size=1, max_size=20))
def test_no_fold_has_a_whole_language_even_when_speakers_have_several(spoken):
    trials = [
        Trial(f"{n}-{take}", name, str(speaker), 100)
        for n, (name, speaker) in enumerate(spoken)
        for take in "ab"
    ]
    folds = speaker_folds(trials)
    assert speaker_folds(trials[::-1]).tolist() == folds[::-1].tolist()
    for language in {name for name, _ in spoken}:
        assert (
            len({fold for trial, fold in zip(trials, folds, strict=True) if trial.language == language}) > 1
        )


def test_no_bias_is_fitted_from_one_voice():
    trials, labels, seconds = dev_set(400)
    scores = noisy_scores(labels, seconds, 1)
    scores[labels == 0, :, 0] += 0.05  # as when the system has learnt that voice
    many, one = (
        fitted({"one": scores}, each, LANGUAGES, {}, False).fits["one"].calibration.bias
        for each in (
            trials,
            [replace(each, speaker="lone") if each.language == "a" else each for each in trials],
        )
    )
    assert many[0] < -0.5
    assert (one[0], one.sum()) == pytest.approx((0, 0), abs=1e-9) and one[1] < -0.1


@pytest.mark.parametrize("fuse", [True, False])
def test_a_doubtful_dev_set_chooses_only_what_was_cross_validated(fuse):
    trials, labels, seconds = dev_set(400)
    honest, flattered = noisy_scores(labels, seconds, 1), noisy_scores(labels, seconds, 2, noise=0.3)
    dev = Scored(trials[:96], {"honest": honest[:96], "flattered": flattered[:96]})
    for doubtful, wanted in ((False, "flattered"), (True, "honest")):
        backends = fit_backends(
            Calibrator(LANGUAGES, dev, Scored(trials[96:], {"honest": honest[96:]}), doubtful), {}, fuse
        )
        assert backends.fits[backends.default].calibration.inputs == (wanted,)
        assert (len(backends.fits["honest"].of_train), len(backends.fits["flattered"].of_train)) == (304, 0)


def test_the_limits_that_were_set_for_twelve_languages_follow_their_number():
    languages = [f"{number:02}" for number in range(24)]
    trials = [Trial(str(n), languages[n % 24], str(n), 100) for n in range(17_000)]
    assert len(describe_dev(trials, languages).sample()[0]) == 24 * 660
    assert (
        len(describe_dev([each for each in trials if each.language < "12"], languages[:12]).sample()[0])
        == 8000
    )
    scores = np.eye(24)[np.arange(240) % 24] + np.random.default_rng(0).normal(0, 0.1, (240, 24))
    network, held_out = fit_network("one", scores[:, None], describe_dev(trials[:240], languages))
    assert (
        network.hidden.shape == (25, 22)
        and np.mean(held_out[:, 0].argmax(axis=1) == scores.argmax(axis=1)) > 0.98
    )
