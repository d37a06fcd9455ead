"""Cut segments out of recordings into an archive of 16-bit WAV files, as Kaldi's program does.

A line of SEGMENTS has a key, a recording, a start and an end in seconds, and perhaps a channel.

Example:
  pylid extract-segments scp:wav.scp segments ark:- | pylid compute-mfcc-feats ark:- ark:mfcc.ark
"""

from argparse import Namespace

from pylid.data.datadir import cut, read_wav_scp
from pylid.errors import PylidError
from pylid.io.audio import AudioReader, encode_audio
from pylid.io.filenames import open_output
from pylid.io.recording import LATE_END_SECONDS
from pylid.io.tables import parse_specifier, pass_over, read_script
from pylid.options import Parser, bounded
from pylid.progress import log, progress


def add_arguments(parser: Parser) -> None:
    parser.option("--min-segment-length", 0.1, "pass over shorter ones, in seconds", type=bounded(float, 0))
    parser.missing("--max-overshoot", LATE_END_SECONDS)
    for name in ("wav_rspecifier", "segments", "wav_wspecifier"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    options, script = parse_specifier(args.wav_rspecifier)
    written, archive = parse_specifier(args.wav_wspecifier, writing=True)
    if "scp" not in options or written & {"scp", "t"}:
        raise PylidError("it reads a script file and writes a binary archive; give scp:wav.scp and ark:FILE")
    recordings = read_wav_scp("/dev/stdin" if script == "-" else script)
    rows, count = read_script(args.segments), 0
    with open_output(archive) as file, AudioReader() as reader:
        for key, row in progress(rows.items(), "segments", len(rows)):
            try:
                recording, start, end, channel = [*row.split(), ""][:4]
                source = cut(recordings[recording], start, end, channel)
            except (ValueError, KeyError):
                remedy = f"follow {key[:80]} with a key of {script}, a start and a later end"
                raise PylidError(f"{args.segments}: {remedy}") from None
            try:
                rate = reader.open(source).rate
                samples = reader.read(source, rate)
            except (PylidError, OSError) as error:
                pass_over(error, options)
                continue
            if len(samples) < args.min_segment_length * rate:
                log(f"passed over: {key} is shorter than --min-segment-length")
                continue
            file.write(key.encode(errors="surrogateescape") + b" " + encode_audio(samples, rate).getvalue())
            count += 1
    log(f"{count} of {len(rows)} segments")
