"""Compare an adapted model with the one that it came from, on the dev speakers of the sample.

Prints each language's error before and after, and writes `better` or `no better` to EXP/verdict.

Example:
  pylid check-adapted old.lid data/dev exp
"""

from argparse import Namespace
from pathlib import Path

import numpy as np

import pylid
from pylid.data.featuredir import FeatureDir
from pylid.data.scores import read_scores
from pylid.files import write_lines
from pylid.identifier.decoder import Decoder, DecodingOptions
from pylid.options import Parser
from pylid.progress import log
from pylid.report.before_and_after import Outcomes, before_and_after, helps, outcomes


def add_arguments(parser: Parser) -> None:
    for name in ("old_model", "dev", "exp"):
        parser.add_argument(name, metavar=name.upper(), type=Path)


def run(args: Namespace) -> None:
    old, new, dev = pylid.load(args.old_model), pylid.load(args.exp / "final.lid"), FeatureDir(args.dev)
    decoder, clips = Decoder(old, DecodingOptions()), [clip for clip in dev.clips if clip.frames]
    truth = [clip.language for clip in clips]
    scores = np.array([decoder.weigh(dev.features(clip), clip.seconds, {}).log_likelihoods for clip in clips])
    before = outcomes(truth, old.languages, scores)
    # These come from calibrations that left the speaker out.
    scores = read_scores(args.exp / f"backend/dev/{new.default}.ark", dev.trials)[: len(dev.clips)]
    after = outcomes(truth, new.languages, scores[[clip.frames > 0 for clip in dev.clips]])
    is_old = np.isin(truth, old.languages)
    is_better = helps(*(Outcomes(each.wrong[is_old], each.nats[is_old]) for each in (before, after)))
    write_lines(args.exp / "verdict", ["better" if is_better else "no better"])
    log(before_and_after(truth, old.languages, before, after))
    if is_old.all() and not is_better:
        log("Adapting every system to this sample did not clearly help, so that model is not worth keeping.")
    elif after.wrong[is_old].sum() > before.wrong[is_old].sum():
        log(
            "The old languages got worse. Give more audio of them, or give `pylid add-language` the new ones alone."
        )
