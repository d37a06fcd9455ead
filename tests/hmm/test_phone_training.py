from dataclasses import replace

import numpy as np
import pytest

from pylid.gmm.accumulate import Accumulator
from pylid.gmm.model import Stats
from pylid.hmm import training, viterbi
from pylid.hmm.mllr import adapt_gaussians, estimate_mllr
from pylid.hmm.phoneset import base_letters, choose_phones, number_phones
from pylid.hmm.training import PathAccumulator, equal_alignment, flat_start, learnt_start, reestimate
from tests.recognisers import random_recogniser, speak
from tests.twins import draw, random_gmms

TRUTH = random_recogniser(6, 1, spread=3)
STRINGS = [np.r_[0, np.random.default_rng(seed).integers(2, 6, 5), 0] for seed in range(40)]
CLIPS = [speak(TRUTH, phones, seed)[0] for seed, phones in enumerate(STRINGS)]


def gather(recogniser, paths):
    accumulator = PathAccumulator(recogniser)
    for frames, path in zip(CLIPS, paths, strict=True):
        accumulator.add(frames, path)
    return accumulator.stats()


def test_a_flat_start_learns_the_phones():
    recogniser = flat_start(TRUTH.phones, np.concatenate(CLIPS), 1.0)
    paths = [equal_alignment(phones, 6, len(frames)) for phones, frames in zip(STRINGS, CLIPS, strict=True)]
    for gaussians in (1, 1, 1, 2, 2):
        recogniser = reestimate(recogniser, gather(recogniser, paths), gaussians)
        paths = list(map(recogniser.recognise, CLIPS, STRINGS))
    assert recogniser.gmms.gaussians == 2
    assert recogniser.recognise(speak(TRUTH, [0, 5, 2, 2, 4, 3], 99)[0]).phones.tolist() == [0, 5, 2, 2, 4, 3]
    np.testing.assert_allclose(recogniser.bigram.sum(axis=1), 1, rtol=1e-5)


def test_a_recogniser_grows_on_samples_smaller_than_its_data(monkeypatch):
    monkeypatch.setattr(training, "FEWEST_SAMPLE_FRAMES", 0)
    monkeypatch.setattr(training, "SAMPLE_FRAMES_A_GAUSSIAN", 12)
    start = flat_start(TRUTH.phones, np.concatenate(CLIPS), 1.0)
    stats = training.grow_recogniser(start, list(map(training.Example, CLIPS, STRINGS)), 3, passes=10)
    assert stats.gaussians.frames < sum(map(len, CLIPS)) / 2
    grown = reestimate(start, stats)
    assert grown.gmms.gaussians == 3
    assert grown.recognise(speak(TRUTH, [0, 5, 2, 4, 3], 99)[0]).phones.tolist() == [0, 5, 2, 4, 3]


@pytest.mark.parametrize("phones", [6, 23, 70])
def test_scoring_only_a_transcripts_phones_changes_no_alignment(phones):
    recogniser, transcript = random_recogniser(phones, 3), np.array([0, phones - 1, 2, 0, 4, 2, 0])
    frames = speak(recogniser, transcript, 0)[0]
    emissions = recogniser.emissions(frames)
    whole, ours = (
        viterbi.align(emissions, recogniser.stay, transcript),
        recogniser.recognise(frames, transcript),
    )
    assert ours.states.tolist() == whole.states.tolist()
    assert ours.log_likelihood == pytest.approx(whole.score + emissions.best.sum(), rel=1e-5)


def test_learning_units_raises_the_likelihood():
    recogniser, objectives = learnt_start(8, np.concatenate(CLIPS), 1.0), []
    for _ in range(4):
        stats = gather(recogniser, map(recogniser.recognise, CLIPS))
        recogniser = reestimate(recogniser, stats, 1)
        objectives.append(stats.gaussians.objective)
    assert objectives == sorted(set(objectives))
    assert not recogniser.spells


def test_statistics_count_the_path_whatever_the_batches(monkeypatch):
    monkeypatch.setattr(training, "HELD_FRAMES", 300)
    paths = list(map(TRUTH.recognise, CLIPS, STRINGS))
    stats, states = gather(TRUTH, paths), np.concatenate([path.states for path in paths])
    sums = np.eye(18)[states].T @ np.concatenate(CLIPS)
    np.testing.assert_allclose(stats.gaussians.sums[:, 0], sums, rtol=1e-4, atol=1e-3)
    assert stats.bigrams.sum(axis=0).tolist() == np.bincount(np.concatenate(STRINGS)).tolist()
    assert stats.visits.tolist() == 3 * stats.bigrams.sum(axis=0).tolist()


def test_mllr_recovers_a_planted_transform_and_moves_unseen_means():
    gmms, rng = random_gmms(40, 2, 4, spread=4), np.random.default_rng(1)
    planted = np.eye(4, 5) + 0.05 * rng.standard_normal((4, 5))
    moved = replace(gmms, means=gmms.means @ planted[:, :4].T + planted[:, 4])
    accumulator = Accumulator(gmms)
    for state in range(30):
        accumulator.add(state, draw(moved, state, 4000, state))
    stats = accumulator.stats()
    np.testing.assert_allclose(estimate_mllr(gmms, stats, 1.0), planted, atol=0.015)
    adapted = adapt_gaussians(gmms, stats, 1.0, 16.0, means_only=True)
    np.testing.assert_allclose(adapted.means[30:], moved.means[30:], atol=0.06)
    np.testing.assert_allclose(adapted.means[:30], stats.sums[:30] / stats.counts[:30, :, None], atol=0.02)
    assert adapted.variances is gmms.variances and adapted.weights is gmms.weights


def test_adaptation_follows_a_change_of_variance_where_it_has_seen_one():
    gmms = random_gmms(20, 1, 4)
    wider, accumulator = replace(gmms, variances=2 * gmms.variances), Accumulator(gmms)
    for state in range(10):
        accumulator.add(state, draw(wider, state, 8000, state))
    adapted = adapt_gaussians(gmms, accumulator.stats(), 1.0, 16.0, means_only=False)
    np.testing.assert_allclose(adapted.variances[:10], wider.variances[:10], rtol=0.06)
    np.testing.assert_allclose(adapted.variances[10:], gmms.variances[10:], rtol=1e-6)


def test_mllr_with_no_speech_and_few_gaussians_changes_nothing():
    gmms = random_gmms(3, 1, 10)
    nothing = Stats(np.zeros((3, 1)), np.zeros((3, 1, 10)), np.zeros((3, 1, 10)))
    np.testing.assert_allclose(estimate_mllr(gmms, nothing, 100.0), np.eye(10, 11), atol=1e-9)


@pytest.mark.parametrize(
    ("phone", "letters"), [("aɪ", "aɪ"), ("ɑ̃ː", "ɑ"), ("tʃʲ", "tʃ"), ("ç", "ç"), ("ʲ", "")]
)
def test_languages_share_base_letters(phone, letters):
    assert base_letters(phone) == tuple(letters)


def test_rare_phones_are_spelt_with_what_the_set_has():
    transcripts = [["sil", "aː", "tʃ", "t", "sil"]] * 20 + [["q"]]
    assert choose_phones(transcripts, common=False) == ("sil", "spn", "aː", "t", "tʃ")
    phones = choose_phones(transcripts, common=True)
    assert phones == ("sil", "spn", "a", "t", "ʃ")
    assert number_phones(["sil", "sil", "tʃ", "aː", "q", "sil"], phones).tolist() == [0, 3, 4, 2, 1, 0]
