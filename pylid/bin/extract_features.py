"""Go from audio to a model's end-pointed features in one pass, for audio outside the recipe.

MODEL is a final.lid, or a front end from stage 2, which then gets the end-pointer that --endpointer names.

Example:
  pylid extract-features exp/final.lid wav.scp ark:feats.ark
"""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from pylid.corpora.reading import find_audio
from pylid.data import store
from pylid.data.endpointers import KINDS, built_in_endpointer
from pylid.errors import PylidError
from pylid.frontend.frontend import Frontend
from pylid.identifier.parts import read_sound, with_weights
from pylid.io.audio import AudioReader
from pylid.io.tables import TableWriter
from pylid.options import Parser
from pylid.progress import log, progress


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--features",
        "--stream",
        default="feats",
        metavar="NAME",
        help="which of the model's (default: feats)",
    )
    parser.option("--endpointer", KINDS[0], "for a front end from stage 2", choices=KINDS)
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "audio", metavar="AUDIO", help="a wav.scp, or anything else that `pylid identify` takes"
    )
    parser.add_argument("wspecifier", metavar="WSPECIFIER")


def load_frontend(path: str, name: str, endpointer: str) -> Frontend:
    """With those features alone."""
    stored: Any = store.load(path, object)
    if store.is_extractor(stored):
        return Frontend(built_in_endpointer(endpointer), {name: stored})
    if not hasattr(stored, "frontend") or name not in stored.frontend.extractors:
        raise PylidError(f"{path}: has no front end for {name}; `pylid show` lists what it holds")
    return replace(stored.frontend, extractors={name: stored.frontend.extractors[name]})


def run(args: Namespace) -> None:
    frontend, clips = load_frontend(args.model, args.features, args.endpointer), find_audio(args.audio)
    extractor = with_weights(frontend.extractors[args.features])
    with TableWriter(args.wspecifier) as table, AudioReader() as reader:
        for name, source in progress(clips, "clips", len(clips)):
            speech = read_sound(reader, source, frontend.wide).speech(frontend.endpointer)
            table.write("_".join(name.split()), extractor.extract(speech))
    log(f"features of {table.count} clips")
