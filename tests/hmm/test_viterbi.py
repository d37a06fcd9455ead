from itertools import combinations, product

import numpy as np
import pytest
from scipy.special import logsumexp

from pylid.hmm import expected
from pylid.hmm.recogniser import LONGEST_RUN, fits
from tests.recognisers import random_recogniser, speak
from tests.twins import weighted_densities


def noise(frames, dimension=5, seed=0):
    return np.random.default_rng(seed).standard_normal((frames, dimension)).astype(np.float32)


def densities(recogniser, frames):
    """(frames, states, gaussians)."""
    return np.stack(
        [weighted_densities(recogniser.gmms, s, frames) for s in range(len(recogniser.gmms))], axis=1
    )


def transitions(recogniser, weighted=True):
    """Dense log-probabilities, with the start as a last row."""
    count, stay = len(recogniser.phones), recogniser.stay
    bigram = weighted * recogniser.lm_weight * np.log(recogniser.bigram)
    moves = np.full((3 * count + 1, 3 * count), -np.inf)
    moves[range(3 * count), range(3 * count)] = np.log(stay)
    moves[range(2 * count), range(count, 3 * count)] = np.log1p(-stay[: 2 * count])
    moves[2 * count : -1, :count] = np.log1p(-stay[2 * count :, None]) + bigram
    moves[-1, :count] = bigram[0]
    return moves


def path_scores(paths, emissions, moves):
    before = np.c_[np.full(len(paths), -1), paths[:, :-1]]
    return (emissions[np.arange(paths.shape[1]), paths] + moves[before, paths]).sum(axis=1)


@pytest.mark.parametrize(("phones", "frames"), [(1, 8), (2, 1), (2, 2), (2, 7), (3, 5)])
@pytest.mark.parametrize("seed", range(3))
def test_the_decoder_matches_exhaustive_search(phones, frames, seed):
    recogniser, speech = random_recogniser(phones, seed=seed), noise(frames, seed=seed)
    paths = np.indices([3 * phones] * frames).reshape(frames, -1).T
    scores = path_scores(paths, logsumexp(densities(recogniser, speech), axis=2), transitions(recogniser))
    found = recogniser.recognise(speech)
    assert found.states.tolist() == paths[scores.argmax()].tolist()
    assert found.log_likelihood == pytest.approx(scores.max(), rel=1e-5)


@pytest.mark.parametrize(("phones", "gaussians"), [(5, 1), (16, 4), (17, 3), (64, 1), (70, 5)])
def test_large_searches_match_a_dense_viterbi(phones, gaussians):
    recogniser, speech = random_recogniser(phones, gaussians, 19), noise(110, 19)
    emissions, moves = logsumexp(densities(recogniser, speech), axis=2), transitions(recogniser)
    scores = moves[-1] + emissions[0]
    for row in emissions[1:]:
        scores = (scores[:, None] + moves[:-1]).max(axis=0) + row
    found = recogniser.recognise(speech)
    assert found.log_likelihood == pytest.approx(scores.max(), rel=1e-5)
    assert path_scores(found.states[None], emissions, moves)[0] == pytest.approx(scores.max(), rel=1e-5)
    np.testing.assert_allclose(found.best, emissions.max(axis=1), rtol=1e-4)


@pytest.mark.parametrize("transcript", [[0, 1, 0, 2, 0], [0, 2, 2], [1, 0, 1], [0, 1, 0]])
@pytest.mark.parametrize(("frames", "seed"), [(6, 0), (10, 1), (12, 2), (13, 3), (13, 4)])
def test_alignment_matches_exhaustive_search(transcript, frames, seed):
    recogniser, speech = random_recogniser(3, seed=seed), noise(frames, seed=seed)
    paths = []
    for choice in product(*([(0,), ()] if phone == 0 else [(phone,)] for phone in transcript)):
        chain = [3 * position + phone for part in choice for phone in part for position in range(3)]
        for cuts in combinations(range(1, frames), len(chain) - 1):
            paths.append(np.repeat(chain, np.diff([0, *cuts, frames])))
    emissions = logsumexp(densities(recogniser, speech), axis=2)
    scores = path_scores(np.array(paths), emissions, transitions(recogniser, weighted=False))
    found = recogniser.recognise(speech, np.array(transcript))
    assert found.states.tolist() == paths[scores.argmax()].tolist()
    assert found.log_likelihood == pytest.approx(scores.max(), rel=1e-5)


def test_a_transcript_fits_only_if_every_state_gets_a_frame():
    assert [fits(np.array([0, 1, 2, 0]), frames) for frames in (5, 6, LONGEST_RUN + 1)] == [
        False,
        True,
        False,
    ]
    assert not fits(np.array([0]), 50)


def test_clear_speech_is_recognised_across_runs():
    recogniser = random_recogniser(20, spread=6)
    phones = np.random.default_rng(0).integers(20, size=700)
    frames, states = speak(recogniser, phones)
    assert len(frames) > LONGEST_RUN
    assert np.mean(recogniser.recognise(frames).states == states) > 0.99
    frames, _ = speak(recogniser, [3, 3, 7])
    assert recogniser.recognise(frames).phones.tolist() == [3, 3, 7]


@pytest.mark.parametrize(("phones", "gaussians", "frames"), [(2, 1, 1), (7, 3, 60), (32, 2, 9)])
def test_expected_counts_match_their_definition(phones, gaussians, frames):
    recogniser, speech = random_recogniser(phones, gaussians), noise(frames)
    scaled = expected.ACOUSTIC_SCALE * densities(recogniser, speech)
    posteriors = np.exp(scaled - logsumexp(scaled, axis=(1, 2), keepdims=True))
    states = posteriors.sum(axis=2)
    means = (recogniser.gmms.weights[..., None] * recogniser.gmms.means).sum(axis=1)
    shifts = (states[..., None] * (speech[:, None] - means)).sum(axis=0)
    shifts /= np.sqrt(states.sum(axis=0) + expected.TAU)[:, None]
    units = states[:, :phones] + states[:, phones:-phones] + states[:, -phones:]
    pairs = np.zeros((len(expected.LAGS), phones, phones))
    for table, lag in zip(pairs, expected.LAGS, strict=True):
        for t in range(lag, frames):
            table += np.outer(units[t - lag], units[t])
    wanted = np.r_[shifts.ravel(), np.sqrt(np.r_[posteriors.sum(axis=0).T.ravel(), pairs.ravel()] / frames)]
    assert len(wanted) == sum(expected.part_widths(recogniser))
    np.testing.assert_allclose(expected.supervector(recogniser, speech), wanted, rtol=2e-3, atol=2e-3)
