import pytest

import pylid as library
from tests import toy
from tests.signals import RATE


def test_every_system_learns_a_new_language_and_keeps_the_old(pylid, model_file, tmp_path):
    sample = toy.make_corpus(tmp_path / "sample", tuple(toy.VOWELS), (4, 3, 0), seed=2000)
    pylid("add-language", model_file, sample, "new model.lid", cwd=tmp_path)
    old, new = library.load(model_file), library.load(tmp_path / "new model.lid")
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
