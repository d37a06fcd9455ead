"""A clip's answers and timelines for each side that is asked for, as the commands and the service give them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from pylid.answers import NO_SPEECH
from pylid.frontend.speech import Speech
from pylid.identifier.decoder import Decoder
from pylid.io.audio import AudioReader, Source

Fields = dict[str, Any]


class Spoken(NamedTuple):
    sides: dict[int | None, Speech]
    end: float  # of the clip in its recording, in seconds


def _sides(reader: AudioReader, source: Source, channel: int | str | None) -> list[Source]:
    if isinstance(channel, str):
        return [replace(source, channel=side) for side in range(reader.open(source).channels)]
    return [source if channel is None else replace(source, channel=channel)]


def read_spoken(decoder: Decoder, reader: AudioReader, source: Source, channel: int | str | None) -> Spoken:
    """`channel` is a number, "each", or None for the source's own."""
    sides = {
        side.channel: decoder.model.read_speech(reader, side) for side in _sides(reader, source, channel)
    }
    return Spoken(sides, reader.open(source).seconds if source.end is None else source.end)


def answers(decoder: Decoder, spoken: Spoken) -> list[Fields]:
    return [
        {**vars(decoder.answer(speech)), "channel": side, "end": spoken.end}
        for side, speech in spoken.sides.items()
    ]


def timelines(
    decoder: Decoder, reader: AudioReader, source: Source, channel: int | str | None, penalty: float | None
) -> Fields:
    """The recording's `seconds`, and its `tiers`: pairs of a channel and its spans."""
    from pylid.identifier.timeline import timeline

    tiers = [
        (side.channel, [vars(span) for span in timeline(decoder, reader, side, penalty)])
        for side in _sides(reader, source, channel)
    ]
    return {"seconds": source.end or reader.open(source).seconds, "tiers": tiers}


def seconds_by_language(spans: Iterable[Fields]) -> Counter[str]:
    seconds = Counter[str]()
    for span in spans:
        seconds[span["language"]] += span["end"] - span["start"]
    return seconds


def totals(seconds: Counter[str]) -> list[Fields]:
    """The most spoken first."""
    if not (whole := seconds.total()):
        return [{"language": NO_SPEECH, "seconds": 0.0, "share": 0.0}]
    return [
        {"language": language, "seconds": round(own, 4), "share": own / whole}
        for language, own in seconds.most_common()
    ]
