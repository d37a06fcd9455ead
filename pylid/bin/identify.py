"""Name the language of each clip.

AUDIO is a file, `-` for standard input, a folder, a list of files, a wav.scp or a Kaldi data directory.
A clip with no speech gets `none`. A clip that cannot be read is reported, the rest are answered, and the
status is 1.

Example:
  pylid identify --languages de,en --top 2 exp/final.lid call.wav recordings/
"""

from argparse import ArgumentTypeError, Namespace
from dataclasses import replace

from pylid.bin._decoding import add_decoding_options, any_speech, decoder_from
from pylid.bin._workers import add_cores_option, for_each
from pylid.corpora.reading import find_audio
from pylid.errors import PylidError, describe
from pylid.frontend.speech import Speech
from pylid.identifier.identification import Identification
from pylid.io.answers import AnswerWriter
from pylid.io.audio import AudioReader, Source
from pylid.options import Parser, bounded
from pylid.progress import log, progress


def _channel(text: str) -> int | str:
    if text != "each" and not text.isdecimal():
        raise ArgumentTypeError(f"expected a number from 0, or `each`, not {text!r}")
    return text if text == "each" else int(text)


def add_arguments(parser: Parser) -> None:
    add_decoding_options(parser)
    add_cores_option(parser)
    parser.option("--format", "tsv", "a table, or a JSON object a line", choices=("tsv", "json"))
    parser.option("--top", 1, "list this many languages in the table", type=bounded(int, 1))
    parser.option(
        "--channel", None, "a side of a call, from 0, or `each`; by default they are mixed", type=_channel
    )
    parser.add_argument("audio", metavar="AUDIO", nargs="+")


def run(args: Namespace) -> int:
    decoder, clips, failures = decoder_from(args), [], []

    def report(error: Exception) -> None:
        failures.append(error)
        log(f"pylid identify: error: {describe(error)}")

    def read(reader: AudioReader, source: Source) -> tuple[dict[int | None, Speech], float]:
        """The speech of each side that is asked for, and where the clip ends."""
        recording = reader.open(source)
        chosen = source.channel if args.channel is None else args.channel
        sides = range(recording.channels) if chosen == "each" else [chosen]
        speech = {side: decoder.model.read_speech(reader, replace(source, channel=side)) for side in sides}
        return speech, recording.seconds if source.end is None else source.end

    def answer(
        clip: tuple[dict[int | None, Speech], float],
    ) -> list[tuple[int | None, Identification, float]]:
        sides, end = clip
        return [(side, decoder.answer(speech), end) for side, speech in sides.items()]

    if args.audio.count("-") > 1:
        raise PylidError("standard input can be read only once; give `-` once")
    for argument in args.audio:
        try:
            clips += find_audio(argument)
        except (PylidError, OSError) as error:
            report(error)
    ranks = range(2, min(args.top, len(decoder.decider.answers)) + 1)
    runners_up = [f"{column}_{rank}" for rank in ranks for column in ("language", "probability")]
    sources = [source for _, source in clips]
    has_sides = args.channel == "each" or (args.channel is None and any(each.channel for each in sources))
    places = ["channel"] * has_sides + ["start", "end"] * any(each.is_segment for each in sources)
    writer = AnswerWriter(args.format, ["file", "language", "probability", *runners_up, *places])
    results = for_each(read, answer, sources, args.nj, lambda: decoder.answer(any_speech(decoder.model)))
    for result, (name, source) in zip(results, progress(clips, "clips", len(clips)), strict=True):
        if isinstance(result, PylidError):
            report(result)
            continue
        for side, found, end in result:
            others = (
                [cell for pair in list(found.probabilities.items())[1:] for cell in pair]
                if found.speech_seconds
                else []
            )
            place = {"channel": side, "start": float(source.start), "end": end}
            fields = {"file": name, **vars(found)} | {column: place[column] for column in places}
            writer.write(fields, dict(zip(runners_up, others, strict=False)))
    return 1 if failures else 0
