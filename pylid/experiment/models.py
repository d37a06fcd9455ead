"""What the steps need to know of a trained system, from its file's index and the table of systems."""

import json
import os
import zipfile
from collections.abc import Iterator
from typing import Any

from pylid.errors import PylidError
from pylid.experiment.shell import Values
from pylid.systems.table import FUSION, TABLE, folder_of, row_of

NPY_HEADER = 128  # bytes


def read_index(model: str) -> tuple[str, dict[str, Any]]:
    """A model's type and its fields. Those of an ergodic system's Gaussians stand for its own."""
    if not os.path.isfile(model):
        raise PylidError(f"{model} is missing; run the stage that makes it")
    try:
        with zipfile.ZipFile(model) as archive:
            value = json.loads(archive.read("index.json"))["value"]
        return value["type"], value["fields"].get("acoustic", value)["fields"]
    except (zipfile.BadZipFile, AttributeError, LookupError, TypeError, ValueError):
        raise PylidError(f"{model}: is damaged, or is no model of pylid's; make it again") from None


def array_bytes(model: str, arrays: list[dict[str, str]]) -> int:
    """The size of some arrays, given as the index refers to them."""
    with zipfile.ZipFile(model) as archive:
        return sum(
            archive.getinfo(name).file_size - NPY_HEADER for name in {each["array"] for each in arrays}
        )


def packed_bytes(model: str) -> int:
    """The size of its networks' 8-bit weights."""
    return array_bytes(model, list(_panels(read_index(model)[1])))


def _panels(tree: Any) -> Iterator[dict[str, str]]:
    if isinstance(tree, dict) and tree.get("type") == "Linear8":
        yield tree["fields"]["panels"]
    elif isinstance(tree, dict | list):
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from _panels(branch)


def features_of(model: str) -> str:
    stored, fields = read_index(model)
    return row_of(model, stored, fields.get("features", "")).features


def gmm_shape(model: str) -> tuple[int, int, int]:
    """The languages, Gaussians and dimensions of a GMM or an ergodic system; zeros for any other model."""
    fields = read_index(model)[1]
    if "gmms" not in fields:
        return 0, 0, 0
    weights, means = (array_bytes(model, [fields["gmms"]["fields"][name]]) for name in ("weights", "means"))
    languages = len(fields["languages"])
    return languages, weights // 4 // languages, means // weights  # they are float32


def locate_systems(names: list[str], exp: str) -> Values:
    """The folders of those that score, their front ends, and the options that tell the back ends of them all."""
    fitted = [TABLE[name] for name in names if name in TABLE and not TABLE[name].stored]
    folders = {name: f"{exp}/{folder_of(name)}" for name in names if folder_of(name)}
    if not folders:
        raise PylidError("no system that scores is named; give one, such as mmi")
    features = dict.fromkeys(features_of(f"{folder}/final.mdl") for folder in folders.values())
    return {
        "folders": list(folders.values()),
        "front_ends": [f"exp/{name}/final.mdl" for name in ("vad", *features)],
        "scorer_options": [f"--scorer={name}={folder}" for name, folder in folders.items()],
        "backend_options": [
            "--fusion" if row.name == FUSION else f"--network={row.name}={row.needs[0]}" for row in fitted
        ],
    }
