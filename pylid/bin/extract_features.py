"""Go from audio to a model's end-pointed features in one pass, for audio outside the recipe.

MODEL is a final.lid, or a front end from stage 2, which then gets the default end-pointer.

Example:
  pylid extract-features exp/final.lid wav.scp ark:feats.ark
"""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from pylid.corpora.reading import find_audio
from pylid.data import store
from pylid.errors import PylidError
from pylid.frontend.endpoint import EnergyEndpointer
from pylid.frontend.frontend import Frontend
from pylid.io.audio import AudioReader
from pylid.io.tables import TableWriter
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.rates import RATE, WIDE_RATE


def add_arguments(parser: Parser) -> None:
    parser.option("--stream", "feats", "which of the model's features")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "audio", metavar="AUDIO", help="a wav.scp, or anything else that `pylid identify` takes"
    )
    parser.add_argument("wspecifier", metavar="WSPECIFIER")


def load_frontend(path: str, stream: str) -> Frontend:
    """With that stream alone."""
    stored: Any = store.load(path, object)
    if hasattr(stored, "extract"):
        return Frontend(EnergyEndpointer(), {stream: stored})
    if not hasattr(stored, "frontend") or stream not in stored.frontend.extractors:
        raise PylidError(f"{path}: has no front end for {stream}; `pylid show` lists what it holds")
    return replace(stored.frontend, extractors={stream: stored.frontend.extractors[stream]})


def run(args: Namespace) -> None:
    frontend, clips = load_frontend(args.model, args.stream), find_audio(args.audio)
    rates = (RATE, WIDE_RATE) if frontend.wide else (RATE,)
    with TableWriter(args.wspecifier) as table, AudioReader() as reader:
        for name, source in progress(clips, "clips", len(clips)):
            speech = frontend.speech(*(reader.read(source, rate) for rate in rates))
            table.write("_".join(name.split()), frontend.extractors[args.stream].extract(speech))
    log(f"features of {table.count} clips")
