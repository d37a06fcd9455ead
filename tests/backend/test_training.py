import numpy as np
import pytest

from pylid.backend.metrics import Evaluation, calibration_error
from pylid.backend.network import fit_network
from pylid.backend.posteriors import log_posteriors
from pylid.backend.training import describe_dev, fit_backends, speaker_folds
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


def test_probabilities_are_calibrated_at_every_duration():
    trials, labels, seconds = dev_set(3000)
    calibration = fit_backends(
        {"one": noisy_scores(labels, seconds, 1)}, trials, LANGUAGES, {}, False
    ).calibrations["one"]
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
    backends = fit_backends(raw, trials, LANGUAGES, {}, True)
    assert sorted(backends.calibrations["fusion"].inputs) in (["one", "two"], ["copy", "one"])
    assert backends.dev_bits["fusion"] < 0.85 * backends.dev_bits["one"]


def test_dev_scores_come_from_fits_that_left_out_the_speaker():
    trials, labels, seconds = dev_set(240)
    one, two = noisy_scores(labels, seconds, 1), noisy_scores(labels, seconds, 2)
    changed = one.copy()
    changed[[4, 8]] = changed[[5, 9]]  # the other clips of the first clip's speaker
    before, after = (
        fit_backends({"one": each, "two": two}, trials, LANGUAGES, {}, True).dev_scores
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
    backends = fit_backends(raw, trials, LANGUAGES, {"network": "shifted"}, False)
    assert Evaluation(backends.dev_scores["network"], labels).measures().error < 0.05
    assert backends.networks["network"].hidden.shape == (5, 10)


def test_a_perfect_dev_set_does_not_make_certainty():
    trials, labels, seconds = dev_set(40)
    scores = fit_backends(
        {"one": noisy_scores(labels, seconds, 1, 0.01)}, trials, LANGUAGES, {}, False
    ).dev_scores["one"]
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
        fit_backends({"one": np.zeros((2, 1, 2))}, trials, ("a", "b"), {}, False)


@pytest.mark.parametrize("seed", range(2))
def test_a_system_that_only_guesses_is_never_the_best(seed):
    trials, labels, seconds = dev_set(28)
    raw = {
        "constant": np.ones((28, 1, 4)),
        "backwards": -noisy_scores(labels, seconds, seed, noise=0.1),
    }
    with pytest.raises(PylidError, match="no system has learnt"):
        fit_backends(raw, trials, LANGUAGES, {}, True)
    raw["weak"] = noisy_scores(labels, seconds, seed)
    assert list(fit_backends(raw, trials, LANGUAGES, {}, False).dev_bits) == ["weak"]


@pytest.mark.parametrize(("factor", "kept"), [(1.05, ["dear", "one"]), (3, ["one"])])
def test_a_system_is_fused_only_if_it_gains_more_than_its_price(factor, kept):
    def price(names):
        return factor if "dear" in names else 1

    trials, labels, seconds = dev_set(600)
    raw = {"one": noisy_scores(labels, seconds, 1), "dear": noisy_scores(labels, seconds, 2, noise=1.25)}
    backends = fit_backends(raw, trials, LANGUAGES, {}, True, price)
    assert sorted(backends.calibrations[backends.best(price)].inputs) == kept
    assert backends.dev_bits["dear"] < backends.dev_bits["one"]


def test_a_lucky_system_does_not_displace_the_fusion():
    trials, labels, seconds = dev_set(100)
    raw = {name: noisy_scores(labels, seconds, seed) for seed, name in enumerate(("one", "two"))}
    fused, alone = (fit_backends(raw, trials, LANGUAGES, {}, fuse) for fuse in (True, False))
    fused.dev_bits["two"] = alone.dev_bits["two"] = 0.0
    assert (fused.best(), alone.best()) == ("fusion", "two")
