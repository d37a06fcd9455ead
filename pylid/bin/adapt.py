"""Adapt a model to a new channel, from a small sample with language labels, or from audio with none.

CORPUS is anything that run.sh takes, with any of the model's languages; a test split is not learnt from. The change is
checked on held-out speakers, and kept only if it helps. It ends with each language's error before and after.
The model labels the clips of --unlabelled itself, and then CORPUS may be left out.

Example:
  pylid adapt exp/final.lid my_calls.csv calls.lid
  pylid adapt --unlabelled new_calls/ exp/final.lid calls.lid
"""

from argparse import Namespace

from pylid.bin import _adaptation
from pylid.options import Parser


def add_arguments(parser: Parser) -> None:
    _adaptation.add_arguments(parser, adding=False)


def run(args: Namespace) -> None:
    _adaptation.adapt(args, adding=False)
