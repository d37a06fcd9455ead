"""Name the language of live audio on standard input, as soon as it is sure enough.

The input is raw samples with no header, by default mono 16-bit little-endian PCM.
If it ends first, the answer is given then, sure or not.

Example:
  sox call.wav -t s16 -r 8000 -c 1 - | pylid stream --threshold 0.95 exp/final.lid
"""

import sys
from argparse import Namespace

from pylid.bin._decoding import add_decoding_options, decoder_from
from pylid.identifier.inputs import ENCODINGS, frame_bytes
from pylid.identifier.stream import MAX_SPEECH_SECONDS, MIN_SPEECH_SECONDS, THRESHOLD, Look, Patience, Stream
from pylid.io.answers import Rows, say
from pylid.options import Parser, bounded


def add_arguments(parser: Parser) -> None:
    add_decoding_options(parser)
    parser.option("--sample-rate", 8000, "of the input, in Hz")
    parser.option("--encoding", "s16", "of its samples", choices=tuple(ENCODINGS))
    parser.option("--channels", 1, "how many it interleaves", type=bounded(int, 1))
    parser.option("--channel", None, "one of them, from 0; by default they are mixed", type=bounded(int, 0))
    parser.option("--threshold", THRESHOLD, "answer at this probability", type=bounded(float, 0, 1))
    text = f"but only after this many seconds of speech (default: {MIN_SPEECH_SECONDS})"
    parser.option("--min-speech", None, text, type=bounded(float, 0))
    parser.option(
        "--max-speech", MAX_SPEECH_SECONDS, "or after this many, sure or not", type=bounded(float, 0.1)
    )
    parser.option("--follow", False, "then go on, and answer again at each change of language")
    parser.option("--interim", False, "also print the answer at each look")
    parser.option("--format", "tsv", "a table, or a JSON object a line", choices=("tsv", "json"))


def run(args: Namespace) -> None:
    patience = Patience(args.threshold, args.min_speech, args.max_speech, args.follow)
    stream = Stream(
        decoder_from(args), patience, args.sample_rate, args.encoding, args.channels, args.channel
    )
    rows = Rows(args.format, ["seconds", "language", "probability", "final", *["start"] * args.follow])

    def tell(look: Look) -> None:
        say(rows.row(look.fields(), {"final": "yes" if look.final else "no"}))

    say(rows.header)
    size = frame_bytes(args.encoding, args.channels)
    while not stream.is_done and (content := sys.stdin.buffer.read(size * stream.frames_wanted)):
        for look in stream.looks(content, args.interim):
            tell(look)
    if last := stream.end():
        tell(last)
