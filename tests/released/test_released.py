"""What a release stored still opens, whole, and gives the answers that it gave then.

All of it was trained on the synthetic toy corpus, and is never made again: a new format adds new files.
"""

import dataclasses
import io
import json
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

import pylid
from pylid.data import store
from pylid.data.datadir import read_data_dir
from pylid.io.audio import read_native
from pylid.io.tables import read_entries
from tests import small_whisper, toy

HERE = Path(__file__).parent
MADE_IN = "/tmp/released"


@pytest.fixture
def whisper(once, monkeypatch):
    """The random checkpoint that the models name by its hash."""
    monkeypatch.setenv("PYLID_PRETRAINED", str(once("released whisper", small_whisper.write_checkpoint)))


@pytest.fixture
def unpacked(tmp_path):
    """A corpus, its whole work directory, and one job's statistics of each kind."""
    with tarfile.open(HERE / "format1-work.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python has it from 3.11.4
        archive.extractall(tmp_path)
    for path in [*tmp_path.glob("work/data/**/*.scp"), tmp_path / "work/exp/settings.sh"]:
        path.write_text(path.read_text().replace(MADE_IN, str(tmp_path)))
    return tmp_path


def check_answers(path, pinned):
    model, clip = pylid.load(path), HERE / "wide.flac"
    assert tuple(pinned) == model.systems
    for system, then in pinned.items():
        found = model.identify(clip, system=system)
        spans = model.timeline(clip, system=system, switch_penalty=5)  # as they were made
        assert found.llrs == pytest.approx(then["answer"]["llrs"], abs=0.01), system
        assert found.speech_seconds == then["answer"]["speech_seconds"]
        assert list(map(dataclasses.asdict, spans)) == [
            pytest.approx(span, abs=0.01) for span in then["timeline"]
        ], system


@pytest.mark.parametrize("version", range(1, store.FORMAT_VERSION + 1))
def test_a_released_model_gives_its_old_answers(version):
    model = pylid.load(HERE / f"format{version}.lid")
    answers = json.loads((HERE / f"format{version}.json").read_text())
    assert tuple(answers) == model.systems
    for system, llrs in answers.items():
        assert model.identify(HERE / "clip.flac", system=system).llrs == pytest.approx(llrs, abs=0.01), system


@pytest.mark.parametrize("name", ["phones", "wide"])
def test_the_other_parts_and_settings_give_their_old_answers(name, whisper):
    check_answers(HERE / f"format1-{name}.lid", json.loads((HERE / f"format1-{name}.json").read_text()))


@pytest.mark.parametrize("name", ["networks", "verifiers", "checkpoint"])
def test_the_networks_the_cascade_and_unknown_give_their_old_answers(name):
    model = pylid.load(HERE / f"format1-{name}.lid")
    for then in json.loads((HERE / f"format1-{name}.json").read_text()):
        found, answer = model.identify(HERE / then["clip"], **then["options"]), then["answer"]
        assert (found.language, found.speech_seconds) == (answer["language"], answer["speech_seconds"]), then
        # Processors differ in a float's last bit, which now and then moves an activation by a whole level.
        assert found.llrs == pytest.approx(answer["llrs"], abs=0.05), then
        if name != "networks":
            assert found.probabilities == pytest.approx(answer["probabilities"], abs=0.02), then


@pytest.mark.full
def test_a_model_on_the_real_whisper_gives_its_old_answers(shared):
    pinned = json.loads((HERE / "format1-whisper-tiny.json").read_text())
    check_answers(HERE / "format1-whisper-tiny.lid", pinned)


def test_data_directories_and_archives_hold_what_they_held(unpacked):
    for name, then in json.loads((unpacked / "pinned.json").read_text())["tables"].items():
        table = dict(read_entries(f"{name[-3:]}:{unpacked / name}"))
        assert {key: list(array.shape) for key, array in table.items()} == {key: then[key][0] for key in then}
        for key, (_, total) in then.items():
            assert np.abs(table[key]).sum(dtype=float) == pytest.approx(total, rel=1e-6), (name, key)
    utterance = read_data_dir(unpacked / "work/data/dev")[-1]
    assert (utterance.language, utterance.speaker, utterance.text) == ("en", "en2", "la")
    assert (utterance.origin, utterance.condition, utterance.source.channel) == ("toy", "2", 1)
    assert len(read_native(utterance.source)[0]) == 15200


def holds(value, tree, archive):
    """Whether what was loaded has every field and array that the file's own index lists."""
    if isinstance(tree, list):
        return len(value) == len(tree) and all(map(holds, value, tree, [archive] * len(tree)))
    if not isinstance(tree, dict):
        return value == tree
    if "array" in tree:
        return np.array_equal(value, np.load(io.BytesIO(archive.read(tree["array"]))))
    if "items" in tree:
        return all(holds(value[key], item, archive) for key, item in tree["items"].items())
    return all(holds(getattr(value, name), item, archive) for name, item in tree["fields"].items())


def test_every_step_model_and_statistics_file_opens_whole(unpacked, whisper):
    paths = [*unpacked.glob("work/exp/**/final.mdl"), *unpacked.glob("statistics/*.acc")]
    assert len(paths) > 25
    for path in paths:
        with zipfile.ZipFile(path) as archive:
            assert holds(store.load(path, object), json.loads(archive.read("index.json"))["value"], archive)
    check_answers(
        unpacked / "work/exp/final.lid", json.loads((unpacked / "pinned.json").read_text())["answers"]
    )


def test_the_recipe_goes_on_in_a_released_work_directory(unpacked):
    small_whisper.write_checkpoint(unpacked / "whisper")
    toy.recipe(unpacked / "work", "--systems=mmi", "--nj=1")
    model = pylid.load(unpacked / "work/exp/final.lid")
    assert model.languages == ("de", "en")
    assert model.scorers["mmi"].gmms.gaussians == 16  # the remembered setting
