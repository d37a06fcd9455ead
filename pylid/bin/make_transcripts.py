"""Turn the text of a data directory's clips into phones: a key and its phones a line.

A word comes from LEXICON/<language>.txt or, for a language with no such file, from espeak-ng.
A clip with a word that is not covered gets no line, and counts as untranscribed.

Example:
  pylid make-transcripts --lexicon=lexicon data/train transcripts.txt
"""

from argparse import Namespace
from collections import defaultdict
from pathlib import Path

from pylid.data.datadir import add_job_option, job_share
from pylid.data.lexicon import espeak_lexicon, read_lexicon, transcribe, words_of
from pylid.io.keyed import read_table, write_table
from pylid.options import Parser
from pylid.progress import log, progress


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option(
        "--lexicon", "", "a folder of <language>.txt, each a word and its phones a line", metavar="LEXICON"
    )
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("transcripts", metavar="TRANSCRIPTS")


def run(args: Namespace) -> None:
    languages = read_table(args.data / "utt2lang")
    text = read_table(args.data / "text") if (args.data / "text").exists() else {}
    files = {path.stem: path for path in Path(args.lexicon).glob("*.txt")} if args.lexicon else {}
    keys = sorted(languages, key=lambda key: (languages[key], key))  # so that few jobs look up the same words
    keys = job_share(keys, (len(text.get(key, "")) for key in keys), args.job)
    sentences: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for key in keys:
        sentences[languages[key]][key] = words_of(text.get(key, ""))

    lines: dict[str, str] = {}
    for language, own in progress(sentences.items(), "languages", len(sentences)):
        words = (word for sentence in own.values() for word in sentence)
        lexicon = read_lexicon(files[language]) if language in files else espeak_lexicon(words, language)
        found = transcribe(own, lexicon)
        lines |= {key: " ".join(phones) for key, phones in found.items()}
        source = "its lexicon" if language in files else "espeak-ng"
        with_text = sum(map(bool, own.values()))
        log(f"{language}: {len(own)} clips, {with_text} with text, {len(found)} covered by {source}")
    write_table(args.transcripts, lines)
    log(f"{len(lines)} clips transcribed, {len(keys) - len(lines)} untranscribed")
