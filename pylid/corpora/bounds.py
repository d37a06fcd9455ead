"""The columns of a list that bound a segment. Each is honoured or refused, and none is passed over."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

ROLES = {
    **dict.fromkeys(
        ["start", "begin", "beginning", "beg", "onset", "offset", "tmin", "xmin", "from"], "start"
    ),
    **dict.fromkeys(["end", "stop", "finish", "until", "tmax", "xmax", "to"], "end"),
    **dict.fromkeys(["duration", "dur", "length", "len"], "duration"),
}
FILLER = "(?:segment|seg|clip|chunk|utterance|utt|audio|timestamp|time|position|pos|point|at|of|in|t)*"
HEADING = re.compile(
    f"{FILLER}(?P<word>{'|'.join(ROLES)})(?:offset)?{FILLER}"
    "(?:(?P<milli>ms|msecs?|millis|millisec(?:ond)?s?)|s|sec(?:ond)?s?)?"
)
# Alone, these may as well be the parties to a call, or a count of something.
VAGUE = {"from": "start", "in": "start", "t0": "start", "to": "end", "out": "end", "t1": "end", "t2": "end"}
CALENDAR = {"date", "day", "week", "month", "year"}
PHONE_NUMBER = re.compile(r"\d{7,}")
TIME = re.compile(r"\d{1,9}([.,]\d*)?([eE]-?\d+)?|(\d+:)+\d+([.,]\d*)?")
ROUNDING_SECONDS = 0.51  # by which two columns that say the same may differ


class Bound(NamedTuple):
    heading: str
    position: int
    role: str  # start, end or duration
    per_second: int  # 0 if its unit or its meaning is in doubt


def squeezed(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()


def find_bounds(header: Sequence[str], is_nemo: bool = False) -> list[Bound]:
    """The columns called `start` and `end` come first."""
    names = [squeezed(heading) for heading in header]
    matches = [None if name in VAGUE else HEADING.fullmatch(name) for name in names]
    words = {match["word"] for match in matches if match}
    roles = {word: ROLES[word] for word in words} | ({"offset": "end"} if "onset" in words else {})
    bounds = []
    for position, (heading, name, match) in enumerate(zip(header, names, matches, strict=True)):
        parts = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading).lower())
        hints = [ROLES[part] for part in parts if part in ROLES and part not in VAGUE]
        hints += re.findall("^(start|end)(?:e$|sample|frame|i[nd]|min)", name)
        if match:
            bounds.append(Bound(heading, position, roles[match["word"]], 1000 if match["milli"] else 1))
        elif CALENDAR.isdisjoint(parts) and (role := VAGUE.get(name) or next(iter(hints), "")):
            bounds.append(Bound(heading, position, role, 0))
    # NeMo reads no more than `duration`. Elsewhere, with no start or end, it only describes the file.
    if not is_nemo and not any(bound.per_second and bound.role != "duration" for bound in bounds):
        bounds = [bound for bound in bounds if bound.role != "duration"]
    return sorted(bounds, key=lambda bound: names[bound.position] != bound.role)


def segment(bounds: Sequence[Bound], cells: Sequence[str], decimal_comma: bool) -> tuple[str, str]:
    """A row's start and end in seconds, empty where it sets none. Raises ValueError."""
    times: dict[str, float] = {}
    said: dict[str, str] = {}
    for bound in bounds:
        cell = unicodedata.normalize("NFKC", cells[bound.position])
        if not (cell and bound.per_second) or (bound.role in times and not TIME.fullmatch(cell)):
            continue
        stated = f"{bound.heading} {cell[:20]!r}"
        may_be_thousands = not decimal_comma and re.search(r",\d{3}$", cell)
        seconds = _number(cell if may_be_thousands else cell.replace(",", "."), stated)
        seconds = seconds if seconds == -1 else seconds / bound.per_second  # Kaldi's end of the file
        if abs(times.setdefault(bound.role, seconds) - seconds) > ROUNDING_SECONDS:
            raise ValueError(f"{said[bound.role]} and {stated} disagree; remove or rename one column")
        said.setdefault(bound.role, stated)
    start, end = times.get("start"), times.get("end")
    if duration := times.get("duration"):  # 0 is NeMo's word for all the rest
        if end is None:
            end = (start or 0) + duration
        elif start is None and not any(bound.role == "start" and bound.per_second for bound in bounds):
            start = end - duration
        elif end != -1 and abs(end - (start or 0) - duration) > ROUNDING_SECONDS:
            raise ValueError(
                f"{', '.join(said.values())} disagree; give them all in seconds, or remove or rename one column"
            )
    _refuse_doubtful(bounds, cells, {"start": start, "end": end, "duration": end})
    return _written(start), _written(end)


def _number(cell: str, stated: str) -> float:
    try:
        if math.isfinite(number := float(cell)):
            return number
    except ValueError:
        pass
    raise ValueError(
        f"{stated} is no time in the recording; write seconds, such as 65.5, or rename the column"
    )


def _refuse_doubtful(bounds: Sequence[Bound], cells: Sequence[str], known: dict[str, float | None]) -> None:
    """A column in doubt may be passed over only if another sets that bound, or if it holds no time."""
    for bound in bounds:
        cell = cells[bound.position]
        is_party = squeezed(bound.heading) in VAGUE and PHONE_NUMBER.fullmatch(cell)
        if not bound.per_second and known[bound.role] is None and TIME.fullmatch(cell) and not is_party:
            raise ValueError(
                f"the column {bound.heading!r} may bound a segment; if it does, give seconds in columns called "
                "start and end, and if not, rename it"
            )


def _written(seconds: float | None) -> str:
    return "" if seconds is None else str(round(seconds, 9))
