"""Languages as Gaussian clouds of pooled rows, and a channel as a shift of them all."""

from dataclasses import replace

import numpy as np
import pytest

from pylid.backend.whitening import spread_of
from pylid.nets.whisper_languages import CODES
from pylid.systems.background import Background
from pylid.systems.checkpoint import CheckpointSystem, Remainder
from pylid.systems.growth import Sample, grown
from pylid.systems.pretrained_training import Estimator, Example, accumulate
from pylid.systems.verifier import Verifier

WIDTH, LOGITS = 200, 99
OLD, NEW, OTHERS = tuple(sorted(CODES[:8])), ("fy", "kab", "rw"), CODES[8:28]
rng = np.random.default_rng(0)
MEANS = {name: rng.normal(0, 0.5, WIDTH) for name in (*OLD, *NEW, *OTHERS)}
CHANNEL = rng.normal(0, 1.5, WIDTH)


def rows_of(language, count, seed, shift=0):
    draw = np.random.default_rng([seed, *language.encode()])
    logits = draw.normal(0, 1, (count, LOGITS)) + 6 * np.equal(CODES[:LOGITS], language)
    return np.hstack([MEANS[language] + shift + draw.normal(size=(count, WIDTH)), logits], dtype=np.float32)


def sample_of(languages, shift=0, count=30):
    rows = np.vstack([rows_of(name, count, 1, shift) for name in languages])
    return Sample(np.repeat(languages, count), np.arange(len(rows)) // 3, rows[:, None])


def accuracy(system, languages, shift=0):
    def answer(row):
        return system.languages[system.score({"encoder": row[None]})[0].argmax()]

    return np.mean([answer(row) == name for name in languages for row in rows_of(name, 30, 2, shift)])


@pytest.fixture(scope="module")
def system():
    clips = [Example(number, row[None]) for number, name in enumerate(OLD) for row in rows_of(name, 80, 0)]
    return Estimator(0.4).estimate(accumulate(clips, OLD, (), (WIDTH, LOGITS)))


@pytest.fixture(scope="module")
def background():
    names = tuple(sorted((*OLD, *OTHERS)))
    means = np.array([rows_of(name, 30, 3).mean(axis=0) for name in names], np.float16)
    spread = spread_of(rng.normal(size=(2000, WIDTH)).astype(np.float32), 8)
    return Background(names, np.full(len(names), 30), means, (spread,), np.zeros(LOGITS), None)


@pytest.mark.parametrize("new", [NEW[:1], NEW])
def test_new_languages_are_learnt_from_their_own_clips(system, background, new):
    bigger = grown(system, sample_of(new), background)
    assert (bigger.languages, bigger.added) == (tuple(sorted(OLD + new)), new)
    assert min(accuracy(bigger, OLD), accuracy(bigger, new)) > 0.95


@pytest.mark.parametrize("heard", [NEW[:1], NEW, OLD[:1], OLD[:3], (OLD[0], NEW[0])])
def test_no_language_of_the_sample_owns_its_channel(system, heard):
    changed, absent = (
        grown(system, sample_of(heard, CHANNEL), None),
        [name for name in OLD if name not in heard],
    )
    assert accuracy(changed, absent, CHANNEL) > 0.85
    assert accuracy(changed, absent) > 0.9
    # One new language alone cannot be told from its channel, and is known only as being none of the others.
    assert accuracy(changed, heard, CHANNEL) > (0.3 if heard == NEW[:1] else 0.6)


def test_a_wider_background_leaves_the_scores_at_the_scale_that_was_calibrated(system, background):
    (spread,) = background.spreads
    wide = replace(background, spreads=(replace(spread, deviations=5 * spread.deviations),))
    features = {"encoder": rows_of(OLD[0], 30, 7)}
    before, after = (
        np.ptp(each.score(features)[0]) for each in (system, grown(system, sample_of(OLD[:1]), wide))
    )
    assert after == pytest.approx(before, rel=0.2)


def test_adapting_on_some_languages_helps_the_others(system):
    adapted = grown(system, sample_of(OLD[:2], 3 * CHANNEL), None)
    assert accuracy(system, OLD[2:], 3 * CHANNEL) < 0.7 < 0.95 < accuracy(adapted, OLD[2:], 3 * CHANNEL)


def test_a_verifier_tells_strangers_and_leaves_the_models_languages_out_of_the_background(system, background):
    renamed = replace(system, languages=tuple(f"{name}-CH" for name in OLD))
    verifier = Verifier.of(renamed, background)
    assert len(verifier.others) == len(OTHERS)
    own, strangers = (verifier.evidence(rows_of(name, 50, 4))[:, :, 0] for name in (OLD[0], NEW[0]))
    assert (np.quantile(own, 0.1, axis=0) > np.quantile(strangers, 0.9, axis=0)).all()
    taught = verifier.with_strangers(np.vstack([rows_of(name, 20, 5) for name in NEW]))
    assert taught.evidence(rows_of(NEW[0], 50, 4))[:, 0, 0].mean() < strangers[:, 0].mean() - 0.1


def test_a_checkpoint_learns_languages_one_after_another_and_is_cut_down(background):
    checkpoint = CheckpointSystem.of(WIDTH + LOGITS, np.zeros(LOGITS))
    bigger = checkpoint.grown(sample_of(NEW[:1]), background).grown(sample_of(NEW[1:]), background)
    assert len(bigger.languages) == LOGITS + len(NEW)
    assert min(accuracy(bigger, OLD), accuracy(bigger, NEW)) > 0.9
    cut = bigger.keeping([*map(bigger.languages.index, ("de", "en", "kab"))])
    assert accuracy(cut, cut.languages) > 0.95
    kept, gone = ({"encoder": rows_of(name, 9, 6)} for name in ("de", "ru"))
    assert Remainder(cut).score(kept).max() > 3 > 1 > Remainder(cut).score(gone).max()
