"""Name the language of each clip.

AUDIO is a file, a folder, a list of files, a wav.scp or a Kaldi data directory. A clip with no speech gets
`none`. A clip that cannot be read is reported, the rest are answered, and the status is 1.

Example:
  pylid identify --languages de,en --top 2 exp/final.lid call.wav recordings/
"""

from argparse import ArgumentTypeError, Namespace
from dataclasses import replace

from pylid.bin._decoding import add_decoding_options, decoder_from
from pylid.bin._workers import add_cores_option, for_each
from pylid.corpora.reading import find_audio
from pylid.errors import PylidError, describe
from pylid.frontend.speech import Speech
from pylid.identifier.identification import Identification
from pylid.io.answers import AnswerWriter
from pylid.io.audio import Source, count_channels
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

    def hear(source: Source) -> dict[int | None, Speech]:
        sides = (
            range(count_channels(source))
            if args.channel == "each"
            else [source.channel if args.channel is None else args.channel]
        )
        return {side: decoder.model.find_speech(replace(source, channel=side)) for side in sides}

    def answer(sides: dict[int | None, Speech]) -> dict[int | None, Identification]:
        return {side: decoder.answer(speech) for side, speech in sides.items()}

    for argument in args.audio:
        try:
            clips += find_audio(argument)
        except (PylidError, OSError) as error:
            report(error)
    ranks = range(2, min(args.top, len(decoder.decider.languages)) + 1)
    runners_up = [f"{column}_{rank}" for rank in ranks for column in ("language", "probability")]
    writer = AnswerWriter(
        args.format, ["file", "language", "probability", *runners_up, *["channel"] * (args.channel == "each")]
    )
    results = for_each(hear, answer, [source for _, source in clips], args.nj)
    for result, (name, _) in zip(results, progress(clips, "clips", len(clips)), strict=True):
        if isinstance(result, PylidError):
            report(result)
            continue
        for side, found in result.items():
            others = (
                [cell for pair in list(found.probabilities.items())[1:] for cell in pair]
                if found.speech_seconds
                else []
            )
            fields = {"file": name, **vars(found)} | ({"channel": side} if args.channel == "each" else {})
            writer.write(fields, dict(zip(runners_up, others, strict=False)))
    return 1 if failures else 0
