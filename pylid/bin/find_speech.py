"""Mark the frames of a data directory's clips that are speech.

Writes a vector of 0 and 1 a clip, as Kaldi's vad.scp has; lines of segment, clip, start and end in
seconds; and each clip's count of speech frames.

Example:
  pylid find-speech exp/vad/final.mdl data/dev ark,scp:vad.ark,vad.scp speech_segments utt2num_frames
"""

from argparse import Namespace

import numpy as np

from pylid.data import store
from pylid.data.datadir import add_job_option, job_share, read_data_dir
from pylid.files import write_lines
from pylid.frontend.frontend import Endpointer
from pylid.frontend.speech import sample_spans
from pylid.identifier.parts import read_sound
from pylid.io.audio import AudioReader
from pylid.io.tables import TableWriter
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.rates import FRAMES_PER_SECOND, RATE


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    for name in ("endpointer", "data", "vad_wspecifier", "segments", "num_frames"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    endpointer: Endpointer = store.load_with(args.endpointer, "detect", "an end-pointer")
    clips = read_data_dir(args.data)
    clips = job_share(clips, (clip.seconds for clip in clips), args.job)
    segments, frames = [], {}
    with TableWriter(args.vad_wspecifier) as table, AudioReader() as reader:
        for clip in progress(clips, "clips", len(clips)):
            voiced = read_sound(reader, clip.source).voiced(endpointer)
            table.write(clip.key, voiced.astype(np.float32))
            frames[clip.key] = np.count_nonzero(voiced)
            for number, (start, end) in enumerate(sample_spans(voiced) / RATE):
                segments.append(f"{clip.key}-{number:05} {clip.key} {start:.4f} {end:.4f}")
    write_lines(args.segments, segments)
    write_lines(args.num_frames, (f"{key} {count}" for key, count in frames.items()))
    log(f"{len(clips)} clips, {sum(frames.values()) / FRAMES_PER_SECOND / 60:.1f} minutes of speech")
