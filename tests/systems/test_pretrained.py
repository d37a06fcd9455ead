import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pylid as package
from pylid.data import store
from pylid.errors import PylidError
from pylid.io.audio import write_audio
from pylid.systems.pretrained import PretrainedSystem
from pylid.systems.pretrained_training import Estimator, Example, FoldedStats, PretrainedStats, accumulate
from tests.signals import babble
from tests.small_whisper import write_checkpoint

ROOT = Path(__file__).parents[2]
WIDTHS, ENCODER = (30, 20, 6), ("hash", False, 3)
CENTRES = dict(zip("abcd", np.random.default_rng(0).normal(0, 0.8, (4, 50)), strict=True))
TAKEN_FOR = {"a": 0, "b": 1, "c": 1, "d": 4}  # to Whisper, b and c are one language


def clips_of(languages, count, seed=0, channel=0.0):
    rng = np.random.default_rng(seed)
    for number, language in list(enumerate(languages)) * count:
        means = np.r_[CENTRES[language] + channel, 8 * np.eye(6)[TAKEN_FOR[language]]]
        yield number, rng.normal(means, 1, (rng.integers(1, 4), sum(WIDTHS))).astype(np.float32)


def examples(clips):
    return (Example(*each) for each in clips)


def estimate(stats, shrinkage):
    return Estimator(shrinkage).estimate(stats)


def adapt(prior, stats, shrinkage, relevance):
    return Estimator(shrinkage, None, prior, relevance).estimate(stats)


def stats_of(languages, count, **options):
    return accumulate(examples(clips_of(languages, count, **options)), tuple(languages), ENCODER, WIDTHS)


def error_of(system, **options):
    clips = clips_of(system.languages, 50, seed=9, **options)
    return np.mean(
        [system.score({"encoder": rows})[:2].sum(axis=0).argmax() != number for number, rows in clips]
    )


def test_statistics_add_up_and_give_the_moments_of_the_rows(tmp_path):
    clips, languages = list(clips_of("abc", 90)), tuple("abc")
    for job, share in enumerate((clips[:7], [], clips[7:])):
        store.save(tmp_path / f"{job}.acc", accumulate(examples(share), languages, ENCODER, WIDTHS))
    total = store.load_sum(sorted(tmp_path.iterdir()), PretrainedStats)
    store.save(tmp_path / "final.mdl", estimate(total, 0.4))
    system = store.load(tmp_path / "final.mdl", PretrainedSystem)

    rows = [np.vstack([rows[:, 30:50] for label, rows in clips if label == number]) for number in range(3)]
    centred = np.vstack([each - each.mean(axis=0) for each in rows])
    assert system.clips.tolist() == [90, 90, 90]
    assert_allclose(system.classifiers[1].means, [each.mean(axis=0) for each in rows], atol=1e-5)
    assert_allclose(system.classifiers[1].covariance(), np.cov(centred.T, bias=True), atol=3e-3)
    assert error_of(system) < 0.02


def test_whispers_opinion_is_neutral_between_languages_that_it_takes_for_one():
    system = estimate(stats_of("abcd", 40), 0.4)
    for number, rows in clips_of("abcd", 3, seed=5):
        opinion = system.score({"encoder": rows})[-1]
        assert opinion[1] == pytest.approx(opinion[2], abs=0.01)
        assert opinion[number] == pytest.approx(opinion.max(), abs=0.01)
        assert opinion[number] > opinion.min() + 3


def test_adapting_to_a_channel():
    channel, system = 1.2 * (CENTRES["a"] - CENTRES["b"]), estimate(stats_of("abc", 100), 0.4)
    adapted = adapt(system, stats_of("abc", 3, seed=1, channel=channel), 0.4, 100)
    assert error_of(system, channel=channel) > 0.3
    assert error_of(adapted, channel=channel) < 0.02


def test_adding_a_language_from_another_channel():
    channel = CENTRES["a"][::-1]
    larger = adapt(
        estimate(stats_of("acd", 300), 0.4), stats_of("abcd", 5, seed=1, channel=channel), 0.4, 100
    )
    assert (larger.languages, larger.clips.tolist()) == (tuple("abcd"), [105, 5, 105, 105])
    assert error_of(larger, channel=channel) < 0.02


def test_changed_copies_widen_the_covariance_and_leave_the_means():
    clips = list(clips_of("ab", 20))
    plain, changed = (
        estimate(accumulate(each, ("a", "b"), ENCODER, WIDTHS), 0.4).classifiers[0]
        for each in (examples(clips), (Example(number, rows, [rows + 5]) for number, rows in clips))
    )
    assert_allclose(changed.means, plain.means)
    assert (changed.deviations > 2 * plain.deviations).all()


def test_a_twin_has_not_heard_its_fold_and_a_microphone_is_not_credited_to_its_language():
    microphone = np.r_[2 * CENTRES["d"], np.zeros(6)]
    folds = {
        str(fold): accumulate(
            (
                Example(number, rows + microphone * (number == 0))
                for number, rows in clips_of("abc", 10 + fold, fold)
            ),
            tuple("abc"),
            ENCODER,
            WIDTHS,
        )
        for fold in range(5)
    }
    shifts = np.zeros((2, 3, 1 + sum(WIDTHS)))
    unaware, twins = Estimator(0.4).cross_validated(FoldedStats(folds, {}, shifts))
    assert [each.clips[0] for each in (unaware, *twins.systems)] == [60, 50, 49, 48, 47, 46]
    shifts[0, 0] = np.r_[1, microphone]
    aware, its_twins = Estimator(0.4).cross_validated(FoldedStats(folds, {}, shifts))
    assert (twins.own_microphones, its_twins.own_microphones) == ((), ("a",))
    assert error_of(unaware, channel=microphone[:50]) > 0.3 > 0.05 > error_of(aware, channel=microphone[:50])


def test_mismatches_are_refused():
    system = estimate(stats_of("abc", 5), 0.4)
    with pytest.raises(PylidError, match="the data has no b"):
        adapt(system, stats_of("acd", 5), 0.4, 100)
    with pytest.raises(PylidError, match="another encoder"):
        adapt(
            system,
            accumulate(examples(clips_of("abc", 5)), tuple("abc"), ("hash", True, 3), WIDTHS),
            0.4,
            100,
        )
    with pytest.raises(PylidError, match="stage 2"):
        system.score({"encoder": np.zeros((1, 7))})


@pytest.mark.parametrize("bandwidth", ["telephone", pytest.param("wide", marks=pytest.mark.full)])
def test_the_recipe_trains_it_and_identify_uses_it(tmp_path, bandwidth, pylid):
    vowels = {"front": [(300, 2200, 2900), (500, 1800, 2500)], "back": [(700, 1200, 2500), (450, 900, 2400)]}
    rows = ["path,language,speaker,split"]
    for language in vowels:
        for n, split in enumerate(["train"] * 6 + ["dev"] * 5 + ["test"] * 2):
            write_audio(tmp_path / f"{language}{n}.wav", babble(2.5, len(rows), vowels[language]), 8000)
            rows.append(f"{language}{n}.wav,{language},{language}{n},{split}")
    (tmp_path / "corpus.csv").write_text("\n".join(rows))
    write_checkpoint(tmp_path / "whisper")
    options = f"--corpus corpus.csv --systems bn-linear --pretrained whisper --bandwidth {bandwidth} --nj 2"
    options += " --cascade-loss 0.25"
    subprocess.run([ROOT / "run.sh", *options.split()], cwd=tmp_path, check=True)

    shutil.rmtree(tmp_path / "whisper")  # the model is whole
    model, clips = package.load(tmp_path / "exp/final.lid"), [tmp_path / f"{name}12.wav" for name in vowels]
    assert (model.systems, model.frontend.wide) == (("bn-linear", "pretrained"), bandwidth == "wide")
    slow, quick = (
        [model.identify(clip, system=name) for clip in clips] for name in ("pretrained", "bn-linear")
    )
    assert [each.language for each in slow] == list(vowels)
    for threshold, answers in ((0.0, quick), (1.0, slow)):
        cascaded = replace(model, cascade=replace(model.cascade, threshold=threshold))
        assert [cascaded.identify(clip, system="pretrained", cascade="auto") for clip in clips] == answers
    without_extras = "import sys; sys.modules.update(safetensors=None, huggingface_hub=None, ml_dtypes=None)"
    answer = "pylid.load('exp/final.lid').identify('back12.wav', system='pretrained')"
    script = f"{without_extras}; import pylid; print({answer}.language)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "back\n"

    again = "--init exp/pretrained/final.mdl --pretrained-excerpts 0 --nj 1 data/dev exp/encoder exp/adapted"
    subprocess.run([ROOT / "steps/train_pretrained.sh", *again.split()], cwd=tmp_path, check=True)
    assert store.load(tmp_path / "exp/adapted/final.mdl", PretrainedSystem).clips.tolist() == [16, 16]
    if bandwidth == "wide":
        pylid("adapt", tmp_path / "exp/final.lid", tmp_path / "corpus.csv", tmp_path / "adapted.lid")
        adapted = package.load(tmp_path / "adapted.lid")
        assert (adapted.identify(clips[0], system="pretrained").language, adapted.cascade.loss) == (
            "front",
            0.0025,
        )
