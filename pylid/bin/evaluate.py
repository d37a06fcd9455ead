"""Measure a model on labelled audio: error, EER, Cavg and Cllr, as exp/results.tsv has them.

CORPUS is anything that run.sh takes. If it has a test split, only that is used. Clips in a language that the model
lacks, or that --languages excludes, are out of set. `--system all` measures every system. Standard error gets a table
of the share of clips that are answered at each threshold, and of their error; --unknown shows there alone.

Example:
  pylid evaluate --unknown true exp/final.lid new_calls.csv
"""

from argparse import Namespace
from dataclasses import replace

import numpy as np

import pylid
from pylid.answers import UNKNOWN
from pylid.backend.trials import Trial
from pylid.bin._decoding import add_decoding_options, options_from
from pylid.bin._workers import add_cores_option, for_each
from pylid.corpora.labels import spell_labels
from pylid.corpora.reading import read_corpus
from pylid.errors import PylidError
from pylid.frontend.speech import Speech
from pylid.identifier.decoder import Decision, Decoder, Raw
from pylid.identifier.identification import Identification
from pylid.options import Parser, bounded
from pylid.progress import log, progress
from pylid.report.results import RESULT_COLUMNS, WHOLE_CLIPS, Result, percent, results_of
from pylid.report.text import aligned
from pylid.report.thresholds import threshold_table


def add_arguments(parser: Parser) -> None:
    add_decoding_options(parser)
    add_cores_option(parser)
    parser.option(
        "--channel", None, "a side of each call, from 0; by default as listed", type=bounded(int, 0)
    )
    parser.option("--split", "", "use this split of the corpus", choices=("train", "dev", "test", "all"))
    parser.add_argument("corpus", metavar="CORPUS")


def run(args: Namespace) -> None:
    model, options = pylid.load(args.model), options_from(args)
    clips = read_corpus(args.corpus)
    main = Decoder(model, replace(options, system=None) if args.system == "all" else options)
    systems = model.systems if args.system == "all" else (main.system,)
    decoders = [Decoder(model, replace(options, system=system)) for system in systems]
    split = args.split or ("test" if any(clip.split == "test" for clip in clips) else "all")
    clips = [clip for clip in clips if split in ("all", clip.split)]
    labels, decider = spell_labels((clip.language for clip in clips), model.languages), main.decider
    if not set(labels.values()) & set(decider.languages):
        raise PylidError(
            f"{args.corpus}: has no clip (split: {split}) in the model's {', '.join(decider.languages)}; "
            "check its labels"
        )
    if len(decider.languages) < 2:
        raise PylidError("one language leaves nothing to measure; allow two or more")

    def score(speech: Speech) -> tuple[int, list[Decision]]:
        features, raw = model.features(speech), Raw()
        return speech.frames, [decoder.weigh(features, speech.seconds, raw) for decoder in decoders]

    trials, rows, answers, failures = [], [], [], []
    sources = [
        clip.source if args.channel is None else replace(clip.source, channel=args.channel) for clip in clips
    ]
    results = for_each(model.read_speech, score, sources, args.nj, lambda: score(model.any_speech()))
    for result, clip in zip(results, progress(clips, "clips", len(clips)), strict=True):
        if isinstance(result, PylidError):
            failures.append(f"\n  {result}")
            continue
        frames, decisions = result
        name, priors = (
            clip.source.name,
            decider.log_priors if frames else 0.0,
        )  # equal scores name no language
        trials.append(Trial(name, labels[clip.language], clip.speaker or name, frames, clip.condition))
        rows.append([each.log_likelihoods[decider.columns] + priors for each in decisions])
        answer = decisions[systems.index(main.system)].answer
        answers.append(replace(answer, probabilities={}, llrs={}))
    if failures:
        raise PylidError(
            f"{args.corpus}: {len(failures)} clips cannot be read; repair or remove them:{''.join(failures)}"
        )
    scores = dict(zip(systems, np.stack(rows, axis=1), strict=True))
    measured = list(results_of(split, decider.languages, trials, scores))
    print("\t".join(RESULT_COLUMNS))
    for each in measured:
        print("\t".join(each.row()), flush=True)
        if out_of_set := (~each.in_set).sum():
            log(f"{out_of_set} clips out of set; open-set Cavg {percent(each.evaluation.open_set_cavg())}")
    whole = next(each for each in measured if (each.system, each.duration) == (main.system, WHOLE_CLIPS))
    log(where_to_work(whole, answers))


def where_to_work(result: Result, answers: list[Identification]) -> str:
    named = np.array([answer.language for answer in answers])
    sureness = np.where(named == UNKNOWN, 0, [answer.probability for answer in answers])
    wrong = named != [trial.language for trial in result.trials]
    table = aligned(threshold_table(sureness, wrong, result.in_set))
    return f"\n{result.system}: the clips that get a language with at least this probability\n{table}"
