"""Name the language of each clip.

AUDIO is a file, `-` for standard input, a folder, a list of files, a wav.scp or a Kaldi data directory.
A clip with no speech gets `none`. A clip that cannot be read is reported, the rest are answered, and the
status is 1.

Example:
  pylid identify --languages de,en --top 2 exp/final.lid call.wav recordings/
"""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from functools import partial

from pylid.bin._batch import Batch, Outcome, add_batch_options
from pylid.bin._decoding import add_decoding_options, decoder_from
from pylid.errors import PylidError
from pylid.identifier.sides import answers, read_spoken
from pylid.io.answers import Rows
from pylid.options import Parser, bounded

PLACES = "channel", "start", "end"


def add_arguments(parser: Parser) -> None:
    add_decoding_options(parser)
    parser.option("--format", "tsv", "a table, or a JSON object a line", choices=("tsv", "json"))
    parser.option("--top", 1, "list this many languages in the table", type=bounded(int, 1))
    add_batch_options(parser)


def run(args: Namespace) -> int:
    decoder, batch = decoder_from(args), Batch("identify", args)
    ranks = range(2, min(args.top, len(decoder.decider.answers)) + 1)
    runners_up = [f"{column}_{rank}" for rank in ranks for column in ("language", "probability")]
    places = ["channel"] * batch.has_sides + ["start", "end"] * batch.has_segments
    rows = Rows(args.format, ["file", "language", "probability", *runners_up, *places])

    def texts(outcomes: Iterable[Outcome]) -> Iterator[str]:
        yield rows.header
        for name, source, sides in outcomes:
            if isinstance(sides, PylidError):
                yield rows.failure(name, sides)
                continue
            for found in sides:
                fields = {"file": name, **found, "start": float(source.start)}
                place = {column: fields.pop(column) for column in PLACES}
                ranked = list(found["probabilities"].items()) if found["speech_seconds"] else []
                others = zip(runners_up, (cell for pair in ranked[1:] for cell in pair), strict=False)
                yield rows.row(fields | {column: place[column] for column in places}, dict(others))

    read = partial(read_spoken, decoder, channel=args.channel)
    batch.write(partial(batch.outcomes, read, partial(answers, decoder), decoder.warm_up), texts)
    return 1 if batch.failures else 0
