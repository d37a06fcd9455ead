"""Name the language of live audio on standard input, as soon as it is sure enough.

The input is raw samples with no header, by default mono 16-bit little-endian PCM.
At its end the answer is given, sure or not.

Example:
  sox call.wav -t s16 -r 8000 -c 1 - | pylid stream --threshold 0.95 exp/final.lid
"""

import sys
from argparse import Namespace

import numpy as np

from pylid.bin._decoding import add_decoding_options, decoder_from
from pylid.identifier.identification import Identification
from pylid.identifier.inputs import ENCODINGS
from pylid.identifier.stream import MAX_SPEECH_SECONDS, THRESHOLD, Stream
from pylid.io.answers import AnswerWriter
from pylid.options import Parser, bounded

READS_A_SECOND = 10


def add_arguments(parser: Parser) -> None:
    add_decoding_options(parser)
    parser.option("--sample-rate", 8000, "of the input, in Hz")
    parser.option("--encoding", "s16", "of its samples", choices=tuple(ENCODINGS))
    parser.option("--channels", 1, "how many it interleaves", type=bounded(int, 1))
    parser.option("--channel", None, "one of them, from 0; by default they are mixed", type=bounded(int, 0))
    parser.option("--threshold", THRESHOLD, "answer at this probability", type=bounded(float, 0, 1))
    parser.option(
        "--max-speech", MAX_SPEECH_SECONDS, "or after this many seconds of speech", type=bounded(float, 0.1)
    )
    parser.option("--interim", False, "also print the answer at each look")
    parser.option("--format", "tsv", "a table, or a JSON object a line", choices=("tsv", "json"))


def run(args: Namespace) -> None:
    layout = args.encoding, args.channels, args.channel
    stream = Stream(decoder_from(args), args.sample_rate, args.threshold, args.max_speech, *layout)
    writer = AnswerWriter(args.format, ["seconds", "language", "probability", "final"])

    def say(found: Identification, final: bool) -> None:
        writer.write(
            {"seconds": stream.seconds, **vars(found), "final": final}, {"final": "yes" if final else "no"}
        )

    frame_bytes = np.dtype(ENCODINGS[args.encoding]).itemsize * args.channels
    while data := sys.stdin.buffer.read(frame_bytes * (args.sample_rate // READS_A_SECOND)):
        found = stream.look(data)
        if found and stream.is_final(found):
            say(found, final=True)
            return
        if found and args.interim:
            say(found, final=False)
    say(stream.answer(), final=True)
