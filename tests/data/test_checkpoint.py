import hashlib
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from pylid.data.checkpoint import Checkpoint, find_checkpoint, load_whisper, make_encoder
from pylid.errors import PylidError
from pylid.nets.whisper_shapes import architecture_of
from tests.small_whisper import write_checkpoint

COMMIT = "c" * 40


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.delenv("PYLID_PRETRAINED", raising=False)


def test_a_folder_is_named_with_its_hash(tmp_path):
    write_checkpoint(tmp_path)
    weights = tmp_path / "model.safetensors"
    expected = Checkpoint(str(tmp_path), hashlib.sha256(weights.read_bytes()).hexdigest())
    assert find_checkpoint(str(tmp_path)) == find_checkpoint(str(weights)) == expected
    assert load_whisper(expected).architecture == (80, 3, 3, 128, 192, 99)


def test_moved_and_wrong_weights_are_explained(tmp_path, monkeypatch):
    write_checkpoint(tmp_path / "first")
    write_checkpoint(tmp_path / "other", seed=1)
    checkpoint = find_checkpoint(str(tmp_path / "first"))
    (tmp_path / "first").rename(tmp_path / "moved")
    with pytest.raises(
        PylidError, match=f"first/model.safetensors: is missing.*{checkpoint.sha256}.*PYLID_PRETRAINED"
    ):
        load_whisper(checkpoint)
    monkeypatch.setenv("PYLID_PRETRAINED", str(tmp_path / "other"))
    with pytest.raises(PylidError, match=r"other/model\.safetensors: is not the file"):
        load_whisper(checkpoint)
    monkeypatch.setenv("PYLID_PRETRAINED", str(tmp_path / "moved"))
    assert (
        load_whisper(checkpoint).window
        == load_whisper(replace(checkpoint, name="some/model")).window
        == 32000
    )
    assert load_whisper(find_checkpoint(str(tmp_path / "other"))) is not load_whisper(checkpoint)


def test_the_hubs_cache_is_read_without_its_client(tmp_path):
    repository = tmp_path / "hub/models--some--model"
    write_checkpoint(repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)
    script = """
import sys
from pylid.data.checkpoint import find_checkpoint
from pylid.data.checkpoint import load_whisper
checkpoint = find_checkpoint("some/model")
load_whisper(checkpoint)
print(checkpoint.revision, "huggingface_hub" in sys.modules)
import huggingface_hub
print(huggingface_hub.hf_hub_download("some/model", "model.safetensors"))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert output == [COMMIT, "False", str(repository / "snapshots" / COMMIT / "model.safetensors")]


def test_offline_the_error_says_what_to_fetch(pylid, tmp_path):
    error = pylid("make-encoder", "some/model", tmp_path / "final.mdl", fails=True).stderr
    assert "fetch https://huggingface.co/some/model/resolve/main/model.safetensors into a folder" in error


@pytest.mark.parametrize("name", ["", "whisper-base", "./absent", "/no/such", os.curdir])
def test_other_names_are_refused(name):
    with pytest.raises(PylidError, match="is no folder with"):
        find_checkpoint(name)


@pytest.mark.parametrize("fault", ["English only", "cut short", "text"])
def test_other_files_are_refused(tmp_path, fault):
    write_checkpoint(tmp_path, vocabulary=51864 if fault == "English only" else 51865)
    weights = tmp_path / "model.safetensors"
    if fault != "English only":
        weights.write_bytes(weights.read_bytes()[:100_000] if fault == "cut short" else b"version 1\n")
    with pytest.raises(PylidError, match="is no multilingual Whisper"):
        load_whisper(find_checkpoint(str(tmp_path)))


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    write_checkpoint(tmp_path)
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(PylidError, match="pip install safetensors"):
        load_whisper(find_checkpoint(str(tmp_path)))


def test_every_axis_of_every_tensor_is_checked(tmp_path):
    shapes = {name: tensor.shape for name, tensor in write_checkpoint(tmp_path).items()}
    for name, shape in shapes.items():
        axes = range("embed_" in name, len(shape))  # a table may have more rows
        changed = [(*shape[:axis], size, *shape[axis + 1 :]) for axis in axes for size in (0, 1, 101, 256)]
        if name == "encoder.conv1.weight":  # which also tells the number of bands
            changed = [each for each in changed if each[1] == shape[1]]
        for wrong in [*changed, (*shape, 1), shape[1:]]:
            with pytest.raises(ValueError):
                architecture_of(shapes | {name: wrong})
        with pytest.raises(KeyError):
            architecture_of({other: each for other, each in shapes.items() if other != name})


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("encoder.layers.1.fc1.weight", lambda tensor: tensor[:101], r"has the shape \(101, 128\)"),
        ("decoder.layers.2.fc2.bias", lambda tensor: tensor + np.float16("inf"), "holds NaN, infinite"),
        ("encoder.embed_positions.weight", lambda tensor: tensor * np.float16("nan"), "holds NaN"),
        ("encoder.conv2.weight", lambda tensor: tensor.astype(np.int8), "holds int8"),
    ],
)
def test_a_wrong_tensor_is_named(tmp_path, name, change, cause):
    weights = write_checkpoint(tmp_path)
    weights[name] = change(weights[name])
    save_file({f"model.{key}": tensor for key, tensor in weights.items()}, tmp_path / "model.safetensors")
    with pytest.raises(PylidError, match=f"model.safetensors: .*{name} {cause}"):
        load_whisper(find_checkpoint(str(tmp_path)))


@pytest.mark.parametrize(
    "change", [{"layers": (0,)}, {"layers": (99,)}, {"layers": (1, 1)}, {"widths": (1,)}]
)
def test_an_encoder_must_fit_its_checkpoint(tmp_path, change):
    write_checkpoint(tmp_path)
    encoder = make_encoder(find_checkpoint(str(tmp_path)), (1,))
    assert encoder.load().encoder.widths == encoder.widths
    with pytest.raises(PylidError, match=r"encoder layers|does not fit the model"):
        replace(encoder, **change).load()
