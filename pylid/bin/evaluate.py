"""Measure a model on labelled audio: error, EER, Cavg and Cllr, as exp/results.tsv has them.

CORPUS is anything that run.sh takes. If it has a test split, only that is used. Clips in a language that
the model lacks are out of set: they count in open-set Cavg alone.

Example:
  pylid evaluate --system all exp/final.lid new_calls.csv
"""

from argparse import Namespace

import numpy as np

import pylid
from pylid.backend.trials import Trial
from pylid.bin._decoding import any_speech
from pylid.bin._workers import add_cores_option, for_each
from pylid.corpora.labels import spell_labels
from pylid.corpora.reading import read_corpus
from pylid.errors import PylidError
from pylid.frontend.speech import Speech
from pylid.identifier.decoder import Decoder, DecodingOptions
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.report.results import RESULT_COLUMNS, percent, results_of


def add_arguments(parser: Parser) -> None:
    add_cores_option(parser)
    parser.option(
        "--system",
        "",
        "one of the model's systems, or `all`; by default its fusion, or else the best on dev",
        metavar="NAME",
    )
    parser.option("--split", "", "use this split of the corpus", choices=("train", "dev", "test", "all"))
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("corpus", metavar="CORPUS")


def run(args: Namespace) -> None:
    model = pylid.load(args.model)
    clips = read_corpus(args.corpus)
    decoder = Decoder(model, DecodingOptions(None if args.system == "all" else args.system))
    systems = model.systems if args.system == "all" else (decoder.system,)
    split = args.split or ("test" if any(clip.split == "test" for clip in clips) else "all")
    clips = [clip for clip in clips if split in ("all", clip.split)]
    labels = spell_labels((clip.language for clip in clips), model.languages)
    if not set(labels.values()) & set(model.languages):
        raise PylidError(
            f"{args.corpus}: has no clip (split: {split}) in the model's {', '.join(model.languages)}; check its labels"
        )

    def score(speech: Speech) -> tuple[int, np.ndarray]:
        return speech.frames, decoder.log_likelihoods(speech, systems)

    trials, rows, failures = [], [], []
    sources = [clip.source for clip in clips]
    results = for_each(model.read_speech, score, sources, args.nj, lambda: score(any_speech(decoder)))
    for result, clip in zip(results, progress(clips, "clips", len(clips)), strict=True):
        if isinstance(result, PylidError):
            failures.append(f"\n  {result}")
        else:
            frames, row = result
            name = clip.source.name
            trials.append(Trial(name, labels[clip.language], clip.speaker or name, frames, clip.condition))
            rows.append(row)
    if failures:
        raise PylidError(
            f"{args.corpus}: {len(failures)} clips cannot be read; repair or remove them:{''.join(failures)}"
        )
    print("\t".join(RESULT_COLUMNS))
    scores = dict(zip(systems, np.stack(rows, axis=1), strict=True))
    for each in results_of(split, model.languages, trials, scores):
        print("\t".join(each.row()))
        if out_of_set := (~each.in_set).sum():
            log(f"{out_of_set} clips out of set; open-set Cavg {percent(each.evaluation.open_set_cavg())}")
