"""Plain-text summaries of what the recipe writes."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from pylid.backend.calibration import Calibration
from pylid.data.datadir import Utterance
from pylid.identifier.model import Model
from pylid.nets.convnet import ConvNet
from pylid.nets.whisper import Whisper
from pylid.report.text import aligned

LONGEST_LIST = 120


def describe_value(name: str, value: Any, depth: int = 0) -> Iterator[str]:
    """A stored value as an indented tree, with arrays by their shape."""
    lead = f"{'  ' * depth}{name}: "
    parts: dict[str, Any] = {}
    if isinstance(value, np.ndarray):
        span = f", from {value.min():.4g} to {value.max():.4g}" if value.size else ""
        yield f"{lead}{' × '.join(map(str, value.shape)) or 1} {value.dtype}{span}"
    elif isinstance(value, Whisper | ConvNet):  # hundreds of arrays
        yield f"{lead}{type(value).__name__}, {value.width} wide, in 8 bits"
    elif dataclasses.is_dataclass(value):
        yield f"{lead}{type(value).__name__}"
        parts = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, dict):
        yield lead.rstrip()
        parts = value
    elif isinstance(value, tuple) and not all(isinstance(item, str | int | float) for item in value):
        yield lead.rstrip()
        parts = {str(number): item for number, item in enumerate(value)}
    elif isinstance(value, tuple):
        more = " ..." if len(value) > LONGEST_LIST else ""
        yield lead + " ".join(map(str, value[:LONGEST_LIST])) + more
    else:
        yield f"{lead}{value}"
    for key, part in parts.items():
        yield from describe_value(key, part, depth + 1)


def _unknown_by(calibration: Calibration) -> str:
    if not calibration.unknown:
        return f"a probability under {calibration.unknown_below:.2f}"
    return ", ".join(calibration.unknown.inputs) or "its scores"


def describe_model(model: Model) -> Iterator[str]:
    yield f"A language identifier for {len(model.languages)} languages: {' '.join(model.languages)}"
    yield f"It uses {'16' if model.frontend.wide else '8'} kHz audio. Its default system is {model.default}.\n"
    rows = [
        (name, ", ".join(model.scorers_of(calibration)), _unknown_by(calibration))
        for name, calibration in model.calibrations.items()
    ]
    yield aligned([("system", "runs", "tells unknown by"), *rows]) + "\n"
    if cascade := model.cascade:
        quick = ", ".join(model.scorers_of(cascade.first))
        yield f"With --cascade auto, {quick} answer at {cascade.threshold:.3f} or more."
        yield f"That is {cascade.share:.0%} of dev, for at most {100 * cascade.loss:g} points more error.\n"
    yield from describe_value("front end", model.frontend)


def describe_table(entries: Iterable[tuple[str, np.ndarray]]) -> Iterator[str]:
    lengths = []
    first_keys: list[str] = []
    kinds = set()
    low, high = np.inf, -np.inf
    for key, array in entries:
        lengths.append(len(array))
        if len(first_keys) < 3:
            first_keys.append(key)
        if array.size:
            shape = f"matrices of {array.shape[1]} columns" if array.ndim == 2 else "vectors"
            kinds.add(f"{array.dtype} {shape}")
            low, high = min(low, array.min()), max(high, array.max())
    yield f"A table of {len(lengths)} entries, {lengths.count(0)} of them empty"
    if kinds:
        yield f"kind: {'; '.join(sorted(kinds)[:5])}"
        yield f"lengths: {min(lengths)} to {max(lengths)}, {sum(lengths)} in all"
        yield f"values: {low:.4g} to {high:.4g}"
        yield f"first keys: {' '.join(first_keys)}"


def describe_data(utterances: list[Utterance], tables: list[str]) -> Iterator[str]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[utterance.language].append(utterance)
    rows = []
    for name, group in [*sorted(groups.items()), ("(all)", utterances)]:
        hours = sum(each.seconds for each in group) / 3600
        speakers = {each.speaker for each in group}
        rows.append((name, f"{hours:.3f}", str(len(group)), str(len(speakers))))
    yield "A Kaldi data directory"
    yield aligned([("language", "hours", "clips", "speakers"), *rows])
    yield f"tables: {' '.join(tables)}"
