"""Compute MFCCs of a table of audio, as Kaldi's program does.

Unlike Kaldi's, it reads any audio format, takes the audio's own rate unless told one, and adds no dither
unless asked.

Example:
  pylid compute-mfcc-feats --use-energy=false --num-ceps=7 scp:data/train/wav.scp ark:mfcc.ark
"""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from pylid.data.datadir import read_wav_scp
from pylid.errors import PylidError
from pylid.frontend.mfcc import Mfcc, cepstra, in_htk_order
from pylid.frontend.spectrum import INT16_SCALE, power_spectra, with_windowed_energy
from pylid.hashing import stable_hash
from pylid.io.audio import AudioReader, Source
from pylid.io.tables import TableWriter, parse_specifier, pass_over, read_script
from pylid.io.waves import archived_waves
from pylid.options import Parser, bounded, settings_from
from pylid.progress import log, progress

WARP = bounded(float, 0.5, 2)


def add_arguments(parser: Parser) -> None:
    parser.add_settings(Mfcc(), sample_frequency=None)
    parser.option("--dither", 0.0, "noise to add, in 16-bit steps; seeded by the key", type=bounded(float, 0))
    parser.option("--raw-energy", True, "take the energy before pre-emphasis and windowing")
    parser.option("--htk-compat", False, "put the energy or c0 last, and scale c0 as HTK does")
    parser.option("--vtln-warp", 1.0, "the VTLN warp", type=WARP)
    parser.option("--vtln-map", "", "each clip's or speaker's warp, as text", metavar="ark:FILE")
    parser.option("--utt2spk", "", "the speakers, if that map is theirs", metavar="ark:FILE")
    parser.option("--channel", -1, "the channel to read, from 0; -1 reads the first", type=bounded(int, -1))
    parser.option("--min-duration", 0.0, "pass over shorter clips, in seconds", type=bounded(float, 0))
    parser.option("--subtract-mean", False, "subtract each clip's mean")
    parser.option("--allow-downsample", False, "accept audio at a higher rate")
    parser.option("--allow-upsample", False, "accept audio at a lower rate")
    parser.option("--write-utt2dur", "", "write each clip's seconds there", metavar="WSPECIFIER")
    parser.option("--max-feature-vectors", -1, "changes nothing, as in Kaldi's program")
    parser.missing("--blackman-coeff", 0.42)
    parser.missing("--debug-mel", False)
    parser.missing("--output-format", "kaldi")
    parser.missing("--round-to-power-of-two", True)
    parser.add_argument("rspecifier", metavar="WAV_RSPECIFIER")
    parser.add_argument("wspecifier", metavar="FEATS_WSPECIFIER")


def read_samples(reader: AudioReader, source: Source, args: Namespace) -> np.ndarray:
    rate = reader.open(source).rate
    args.sample_frequency = wanted = args.sample_frequency or rate
    if rate != wanted and not (args.allow_downsample if rate > wanted else args.allow_upsample):
        remedy = f"--sample-frequency={wanted:g} --allow-{'down' if rate > wanted else 'up'}sample=true"
        raise PylidError(f"{source.name}: is at {rate} Hz, not {wanted:g}; to resample it, give {remedy}")
    return reader.read(replace(source, channel=max(args.channel, 0)), int(wanted))


def read_warps(args: Namespace) -> Callable[[str], float]:
    """The warp of each key."""
    if args.utt2spk and not args.vtln_map:
        raise PylidError("--utt2spk only serves --vtln-map; give both, or neither")
    warps, speakers = (
        read_script(parse_specifier(each)[1]) if each else {} for each in (args.vtln_map, args.utt2spk)
    )

    def warp_of(key: str) -> float:
        try:
            return WARP(warps[speakers[key] if args.utt2spk else key]) if args.vtln_map else args.vtln_warp
        except (KeyError, ValueError, ArgumentTypeError):
            raise PylidError(
                f"{args.vtln_map}: has no warp from 0.5 to 2 for {key}; add one, as text"
            ) from None

    return warp_of


def features_of(key: str, samples: np.ndarray, settings: Mfcc, warp: float, args: Namespace) -> np.ndarray:
    if args.dither:
        noise = np.random.default_rng(stable_hash(key)).standard_normal(len(samples))
        samples = samples + args.dither / INT16_SCALE * noise
    spectra = power_spectra(samples, settings)
    features = cepstra(spectra if args.raw_energy else map(with_windowed_energy, spectra), settings, warp)
    features = in_htk_order(features, settings) if args.htk_compat else features
    return features - features.mean(axis=0) if args.subtract_mean and len(features) else features


def run(args: Namespace) -> None:
    options, place = parse_specifier(args.rspecifier)
    script = "/dev/stdin" if place == "-" else place
    sources = read_wav_scp(script).items() if "scp" in options else archived_waves(place)
    warp_of, settings, count = read_warps(args), None, 0
    with TableWriter(args.wspecifier) as table, AudioReader() as reader, ExitStack() as others:
        durations = args.write_utt2dur and others.enter_context(TableWriter(args.write_utt2dur))
        for key, source in progress(sources, "clips"):
            count += 1
            try:
                samples = read_samples(reader, source, args)
            except (PylidError, OSError) as error:
                pass_over(error, options)
                continue
            if (seconds := len(samples) / args.sample_frequency) < args.min_duration:
                log(f"passed over: {key} is shorter than --min-duration")
                continue
            settings = settings or settings_from(args, Mfcc)
            table.write(key, features_of(key, samples, settings, warp_of(key), args))
            if durations:
                durations.write(key, np.array(seconds, np.float32))
    log(f"features of {table.count} of {count} clips")
