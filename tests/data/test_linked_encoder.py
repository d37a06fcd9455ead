from dataclasses import replace

import pytest

from pylid.data.checkpoint import sha256_of
from pylid.data.linked_encoder import Checkpoint, Encoder
from pylid.data.packing import make_encoder
from pylid.errors import PylidError
from tests.small_whisper import HIDDEN, LANGUAGES, WIDTH, write_checkpoint


@pytest.fixture
def linked(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.delenv("PYLID_PRETRAINED", raising=False)
    write_checkpoint(tmp_path / "first")
    checkpoint = Checkpoint(str(tmp_path / "first"), sha256_of([tmp_path / "first/model.safetensors"]))
    return Encoder(checkpoint, (1,), (HIDDEN, WIDTH, WIDTH, LANGUAGES))


def test_moved_and_wrong_weights_are_explained(linked, tmp_path, monkeypatch):
    write_checkpoint(tmp_path / "other", seed=1)
    (tmp_path / "first").rename(tmp_path / "moved")
    with pytest.raises(
        PylidError, match=f"safetensors: is missing.*{linked.checkpoint.sha256}.*PYLID_PRETRAINED"
    ):
        linked.load()
    monkeypatch.setenv("PYLID_PRETRAINED", str(tmp_path / "other"))
    with pytest.raises(PylidError, match=r"other/model\.safetensors: is not the file"):
        linked.load()
    monkeypatch.setenv("PYLID_PRETRAINED", str(tmp_path / "moved"))
    on_hub = replace(linked, checkpoint=replace(linked.checkpoint, name="some/model"))
    assert linked.load().encoder.whisper.window == on_hub.load().encoder.whisper.window == 32000


@pytest.mark.parametrize(
    "change", [{"layers": (0,)}, {"layers": (99,)}, {"layers": (1, 1)}, {"widths": (1,)}]
)
def test_it_must_fit_its_checkpoint(linked, change):
    with pytest.raises(PylidError, match="does not fit the model"):
        replace(linked, **change).load()


def test_its_system_can_be_adapted_on_a_new_encoder_of_the_same_checkpoint(linked):
    assert linked.load().encoder.identity == make_encoder(linked.checkpoint.name, (1,)).identity
