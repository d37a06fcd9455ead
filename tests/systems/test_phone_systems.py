from dataclasses import replace

import numpy as np
import pytest

from pylid.backend.trials import Trial
from pylid.data import store
from pylid.errors import PylidError
from pylid.frontend.cepstral import Cepstral
from pylid.hmm.ngrams import Ngrams
from pylid.hmm.recogniser import Recogniser
from pylid.systems.examples import choose_examples
from pylid.systems.gmm import POOLED
from pylid.systems.ppr import PprSystem, recognise_once
from pylid.systems.pprlm import PprlmSystem, TokenAccumulator, Tokeniser, estimate
from tests.recognisers import random_recogniser, speak

SEED = random_recogniser(5, spread=3)
STEPS = {"a": 1, "b": 2, "c": 3}  # the languages use the same phones, in different orders


def clip(language, seed):
    return speak(SEED, (seed + STEPS[language] * np.arange(15)) % 5, seed)[0]


def learn(system, languages, clips, jobs=1):
    parts = []
    for job in range(jobs):
        accumulator = TokenAccumulator(system, languages)
        for number, language in enumerate(languages):
            for seed in range(job, clips, jobs):
                accumulator.count(number, clip(language, seed))
                accumulator.add_example(number, clip(language, seed))
        parts.append(accumulator.stats(str(job)))
    return estimate(system, sum(parts[1:], parts[0]), 0.5)


UNTRAINED = PprlmSystem((), (Tokeniser(SEED, Ngrams.empty(5, 3, 10.0), True),))


def test_pprlm_uses_the_order_of_phones_and_takes_a_new_language():
    old = learn(UNTRAINED, ("a", "c"), 8)
    for system in (old, learn(old, ("a", "b", "c"), 3)):
        for number, language in enumerate(system.languages):
            subscores = system.score({"mfcc": clip(language, 50)})
            assert (
                subscores[1:].argmax(axis=1).tolist() == [number] * 3
            )  # bigrams, trigrams and the classifier
    with pytest.raises(PylidError, match="has no c"):
        learn(old, ("a", "b"), 1)


def test_pprlm_does_not_depend_on_jobs_even_idle_ones():
    one, many = (learn(UNTRAINED, ("a", "b"), 3, jobs).score({"mfcc": clip("a", 9)}) for jobs in (1, 4))
    np.testing.assert_allclose(one, many, atol=1e-3)


def test_examples_are_shared_among_languages_and_clips():
    clips = [Trial("long", "a", "", 100_000), Trial("short", "a", "", 10), Trial("b", "b", "", 1501)]
    assert choose_examples([*clips, Trial("silent", "b", "", 0)], 10) == {"long": 4, "short": 1, "b": 2}
    many = [Trial(str(n), str(n % 24), "", 100) for n in range(2400)]
    assert choose_examples(many, 120).total() == 240


def test_ppr_is_normalised_by_the_best_state_of_any_recogniser():
    recognisers, frames = (random_recogniser(7, seed=1), SEED), clip("a", 0)
    paths = [each.recognise(frames) for each in recognisers]
    ceiling = sum(map(max, paths[0].best.tolist(), paths[1].best.tolist()))
    scores = PprSystem(("a", "b"), recognisers, Cepstral()).score({"mfcc": frames})
    np.testing.assert_allclose(scores[0] * len(frames), [path.log_likelihood - ceiling for path in paths])
    assert scores[0, 0] < scores[0, 1] < 0


def test_a_new_language_starts_from_the_seed_with_a_zero_gram():
    own = random_recogniser(7)
    system = replace(PprSystem(POOLED, (SEED,), Cepstral()).for_languages(("a", "c")), recognisers=(own, own))
    a, b, _ = system.for_languages(("a", "b", "c"), zero_grams=True).recognisers
    assert a is own and b.gmms is SEED.gmms and np.ptp(b.bigram) == 0
    with pytest.raises(PylidError, match="has no c"):
        system.for_languages(("a", "b"))


def test_systems_with_the_same_recognisers_decode_once(tmp_path, monkeypatch):
    store.save(tmp_path / "both", (PprSystem(("a",), (SEED,), Cepstral()), learn(UNTRAINED, ("a", "b"), 1)))
    systems, calls, recognise = store.load(tmp_path / "both", tuple), [], Recogniser.recognise
    monkeypatch.setattr(Recogniser, "recognise", lambda *arguments: calls.append(1) or recognise(*arguments))
    for features in ({"mfcc": clip("a", seed)} for seed in range(2)):
        for system in systems:
            system.score(features)
    assert len(calls) == 2


def test_a_remembered_path_is_never_another_recognisers():
    frames, other = clip("a", 1), random_recogniser(5, seed=1)
    first = recognise_once(SEED, frames)
    assert recognise_once(replace(SEED, gmms=replace(SEED.gmms)), frames) is first
    changes = [{"stay": other.stay}, {"bigram": other.bigram}, {"lm_weight": 9.0}]
    for name in ("weights", "means", "variances"):
        changes.append({"gmms": replace(SEED.gmms, **{name: getattr(other.gmms, name)})})
    for changed in (replace(SEED, **change) for change in changes):
        remembered = recognise_once(changed, frames).log_likelihood
        assert remembered == changed.recognise(frames).log_likelihood != first.log_likelihood
