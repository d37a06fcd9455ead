"""What the steps need to know of a trained system, from its file's index and the table of systems."""

import json
import os
import zipfile

from pylid.errors import PylidError
from pylid.experiment.shell import Values
from pylid.systems.table import FUSION, TABLE, folder_of, row_of


def features_of(model: str) -> str:
    if not os.path.isfile(model):
        raise PylidError(f"{model} is missing; run the stage that makes it")
    try:
        with zipfile.ZipFile(model) as archive:
            value = json.loads(archive.read("index.json"))["value"]
        gmms = value["fields"].get("acoustic", value)  # an ergodic system reads what its Gaussians read
        return row_of(model, value["type"], gmms["fields"].get("features", "")).features
    except (zipfile.BadZipFile, LookupError, TypeError, ValueError):
        raise PylidError(f"{model}: is damaged, or is no system's model; train it again") from None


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
