"""Adapt a model to a new channel, from a small sample with language labels and no transcripts.

CORPUS is anything that run.sh takes, with a few minutes of every language of the model. A third of its
speakers set the new calibration; a test split, if it names one, is only measured.

Example:
  pylid adapt exp/final.lid my_calls.csv calls.lid
"""

from argparse import Namespace

from pylid.bin import _adaptation

add_arguments = _adaptation.add_arguments


def run(args: Namespace) -> None:
    _adaptation.adapt(args, adding=False)
