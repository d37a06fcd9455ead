"""A model in which any one array or number is wrong does not load."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pylid.data import store
from pylid.errors import PylidError
from pylid.nets.convnet import ConvBlock, ConvNet
from pylid.nets.linear import Linear8
from pylid.nets.whisper_padding import with_silence
from pylid.systems.checkpoint import CheckpointSystem, Remainder
from pylid.systems.verifier import Verifier
from tests.small_whisper import padded_whisper, write_checkpoint
from tests.toy import ROOT

MODELS = sorted((ROOT / "tests/released").glob("*.lid"))
# Any size of these axes makes a model.
FREE_AXES = {("LinearClassifier", "factors", 1), ("ConvBlock", "taps", 0), ("Whisper", "positions", 0)}
FREE_AXES |= {("Whitener", "factors", 1), ("Verifier", "others", 0), ("Verifier", "strangers", 0)}


def layer(inputs, outputs):
    return Linear8.of(np.random.default_rng(0).normal(size=(inputs, outputs)), np.ones(outputs))


@pytest.fixture(
    params=[*MODELS, Path("network"), Path("whisper"), Path("verifiers")], ids=lambda path: path.stem
)
def stored(request, tmp_path):
    """The tree of a file, and its arrays."""
    path = tmp_path / request.param
    if path.name == "whisper":
        write_checkpoint(tmp_path)
        store.save(path, with_silence(padded_whisper(tmp_path, Linear8)))
    if path.name == "network":
        block = ConvBlock(np.ones((3, 64), np.float32), 1, layer(64, 128), layer(128, 64))
        store.save(path, ConvNet(layer(256, 64), (block,), layer(64, 64)))
    if path.name == "verifiers":
        model = store.load(ROOT / "tests/released/format1-networks.lid", object)
        old = model.scorers["pretrained"]
        checkpoint = replace(
            CheckpointSystem.of(old.dimension, np.zeros(99)).keeping([0, 1, 2]),
            languages=old.languages,
            learnt=old,
        )
        store.save(path, replace(model, verifiers={"a": Verifier.of(old, None), "b": Remainder(checkpoint)}))
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name != store.INDEX]
        arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in names}
        return json.loads(archive.read(store.INDEX)), arrays


def all_fields(tree):
    """Each field's type, its name, and the fields that hold it."""
    if isinstance(tree, dict) and "fields" in tree:
        yield from ((tree["type"], name, tree["fields"]) for name in tree["fields"])
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from all_fields(branch)


def array_fields(index):
    for kind, name, fields in list(all_fields(index)):
        if isinstance(fields[name], dict) and "array" in fields[name]:
            yield kind, name, fields[name]


def load(path, index, arrays):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(store.INDEX, json.dumps(index))
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array)
    return store.load(path, object)


def test_every_axis_of_every_array_is_checked(stored):
    index, arrays = stored
    store._decode(index["value"], arrays.get)
    tried, accepted = 0, []
    for kind, name, field in array_fields(index):
        own = field["array"]
        array, field["array"] = arrays[own], "wrong"
        wrong = [array[None], array[..., None], np.resize(array, array.shape[1:])]
        for axis, size in enumerate(array.shape):
            if (kind, name, axis) not in FREE_AXES:
                sizes = {0, 1, abs(size - 1), size + 1} - {size}
                wrong += [np.resize(array, (*array.shape[:axis], n, *array.shape[axis + 1 :])) for n in sizes]
        for each in wrong:
            tried += 1
            try:
                store._decode(index["value"], (arrays | {"wrong": each}).get)
            except (ValueError, TypeError, IndexError):
                continue
            accepted.append((kind, name, array.shape, each.shape))
        field["array"] = own
    assert tried > 50 and not accepted


def test_no_kind_of_array_or_number_may_be_infinite(stored, tmp_path):
    index, arrays = stored
    load(tmp_path / "whole.lid", index, arrays)
    one_of_each = {(kind, name): field["array"] for kind, name, field in array_fields(index)}
    floats = [name for name in one_of_each.values() if arrays[name].dtype.kind == "f" and arrays[name].size]
    for number, name in enumerate(floats):
        wrong = arrays[name].copy()
        wrong.flat[-1] = (np.inf, -np.inf, np.nan)[number % 3]
        with pytest.raises(PylidError, match=rf"wrong\.lid: is damaged.*{name} holds NaN, infinite"):
            load(tmp_path / "wrong.lid", index, arrays | {name: wrong})
    numbers = {name: fields for _, name, fields in all_fields(index) if isinstance(fields[name], float)}
    for name, fields in numbers.items():
        right, fields[name] = fields[name], np.inf
        with pytest.raises(PylidError, match="holds the number inf"):
            load(tmp_path / "wrong.lid", index, arrays)
        fields[name] = right


@pytest.mark.parametrize("array", [np.ones((2, 3)).T, np.ones(3, ">f4"), np.full(3, 1e100)])
def test_arrays_that_a_kernel_would_misread_are_refused(tmp_path, array):
    index = {"version": 1, "value": {"array": "0.npy"}}
    with pytest.raises(PylidError, match="is damaged"):
        load(tmp_path / "wrong.mdl", index, {"0.npy": array})
