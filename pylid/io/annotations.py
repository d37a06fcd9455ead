"""A recording's timeline as a document for Praat, ELAN, Audacity or a diarisation tool."""

import os
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote


class Tier(NamedTuple):
    channel: int | None
    spans: list[dict[str, Any]]  # with a start and an end in seconds, a language and a probability


class Timeline(NamedTuple):
    name: str  # with no ending
    seconds: float
    tiers: list[Tier]  # one, or one for each channel
    audio: Path | None = None  # the recording, if it is a file
    folder: Path | None = None  # where the document will lie, if that is known

    def title(self, tier: Tier) -> str:
        return "language" if len(self.tiers) == 1 else f"language {tier.channel}"


def rttm(recording: Timeline) -> str:
    """As speaker turns, which is what diarisation tools read."""
    name = "_".join(recording.name.split())
    return "".join(
        f"SPEAKER {name} {(tier.channel or 0) + 1} {span['start']:.2f} {span['end'] - span['start']:.2f} "
        f"<NA> <NA> {span['language']} {span['probability']:.4f} <NA>\n"
        for tier in recording.tiers
        for span in tier.spans
    )


def audacity(recording: Timeline) -> str:
    """One label track, so a label names its channel if there are several."""
    labels = sorted(
        (
            span["start"],
            span["end"],
            span["language"] + f" (channel {tier.channel})" * (len(recording.tiers) > 1),
        )
        for tier in recording.tiers
        for span in tier.spans
    )
    return "".join(f"{start:.6f}\t{end:.6f}\t{text}\n" for start, end, text in labels)


def textgrid(recording: Timeline) -> str:
    """Praat's long text form, whose intervals must cover the whole recording."""
    ends = (span["end"] for tier in recording.tiers for span in tier.spans)
    end = round(max([recording.seconds, 0.001, *ends]), 6)
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {end}"]
    lines += ["tiers? <exists>", f"size = {len(recording.tiers)}", "item []:"]
    for number, tier in enumerate(recording.tiers, 1):
        intervals = list(_covering(tier, end))
        lines += [f"    item [{number}]:", '        class = "IntervalTier"']
        lines += [f'        name = "{recording.title(tier)}"', "        xmin = 0", f"        xmax = {end}"]
        lines += [f"        intervals: size = {len(intervals)}"]
        for count, (first, last, text) in enumerate(intervals, 1):
            quoted = text.replace('"', '""')
            lines += [
                f"        intervals [{count}]:",
                f"            xmin = {first}",
                f"            xmax = {last}",
            ]
            lines += [f'            text = "{quoted}"']
    return "\n".join(lines) + "\n"


def _covering(tier: Tier, end: float) -> Iterator[tuple[float, float, str]]:
    reached = 0.0
    for span in tier.spans:
        if (start := round(span["start"], 6)) > reached:
            yield reached, start, ""
        yield start, (reached := round(span["end"], 6)), span["language"]
    if reached < end:
        yield reached, end, ""


def eaf(recording: Timeline) -> str:
    """ELAN's annotation format 3.0, which counts in milliseconds and links the recording."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    schema = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
    now = datetime.now(UTC).isoformat(timespec="seconds")
    document = Element("ANNOTATION_DOCUMENT", AUTHOR="pylid", DATE=now, FORMAT="3.0", VERSION="3.0")
    document.set(schema, "http://www.mpi.nl/tools/elan/EAFv3.0.xsd")
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if recording.audio:
        SubElement(header, "MEDIA_DESCRIPTOR", _media(recording.audio, recording.folder))
    times = sorted(
        (round(1000 * span[edge]), number, place, edge == "end")
        for number, tier in enumerate(recording.tiers)
        for place, span in enumerate(tier.spans)
        for edge in ("start", "end")
    )
    order, slots, count = SubElement(document, "TIME_ORDER"), {}, 0
    for slot, (milliseconds, *owner) in enumerate(times, 1):
        slots[*owner] = f"ts{slot}"
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{slot}", TIME_VALUE=str(milliseconds))
    for number, tier in enumerate(recording.tiers):
        element = SubElement(document, "TIER", LINGUISTIC_TYPE_REF="language", TIER_ID=recording.title(tier))
        for place, span in enumerate(tier.spans):
            count += 1
            annotation = SubElement(
                SubElement(element, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{count}",
                TIME_SLOT_REF1=slots[number, place, False],
                TIME_SLOT_REF2=slots[number, place, True],
            )
            SubElement(annotation, "ANNOTATION_VALUE").text = span["language"]
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(count)
    kind = {"GRAPHIC_REFERENCES": "false", "LINGUISTIC_TYPE_ID": "language", "TIME_ALIGNABLE": "true"}
    SubElement(document, "LINGUISTIC_TYPE", kind)
    indent(document)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'


def _media(audio: Path, folder: Path | None) -> dict[str, str]:
    """ELAN tries the absolute address, and then the one from the document's folder."""
    relative = quote(os.fsencode(os.path.relpath(audio, folder or audio.parent)))
    return {
        "MEDIA_URL": Path(os.path.normpath(audio.absolute())).as_uri(),
        "MIME_TYPE": "audio/x-wav" if audio.suffix.lower() == ".wav" else "audio/*",
        "RELATIVE_MEDIA_URL": relative if re.match(r"\.\./", relative) else f"./{relative}",
    }


class Document(NamedTuple):
    write: Callable[[Timeline], str]
    ending: str


DOCUMENTS = {
    "rttm": Document(rttm, ".rttm"),
    "textgrid": Document(textgrid, ".TextGrid"),
    "eaf": Document(eaf, ".eaf"),
    "audacity": Document(audacity, ".txt"),
}
