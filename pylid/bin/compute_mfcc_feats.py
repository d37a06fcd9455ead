"""Compute MFCCs of the audio in a script file, as Kaldi's program does.

Unlike Kaldi's, it reads any audio format, takes the audio's own rate unless told one, and adds no dither
unless asked.

Example:
  pylid compute-mfcc-feats --use-energy=false --num-ceps=7 scp:data/train/wav.scp ark:mfcc.ark
"""

from argparse import Namespace
from dataclasses import replace

import numpy as np

from pylid.data.datadir import read_wav_scp
from pylid.errors import PylidError
from pylid.frontend.mfcc import Mfcc, compute_mfcc
from pylid.frontend.spectrum import INT16_SCALE
from pylid.hashing import stable_hash
from pylid.io.audio import AudioReader, Source
from pylid.io.tables import TableWriter, parse_specifier, pass_over
from pylid.options import Parser, bounded, settings_from
from pylid.progress import log, progress


def add_arguments(parser: Parser) -> None:
    parser.add_settings(Mfcc(), sample_frequency=None)
    parser.option("--dither", 0.0, "noise to add, in 16-bit steps; seeded by the key", type=bounded(float, 0))
    parser.option("--vtln-warp", 1.0, "the VTLN warp", type=bounded(float, 0.5, 2))
    parser.option("--channel", -1, "the channel to read, from 0; -1 reads the first", type=bounded(int, -1))
    parser.option("--subtract-mean", False, "subtract each clip's mean")
    parser.option("--allow-downsample", False, "accept audio at a higher rate")
    parser.option("--allow-upsample", False, "accept audio at a lower rate")
    parser.add_argument("rspecifier", metavar="WAV_RSPECIFIER")
    parser.add_argument("wspecifier", metavar="FEATS_WSPECIFIER")


def read_samples(reader: AudioReader, source: Source, args: Namespace) -> np.ndarray:
    rate = reader.open(source).rate
    args.sample_frequency = wanted = args.sample_frequency or rate
    if rate != wanted and not (args.allow_downsample if rate > wanted else args.allow_upsample):
        remedy = f"--sample-frequency={wanted:g} --allow-{'down' if rate > wanted else 'up'}sample=true"
        raise PylidError(f"{source.name}: is at {rate} Hz, not {wanted:g}; to resample it, give {remedy}")
    return reader.read(replace(source, channel=max(args.channel, 0)), int(wanted))


def run(args: Namespace) -> None:
    options, place = parse_specifier(args.rspecifier)
    if "scp" not in options:
        raise PylidError(f"{args.rspecifier}: audio is read through a script file; write scp:wav.scp")
    sources, settings = read_wav_scp("/dev/stdin" if place == "-" else place), None
    with TableWriter(args.wspecifier) as table, AudioReader() as reader:
        for key, source in progress(sources.items(), "clips", len(sources)):
            try:
                samples = read_samples(reader, source, args)
            except (PylidError, OSError) as error:
                pass_over(error, options)
                continue
            if args.dither:
                noise = np.random.default_rng(stable_hash(key)).standard_normal(len(samples))
                samples = samples + args.dither / INT16_SCALE * noise
            settings = settings or settings_from(args, Mfcc)
            features = compute_mfcc(samples, settings, args.vtln_warp)
            table.write(
                key, features - features.mean(axis=0) if args.subtract_mean and len(features) else features
            )
    log(f"features of {table.count} of {len(sources)} clips")
