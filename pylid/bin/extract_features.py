"""Go from audio to a model's end-pointed features in one pass, for audio outside the recipe.

MODEL is a final.lid, or a front end from stage 2, which then gets the default end-pointer.

Example:
  pylid extract-features exp/final.lid wav.scp ark:feats.ark
"""

from argparse import Namespace

from pylid.corpora.reading import find_audio
from pylid.errors import PylidError
from pylid.frontend.endpoint import EnergyEndpointer
from pylid.frontend.frontend import Frontend
from pylid.frontend.speech import RATE, WIDE_RATE
from pylid.io import store
from pylid.io.audio import AudioReader
from pylid.io.tables import TableWriter
from pylid.options import Parser
from pylid.progress import log, progress


def add_arguments(parser: Parser) -> None:
    parser.option("--stream", "feats", "which of the model's features")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument(
        "audio", metavar="AUDIO", help="a wav.scp, or anything else that `pylid identify` takes"
    )
    parser.add_argument("wspecifier", metavar="WSPECIFIER")


def run(args: Namespace) -> None:
    stored = store.load(args.model, object)
    frontend = getattr(stored, "frontend", None) or Frontend(EnergyEndpointer(), {args.stream: stored})  # type: ignore[dict-item]
    if not hasattr(extractor := frontend.extractors.get(args.stream), "extract") or extractor is None:
        raise PylidError(
            f"{args.model}: has no front end for {args.stream}; `pylid show` lists what it holds"
        )
    clips = find_audio(args.audio)
    with TableWriter(args.wspecifier) as table, AudioReader() as reader:
        for name, source in progress(clips, "clips", len(clips)):
            speech = frontend.speech(
                reader.read(source, RATE), reader.read(source, WIDE_RATE) if extractor.wide else None
            )
            table.write("_".join(name.split()), extractor.extract(speech))
    log(f"features of {table.count} clips")
