"""Teach a model new languages, without its first training data.

CORPUS is anything that run.sh takes. It holds the new languages, and a few minutes of every old one: they
are the new ones' competitors, and set the new calibration.

Example:
  pylid add-language exp/final.lid with_frisian.csv bigger.lid
"""

from argparse import Namespace

from pylid.bin import _adaptation

add_arguments = _adaptation.add_arguments


def run(args: Namespace) -> None:
    _adaptation.adapt(args, adding=True)
