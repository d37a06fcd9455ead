"""Write a cepstral front end, first training its VTLN model on a sample of DATA if asked.

Example:
  pylid make-cepstral --sdc=7-1-3-7 --vtln=true data/train exp/feats/final.mdl
"""

import functools
from argparse import Namespace
from dataclasses import replace

import numpy as np

from pylid.data import store
from pylid.data.featuredir import FeatureDir, spread_sample
from pylid.data.speechreader import read_speech
from pylid.frontend.cepstral import Cepstral
from pylid.frontend.mfcc import mel_weights
from pylid.frontend.spectrum import CHUNK_FRAMES, power_spectra
from pylid.frontend.vtln import train_vtln
from pylid.options import Parser, settings_from
from pylid.progress import log

VTLN_FRAMES = 120_000  # twenty minutes: 60 MB of spectra


def add_arguments(parser: Parser) -> None:
    parser.add_settings(Cepstral())
    parser.option("--vtln", False, "normalise each clip's vocal-tract length")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("extractor", metavar="EXTRACTOR")


def run(args: Namespace) -> None:
    extractor, summary = settings_from(args, Cepstral), "no VTLN"
    mel_weights(extractor.mfcc)  # refuses a wrong band now, not in every later job
    if args.vtln:
        data = FeatureDir(args.data)
        data.check_speech()
        clips = [
            functools.partial(extractor.from_spectra, [next(power_spectra(speech.samples, extractor.mfcc))])
            for _, speech in read_speech(
                data.path, spread_sample(data.clips, VTLN_FRAMES, longest=CHUNK_FRAMES)
            )
        ]
        vtln, warps = train_vtln(clips)
        extractor = replace(extractor, vtln=vtln)
        summary = f"VTLN from {len(warps)} clips, with warps of {np.mean(warps):.2f} ± {np.std(warps):.2f}"
    store.save(args.extractor, extractor)
    log(f"{extractor.kind} features of {extractor.dimension} dimensions; {summary}")
