from dataclasses import replace

import numpy as np
import pytest
import soundfile

import pylid as library
from pylid.data import store
from tests import toy
from tests.signals import RATE, own_channel


def test_every_system_learns_a_new_language_and_keeps_the_old(pylid, model_file, tmp_path):
    sample = toy.make_corpus(tmp_path / "sample", tuple(toy.VOWELS), (4, 3, 0), seed=2000)
    old = library.load(model_file)
    full = replace(old.scorers["ehmm"], viterbi=False)
    store.save(tmp_path / "old.lid", replace(old, scorers=old.scorers | {"ehmm": full}))
    said = pylid("add-language", "old.lid", sample, "new model.lid", cwd=tmp_path).stderr
    assert "error before %" in said
    new = library.load(tmp_path / "new model.lid")
    assert [new.scorers[name].viterbi for name in ("ehmm", "hlda-ehmm")] == [False, True]
    assert (new.languages, new.systems) == (tuple(toy.VOWELS), old.systems)
    clips = [(language, toy.clip(language, seed, 5)) for language in toy.VOWELS for seed in (3000, 3002)]
    for system in new.systems:
        assert (
            sum(
                new.identify(samples, RATE, system=system).language == language for language, samples in clips
            )
            >= 7
        ), system


@pytest.mark.parametrize(
    ("program", "languages", "target", "message"),
    [
        ("add-language --keep=de", ("en", "日本語"), "new.lid", "has en, which --keep cuts"),
        ("add-language --keep=xx", ("日本語",), "new.lid", "has no language 'xx'"),
        ("add-language", ("日本語",), "new.lid", "too little speech in 日本語"),
        ("adapt", tuple(toy.VOWELS), "new.lid", "pylid add-language"),
        ("add-language", ("de", "en", "no"), "new.lid", "pylid adapt"),
        ("adapt", ("de", "en", "no"), "sample/corpus.tsv", "not a pylid model"),
        ("adapt", ("de", "en", "no"), "gone/new.lid", "No such file"),
    ],
)
def test_a_wrong_sample_or_target_is_refused_at_once(
    pylid, model_file, tmp_path, program, languages, target, message
):
    sample = toy.make_corpus(tmp_path / "sample", languages, (1, 0, 0))
    assert message in pylid(*program.split(), model_file, sample, target, cwd=tmp_path, fails=True).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["sample"]


def accuracy(model, languages, channel=lambda samples: samples):
    clips = [(name, channel(toy.clip(name, seed, 5))) for name in languages for seed in range(3000, 3008, 2)]
    return np.mean([model.identify(samples, RATE).language == name for name, samples in clips])


def test_a_language_is_added_from_its_own_clips(pylid, model_file, tmp_path):
    sample = toy.make_corpus(tmp_path / "sample", ["日本語"], (6, 0, 0), seed=2000)
    said = pylid("add-language", model_file, sample, tmp_path / "new.lid").stderr
    new = library.load(tmp_path / "new.lid")
    assert (new.languages, [*new.scorers]) == (tuple(toy.VOWELS), ["bn-linear"])
    assert (
        "Left out" in said and "pprlm" in said and said.splitlines()[-1].split()[:3] == ["(new)", "12", "-"]
    )
    assert accuracy(new, toy.VOWELS) > 0.9
    assert new.identify(toy.clip("日本語", 3000, 5), RATE, unknown=True).language == "日本語"


def test_every_system_is_cut_down_and_keeps_its_ratios(pylid, model_file, tmp_path):
    pylid("add-language", "--keep=no,de", model_file, tmp_path / "two.lid")
    old, new, samples = library.load(model_file), library.load(tmp_path / "two.lid"), toy.clip("no", 3000)
    assert new.languages == ("de", "no") and {*old.systems} - {*new.systems} <= {"ppr", "fusion"}
    for system in new.systems:
        wanted = old.identify(samples, RATE, system=system, languages=new.languages).llrs
        # N-grams and shortlists lean on all the languages together.
        assert new.identify(samples, RATE, system=system).llrs == pytest.approx(wanted, rel=0.1), system
    assert new.identify(toy.clip("en", 3000, 6), RATE, unknown=True).language == "unknown"


def test_adapting_on_one_language_keeps_every_system_and_language(pylid, model_file, tmp_path):
    sample = toy.make_corpus(tmp_path / "sample", ["de"], (6, 0, 0), seed=2000)
    for file in sample.parent.glob("*.wav"):
        soundfile.write(file, own_channel(soundfile.read(file)[0]), RATE)
    *_, header, row, _ = pylid("adapt", model_file, sample, tmp_path / "new.lid").stderr.splitlines()
    old, new, (language, _, before, after) = (
        library.load(model_file),
        library.load(tmp_path / "new.lid"),
        row.split(),
    )
    assert ("error after %" in header, language, float(after) <= float(before)) == (True, "de", True)
    assert new.systems == old.systems
    assert accuracy(new, ["en", "no"], own_channel) >= accuracy(old, ["en", "no"], own_channel) - 1 / 8


def test_a_sample_that_would_make_the_model_worse_changes_no_answer(pylid, model_file, tmp_path):
    old = library.load(model_file)
    small = replace(
        old,
        scorers={"mmi": old.scorers["mmi"]},
        calibrations={"mmi": old.calibrations["mmi"]},
        networks={},
        default="mmi",
    )
    store.save(tmp_path / "old.lid", small)
    sample = toy.make_corpus(tmp_path / "sample", old.languages, (2, 1, 0), seed=2000)
    for number in range(4):  # train's de and en change places
        soundfile.write(sample.parent / f"de {number}.wav", toy.clip("en", 2500 + number), RATE)
        soundfile.write(sample.parent / f"en {number}.wav", toy.clip("de", 2500 + number), RATE)
    said = pylid("adapt", "old.lid", sample, "new.lid", cwd=tmp_path).stderr
    assert "did not clearly help" in said and "unchanged" in said
    assert (tmp_path / "new.lid").read_bytes() == (tmp_path / "old.lid").read_bytes()
    sample = toy.make_corpus(tmp_path / "some", ["de"], (1, 0, 0))
    assert "has no en, no" in pylid("adapt", "old.lid", sample, "new.lid", cwd=tmp_path, fails=True).stderr
