import hashlib
import json
import os
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

from pylid.data import store
from pylid.data.checkpoint import SHARD_INDEX, find_weights, open_tensors, sha256_of
from pylid.errors import PylidError
from pylid.nets.linear import Linear8
from pylid.nets.whisper_shapes import architecture_of
from tests.small_whisper import padded_whisper, write_checkpoint

COMMIT = "c" * 40


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def load_whisper(folder):
    return padded_whisper(folder, Linear8)


def write_shards(folder, weights):
    folder.mkdir()
    places = {
        f"model.{name}": f"model-0000{n % 3 + 1}-of-00003.safetensors" for n, name in enumerate(weights)
    }
    for shard in {*places.values()}:
        tensors = {key: weights[key[6:]] for key, place in places.items() if place == shard}
        save_file(tensors, folder / shard)
    (folder / SHARD_INDEX).write_text(json.dumps({"metadata": {}, "weight_map": places}))


def test_a_folder_or_its_file_may_be_named(tmp_path):
    write_checkpoint(tmp_path)
    weights = tmp_path / "model.safetensors"
    assert find_weights(str(tmp_path)) == find_weights(str(weights)) == [weights]
    assert sha256_of([weights]) == hashlib.sha256(weights.read_bytes()).hexdigest()
    assert open_tensors([weights])[1] == (80, 3, 3, 128, 192, 99)


@pytest.mark.parametrize("dtype", [np.float32, ml_dtypes.bfloat16])
def test_shards_in_other_types_give_the_same_tensors(tmp_path, pylid, dtype):
    weights = {name: tensor.astype(dtype) for name, tensor in write_checkpoint(tmp_path).items()}
    write_shards(tmp_path / "shards", weights | {"encoder.position_ids": np.arange(3)})
    read, _ = open_tensors(find_weights(str(tmp_path / "shards")))
    assert all(np.array_equal(read(name), tensor.astype(np.float32)) for name, tensor in weights.items())
    pylid("make-encoder", tmp_path / "shards", tmp_path / "final.mdl")
    assert store.load_extractor(tmp_path / "final.mdl").encoder.name == "shards"


def test_a_missing_shard_and_one_in_another_folder_are_named(tmp_path):
    write_shards(tmp_path / "shards", write_checkpoint(tmp_path))
    (tmp_path / "shards/model-00002-of-00003.safetensors").unlink()
    with pytest.raises(PylidError, match=r"00002-of-00003\.safetensors: is missing"):
        load_whisper(tmp_path / "shards")
    (tmp_path / "shards" / SHARD_INDEX).write_text('{"weight_map": {"a": "../model.safetensors"}}')
    with pytest.raises(PylidError, match="does not list shards in its own folder"):
        load_whisper(tmp_path / "shards")


def test_the_hubs_cache_is_read_without_its_client(tmp_path):
    repository = tmp_path / "hub/models--some--model"
    write_checkpoint(repository / "snapshots" / COMMIT)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)
    script = """
import sys
from pylid.data.checkpoint import find_weights, open_tensors
files = find_weights("some/model")
open_tensors(files)
print(files[0].parent.name, "huggingface_hub" in sys.modules)
import huggingface_hub
print(huggingface_hub.hf_hub_download("some/model", "model.safetensors"))
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert output == [COMMIT, "False", str(repository / "snapshots" / COMMIT / "model.safetensors")]


def test_offline_the_error_says_what_to_fetch(pylid, tmp_path):
    error = pylid("make-encoder", "some/model", tmp_path / "final.mdl", fails=True).stderr
    assert "fetch https://huggingface.co/some/model/resolve/main/model.safetensors into a folder" in error


@pytest.mark.parametrize("name", ["", "whisper-base", "~nobody-at-all", "./absent", "/no/such", os.curdir])
def test_other_names_are_refused(name):
    with pytest.raises(PylidError, match="is no folder with"):
        find_weights(name)


@pytest.mark.parametrize("fault", ["English only", "cut short", "text"])
def test_other_files_are_refused(tmp_path, fault):
    write_checkpoint(tmp_path, vocabulary=51864 if fault == "English only" else 51865)
    weights = tmp_path / "model.safetensors"
    if fault != "English only":
        weights.write_bytes(weights.read_bytes()[:100_000] if fault == "cut short" else b"version 1\n")
    with pytest.raises(PylidError, match="is no multilingual Whisper"):
        load_whisper(tmp_path)


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    write_checkpoint(tmp_path)
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(PylidError, match="pip install safetensors"):
        load_whisper(tmp_path)


def test_every_axis_of_every_tensor_is_checked(tmp_path):
    shapes = {name: tensor.shape for name, tensor in write_checkpoint(tmp_path).items()}
    for name, shape in shapes.items():
        axes = range("embed_" in name, len(shape))  # a table may have more rows
        changed = [(*shape[:axis], size, *shape[axis + 1 :]) for axis in axes for size in (0, 1, 101, 256)]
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
        ("encoder.conv2.weight", lambda tensor: tensor.astype(np.int8), "holds I8"),
    ],
)
def test_a_wrong_tensor_is_named(tmp_path, name, change, cause):
    weights = write_checkpoint(tmp_path)
    weights[name] = change(weights[name])
    save_file({f"model.{key}": tensor for key, tensor in weights.items()}, tmp_path / "model.safetensors")
    with pytest.raises(PylidError, match=f"model.safetensors: .*{name} {cause}"):
        load_whisper(tmp_path)
