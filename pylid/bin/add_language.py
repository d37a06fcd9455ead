"""Teach a model or a Whisper checkpoint new languages from their own clips, or cut it down to some.

CORPUS is anything that run.sh takes; a test split is not learnt from. With the new languages alone, the systems that
cannot grow without their competitors' audio are left out. With a few minutes of every old language too, all grow.
With --keep, CORPUS may be left out.

Example:
  pylid add-language --keep de,en,nl openai/whisper-base frisian.csv four.lid
"""

from argparse import Namespace

from pylid.bin import _adaptation
from pylid.options import Parser


def add_arguments(parser: Parser) -> None:
    _adaptation.add_arguments(parser, adding=True)


def run(args: Namespace) -> None:
    _adaptation.adapt(args, adding=True)
