from dataclasses import replace

import pytest

import pylid as library
from pylid.data import store
from tests import toy
from tests.signals import RATE


def test_every_system_learns_a_new_language_and_keeps_the_old(pylid, model_file, tmp_path):
    sample = toy.make_corpus(tmp_path / "sample", tuple(toy.VOWELS), (4, 3, 0), seed=2000)
    old = library.load(model_file)
    full = replace(old.scorers["ehmm"], viterbi=False)
    store.save(tmp_path / "old.lid", replace(old, scorers=old.scorers | {"ehmm": full}))
    pylid("add-language", "old.lid", sample, "new model.lid", cwd=tmp_path)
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
        ("adapt", ("de", "en"), "new.lid", "has no no; give"),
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
    assert message in pylid(program, model_file, sample, target, cwd=tmp_path, fails=True).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["sample"]
