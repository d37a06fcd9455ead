"""Synthesise a telephone corpus with espeak-ng, to try the recipe without any audio of your own.

Writes DIR/corpus.tsv, a list for each channel (DIR/landline.tsv, DIR/mobile.tsv) and 8 kHz audio.
The same options give the same files, whatever --nj.

Example:
  pylid make-demo --languages=de,nl,sv --minutes=30 demo && ./run.sh --corpus demo/corpus.tsv
"""

import argparse
import os
from pathlib import Path

from pylid.corpora.channels import CHANNELS
from pylid.corpora.demo import claim_folder, plan_speakers, synthesise, write_lists
from pylid.corpora.demo_text import check_languages
from pylid.errors import PylidError
from pylid.options import Parser, bounded
from pylid.progress import log

MOST_MINUTES = 30_000


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in text.split(",")))


def add_arguments(parser: Parser) -> None:
    minutes = bounded(float, 0, MOST_MINUTES)
    parser.option("--languages", "de,en,it,nl,fr,pl,es", "any that espeak-ng and wordfreq cover", type=_names)
    parser.option("--minutes", 12.0, "training minutes a language", type=bounded(float, 0.1, MOST_MINUTES))
    parser.option("--dev-minutes", 5.0, "dev minutes a language", type=minutes)
    parser.option("--test-minutes", 6.0, "test minutes a language", type=minutes)
    parser.option("--channels", ",".join(CHANNELS), "the channels that share those minutes", type=_names)
    parser.option("--mobile-noise", 8.0, "dB added to the mobile channel's noise", type=bounded(float, 0, 20))
    parser.option("--seed", 0, "another seed gives other speakers, words and noise", type=bounded(int, 0))
    parser.option("--nj", os.cpu_count() or 1, "clips made at once", type=bounded(int, 1, 1024))
    parser.add_argument("folder", metavar="DIR", type=Path, help="receives the lists and the audio")


def run(args: argparse.Namespace) -> None:
    if unknown := [name for name in args.channels if name not in CHANNELS]:
        raise PylidError(f"there is no channel {unknown[0]!r}; choose from {','.join(CHANNELS)}")
    check_languages(args.languages)
    minutes = {"train": args.minutes, "dev": args.dev_minutes, "test": args.test_minutes}
    speakers = list(plan_speakers(minutes, args.channels, args.seed, args.mobile_noise))
    claim_folder(args.folder)
    clips, seconds = zip(*synthesise(args.folder, args.languages, speakers, args.nj), strict=True)
    corpus = write_lists(args.folder, clips)
    log(
        f"Synthesised {len(clips)} clips, {sum(seconds) / 60:.0f} minutes, "
        f"{len(speakers)} speakers in each of {len(args.languages)} languages: {corpus}"
    )
