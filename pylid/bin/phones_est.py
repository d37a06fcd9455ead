"""Sum the statistics of best paths, re-estimate each recogniser by ML, and mix it up.

Example:
  pylid phones-est --gaussians=2048 --growth=0.5 4.mdl data/train 5.mdl 1.acc 2.acc
"""

from argparse import Namespace
from dataclasses import replace

from pylid.hmm.training import gaussians_a_state, reestimate
from pylid.io import store
from pylid.io.featuredir import FeatureDir
from pylid.io.phonefiles import load_recognisers
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.systems.gmm import POOLED
from pylid.systems.ppr import PhoneStats

MAX_GAUSSIANS = 32_768


def add_arguments(parser: Parser) -> None:
    parser.option(
        "--gaussians",
        0,
        "in a finished recogniser; 0 chooses from the amount of speech, up to 2048",
        type=bounded(int, 0, MAX_GAUSSIANS),
    )
    parser.option("--growth", 100, "how far it has come to that size, in per cent of the logarithm")
    for name in ("model", "data", "model_out"):
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument("accs", metavar="ACCS", nargs="+")


def run(args: Namespace) -> None:
    model, total = load_recognisers(args.model), store.load_sum(args.accs, PhoneStats)
    frames, pooled = FeatureDir(args.data).language_frames, model.languages == POOLED
    recognisers = []
    for language, each in zip(model.languages, model.recognisers, strict=True):
        speech = sum(frames.values()) if pooled else frames.get(language, 0)
        size = gaussians_a_state(each, args.gaussians, speech, pooled) ** min(max(args.growth / 100, 0), 1)
        recognisers.append(reestimate(each, total.of(language, each), max(round(size), each.gmms.gaussians)))
    store.save(args.model_out, replace(model, recognisers=tuple(recognisers)))
    log(f"{sum(each.gmms.weights.size for each in recognisers)} Gaussians; {total.summary()}")
