"""Say which language is spoken when, in a recording of any length.

AUDIO is a file, or `-` for standard input.

Example:
  pylid timeline --format rttm exp/final.lid meeting.flac
"""

from argparse import Namespace
from pathlib import Path

from pylid.bin._decoding import add_decoding_options, decoder_from
from pylid.identifier.timeline import SWITCH_PENALTY, timeline
from pylid.io.answers import AnswerWriter
from pylid.io.audio import Source
from pylid.options import Parser, bounded


def add_arguments(parser: Parser) -> None:
    add_decoding_options(parser, cascade=False)
    parser.option(
        "--format", "tsv", "a table, a JSON object a line, or NIST's RTTM", choices=("tsv", "json", "rttm")
    )
    parser.option(
        "--channel", None, "a side of a call, from 0; by default they are mixed", type=bounded(int, 0)
    )
    parser.option(
        "--switch-penalty", SWITCH_PENALTY, "higher gives fewer changes of language", type=bounded(float, 0)
    )
    parser.add_argument("audio", metavar="AUDIO")


def run(args: Namespace) -> None:
    spans = timeline(decoder_from(args), Source(args.audio, channel=args.channel), args.switch_penalty)
    if args.format == "rttm":  # as speaker turns, which is what diarisation tools read
        recording = f"{'_'.join(Path(args.audio).stem.split())} {(args.channel or 0) + 1}"
        for span in spans:
            times = f"{span.start:.2f} {span.end - span.start:.2f}"
            print(f"SPEAKER {recording} {times} <NA> <NA> {span.language} {span.probability:.4f} <NA>")
        return
    writer = AnswerWriter(args.format, ["start", "end", "language", "probability"])
    for span in spans:
        writer.write(vars(span))
