"""Say which language is spoken when, in recordings of any length.

AUDIO is what `identify` takes. A TextGrid, an ELAN file or Audacity's labels describe one recording, so several
need --output-dir. Such a file is never overwritten, since someone may have corrected it.

Example:
  pylid timeline --format eaf --output-dir annotations exp/final.lid recordings/
"""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from pylid.bin._batch import Batch, Outcome, add_batch_options
from pylid.bin._decoding import add_decoding_options, decoder_from
from pylid.bin._documents import Shelf, document, short_name, without_ending
from pylid.errors import PylidError
from pylid.files import atomic_write
from pylid.identifier.sides import seconds_by_language, timelines, totals
from pylid.io.annotations import DOCUMENTS
from pylid.io.answers import Rows, say
from pylid.io.audio import Source
from pylid.io.spool import Spool
from pylid.options import Parser, bounded
from pylid.progress import log

Work = Callable[[Iterable[tuple[str, Source]]], Iterator[Outcome]]
SPAN_COLUMNS, TOTAL_COLUMNS = ["start", "end", "language", "probability"], ["language", "seconds", "share"]


def add_arguments(parser: Parser) -> None:
    add_decoding_options(parser, cascade=False)
    text = "a table, a JSON object a line, NIST's RTTM, or a file for Praat, ELAN or Audacity"
    parser.option("--format", "tsv", text, choices=("tsv", "json", *DOCUMENTS), type=str.lower)
    text = "in place of the spans, each language's seconds in each file, or in all together"
    parser.option("--totals", None, text, choices=("file", "all"))
    text = "the cost of a change of language, in nats; by default it is estimated from the recording"
    parser.option("--switch-penalty", None, text, type=bounded(float, 0), metavar="NATS")
    parser.option("--output-dir", None, "write a file for each recording here", type=Path, metavar="FOLDER")
    add_batch_options(parser)


def run(args: Namespace) -> int:
    is_table = args.format not in DOCUMENTS
    if args.totals and not is_table:
        raise PylidError("--totals gives a table; use --format tsv or json")
    if args.output_dir and (is_table or args.output):
        raise PylidError(f"--output-dir is for the formats {', '.join(DOCUMENTS)}, and replaces --output")
    decoder, batch = decoder_from(args), Batch("timeline", args)
    decoder.warm_up()  # so that a fault of the model's is not taken for a recording's
    read = partial(timelines, decoder, channel=args.channel, penalty=args.switch_penalty)
    work = partial(batch.outcomes, read, lambda found: found, lambda: None)
    if is_table:
        batch.write(work, partial(_table, args, batch), args.switch_penalty)
    elif args.output_dir:
        _fill_folder(args, batch, work)
    elif args.format == "rttm":
        batch.write(work, partial(_rttm, len(batch.clips) > 1), args.switch_penalty)
    elif len(batch.clips) > 1:
        raise PylidError(f"--format {args.format} describes one recording; give --output-dir for several")
    elif args.output and args.output.exists():
        raise PylidError(
            f"{args.output}: exists, and may have been corrected; remove it, or choose another name"
        )
    else:
        for outcome in work(batch.share(batch.clips)):
            _write(args.format, outcome, args.output)
    return 1 if batch.failures else 0


def _table(args: Namespace, batch: Batch, outcomes: Iterable[Outcome]) -> Iterator[str]:
    is_one_file = len(args.audio) == 1 and all(name == args.audio[0] for name, _ in batch.clips)
    first, last = ["file"] * (not is_one_file and args.totals != "all"), ["channel"] * batch.has_sides
    rows = Rows(args.format, [*first, *(TOTAL_COLUMNS if args.totals else SPAN_COLUMNS), *last])
    yield rows.header
    overall = dict[int | None, Counter[str]]()
    for name, _, result in outcomes:
        if isinstance(result, PylidError):
            yield rows.failure(name, result)
            continue
        for channel, spans in result["tiers"]:
            if args.totals == "all":
                overall.setdefault(channel if last else None, Counter()).update(seconds_by_language(spans))
                continue
            for fields in totals(seconds_by_language(spans)) if args.totals else spans:
                yield rows.row(dict.fromkeys(first, name) | fields | dict.fromkeys(last, channel))
    for channel, seconds in overall.items():
        yield from (rows.row(fields | dict.fromkeys(last, channel)) for fields in totals(seconds))


def _rttm(is_many: bool, outcomes: Iterable[Outcome]) -> Iterator[str]:
    for outcome in outcomes:
        name = without_ending(outcome.name, outcome.source)
        yield document("rttm", outcome, name if is_many else name.rpartition("/")[2])


def _write(form: str, outcome: Outcome, path: Path | None) -> None:
    if not path:
        say(document(form, outcome, ""))
    elif not isinstance(outcome.result, PylidError):
        with atomic_write(path) as file:
            file.write(document(form, outcome, path.stem, path.parent).encode(errors="surrogateescape"))


def _fill_folder(args: Namespace, batch: Batch, work: Work) -> None:
    args.output_dir.mkdir(parents=True, exist_ok=True)
    shelf = Shelf(args.output_dir, DOCUMENTS[args.format].ending, args.channel)
    missing, kept = Spool[tuple[str, Source, Path]](), 0
    for name, source in batch.share(batch.clips):
        try:
            path = shelf.claim(short_name(name, source, args.audio), source)
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.exists():
                kept += 1
            else:
                missing.extend([(name, source, path)])
        except OSError as error:  # such as a name that is too long
            batch.report(error)
    if kept:
        log(f"{kept} files in {args.output_dir} are there already; remove any to have it made again")
    for outcome, (*_, path) in zip(work(clip[:2] for clip in missing), missing, strict=True):
        _write(args.format, outcome, path)
