"""The one table of systems. The recipe reads it too, so it imports no NumPy."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pylid.errors import PylidError
from pylid.systems import System

FUSION = "fusion"  # the name that pylid.backend.training gives it
WITH_OUTSIDE = "with-outside"  # the default system fused with other tools' scores, which no model can hold
# Every cost is in rough milliseconds of one core for a second of speech, with a dozen languages.
SHARED_COST = 0.35  # of reading the audio and finding its speech
PASS_COSTS = {"feats": 0.2, "mfcc": 0.06, "bn": 0.4, "encoder": 4.5}
SAME_PASS = {"bn-pooled": "bn"}  # features that come with others
USUAL_LANGUAGES = (
    12  # what limits on examples and trials are given for; with more languages they grow in step
)
MOST_GROWN_EXAMPLES = 10_000  # a ridge regression's memory grows by their square


class Row(NamedTuple):
    name: str
    stored: str  # the dataclass in its final.mdl; empty for a system that stage 8 fits on others' scores
    features: str  # it reads data/<set>/<features>.scp, from the front end in exp/<features>
    needs: tuple[str, ...]  # the systems that it starts from; {name} stands for a setting's value
    folder: str  # in exp/
    adapts: str  # its case in local/adapt.sh
    cost: float  # of scoring, without its features
    cascade: int = 0  # a cascade starts with the lowest that the model has; 0 never starts one
    default: bool = True  # it is trained when --systems is not given


# In the order of results.tsv.
ROWS = (
    Row("ml", "GmmSystem", "feats", (), "ml", "map", 0.4, cascade=8),
    Row("map", "GmmSystem", "feats", (), "map", "map", 0.15, cascade=7),
    Row("mmi", "GmmSystem", "feats", ("{mmi_init}",), "mmi", "mmi", 0.15, cascade=4),
    Row("mce", "GmmSystem", "feats", ("{mmi_init}",), "mce", "mce", 0.15, cascade=6, default=False),
    Row("hlda", "GmmSystem", "feats", ("{mmi_init}",), "hlda", "mmi", 0.13, cascade=5),
    Row("ehmm", "ErgodicSystem", "feats", ("mmi",), "ehmm", "ehmm", 0.25),
    Row("hlda-ehmm", "ErgodicSystem", "feats", ("hlda",), "hlda-ehmm", "ehmm", 0.23),
    Row("ppr", "", "", ("ppr-min",), "", "", 0.0),  # a network on the scores of what it needs
    Row("ppr-min", "PprSystem", "mfcc", (), "ppr", "phones", 1.2),
    Row("pprlm", "PprlmSystem", "mfcc", (), "pprlm", "pprlm", 1.2),
    Row("bn-map", "GmmSystem", "bn", (), "bn-map", "map", 0.04, cascade=3),
    Row("bn-mmi", "GmmSystem", "bn", ("bn-map",), "bn-mmi", "mmi", 0.04, cascade=1),
    Row("bn-hlda", "GmmSystem", "bn", ("bn-map",), "bn-hlda", "mmi", 0.04, cascade=2),
    Row("bn-ehmm", "ErgodicSystem", "bn", ("bn-mmi",), "bn-ehmm", "ehmm", 0.06),
    Row("bn-linear", "PretrainedSystem", "bn-pooled", (), "bn-linear", "linear", 0.01),
    Row("bn-quadratic", "QuadraticSystem", "bn", (), "bn-quadratic", "quadratic", 0.03),
    Row("pretrained", "PretrainedSystem", "encoder", (), "pretrained", "pretrained", 0.05, default=False),
    Row(FUSION, "", "", (), "", "", 0.0),
)
UNTRAINED = Row("whisper", "CheckpointSystem", "encoder", (), "whisper", "", 0.0)  # no step makes it
TABLE = {row.name: row for row in ROWS}


def with_needs(names: Iterable[str], settings: Mapping[str, str]) -> list[str]:
    """Those systems and all that they need, in the table's order."""
    waiting, found = list(names), set()
    while waiting:
        name = waiting.pop()
        if name not in TABLE:
            raise PylidError(f"--systems: there is no system '{name}'; choose among: {' '.join(TABLE)}")
        found.add(name)
        waiting += [need.format_map(settings) for need in TABLE[name].needs]
    return [name for name in TABLE if name in found]


def examples_for(setting: int, languages: int) -> int:
    return max(setting, min(setting * languages // USUAL_LANGUAGES, MOST_GROWN_EXAMPLES))


def folder_of(name: str) -> str:
    return TABLE[name].folder if name in TABLE else name


def row_of(name: str, stored: str, features: str = "") -> Row:
    """The row of a trained system, whose name may be the user's own.

    A model does not say how it was trained. So of the rows of its type, it follows the one that its name
    mentions, as mmi128 does, or else the first to start a cascade.
    """
    rows = [row for row in (*ROWS, UNTRAINED) if row.stored == stored]
    if not rows:
        raise PylidError(f"{name}: holds a {stored}, which is no system; give a system's final.mdl")
    rows = [row for row in rows if row.features == features] or rows
    mentioned = [row for row in rows if re.search(f"(?<![a-z]){row.name}(?![a-z])", name.lower())]
    row = min(mentioned or rows, key=lambda row: (-len(row.name) if mentioned else 0, row.cascade))
    return row._replace(name=name, folder=folder_of(name), features=features or row.features)


def rows_of(scorers: Mapping[str, System]) -> list[Row]:
    """A model's rows."""
    return [row_of(name, type(each).__name__, each.feature_names[0]) for name, each in scorers.items()]


def cost_of(rows: Sequence[Row]) -> float:
    """Of answering with these systems. Each pass over the speech counts once, however many use it."""
    passes = {SAME_PASS.get(row.features, row.features) for row in rows}
    return SHARED_COST + sum(row.cost for row in rows) + sum(PASS_COSTS.get(name, 0.0) for name in passes)


def cascade_start(scorers: Mapping[str, System]) -> str | None:
    rows = [row for row in rows_of(scorers) if row.cascade]
    return min(rows, key=lambda row: (row.cascade, row.name not in TABLE)).name if rows else None
