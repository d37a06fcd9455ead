"""Which entries hold the same audio: copies, and segments of one recording that overlap."""

import functools
import os
from collections.abc import Iterator

from pylid.corpora.entries import Entry, group_by

SHARED_SECONDS = 1.0  # neighbouring segments may overlap by their padding


def copies(entries: list[Entry]) -> list[list[Entry]]:
    audible = (entry for entry in entries if not entry.finding.is_silent)
    return [own for own in group_by(audible, lambda entry: entry.finding.checksum).values() if len(own) > 1]


def overlaps(entries: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Pairs that share over a second, or half of the shorter one. A mix of channels holds each of them."""
    if not any(entry.clip.source.is_segment or entry.clip.source.channel is not None for entry in entries):
        return
    real = functools.cache(os.path.realpath)  # a link is the same recording
    for own in group_by(entries, lambda entry: real(entry.clip.source.location)).values():
        running: list[Entry] = []
        for entry in sorted(own, key=lambda entry: entry.clip.source.start):
            running = [other for other in running if _end(other) > entry.clip.source.start]
            yield from ((other, entry) for other in running if _overlap(other, entry))
            running.append(entry)


def _end(entry: Entry) -> float:
    return entry.clip.source.start + entry.finding.seconds


def _overlap(earlier: Entry, later: Entry) -> bool:
    if len({earlier.clip.source.channel, later.clip.source.channel} - {None}) > 1:
        return False
    shared = min(_end(earlier), _end(later)) - later.clip.source.start
    shorter = min(earlier.finding.seconds, later.finding.seconds)
    return shared > SHARED_SECONDS or shared >= 0.499 * shorter > 0  # half, to within a sample's rounding
