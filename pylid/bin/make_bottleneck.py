"""Write a front end on the built-in network, or on one from local/make_network.sh. It holds the weights.

Example:
  pylid make-bottleneck exp/bn/final.mdl
  pylid make-bottleneck --pooled=true --network=my_network/network.mdl exp/bn-pooled/final.mdl
"""

from argparse import Namespace

from pylid.data import store
from pylid.data.builtin import NETWORK
from pylid.frontend.bottleneck import BottleneckEncoder
from pylid.frontend.encoder import EncoderFeatures
from pylid.options import Parser
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--network", "", "your own network.mdl", metavar="FILE")
    parser.option("--pooled", False, "give a row of pooled units a window, in place of bottleneck features")
    parser.add_argument("extractor", metavar="EXTRACTOR")


def run(args: Namespace) -> None:
    encoder = store.load(args.network or NETWORK, BottleneckEncoder)
    extractor = EncoderFeatures(encoder, args.pooled)
    store.save(args.extractor, extractor)
    log(
        f"{args.network or 'the built-in network'} ({encoder.sha256[:8]}): {extractor.dimension} values a row"
    )
