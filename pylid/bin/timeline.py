"""Say which language is spoken when, in recordings of any length.

AUDIO is what `identify` takes. A TextGrid, an ELAN file or Audacity's labels describe one recording, so several
need --output-dir. Such a file is never overwritten, since someone may have corrected it.

Example:
  pylid timeline --format eaf --output-dir annotations exp/final.lid recordings/
"""

import os
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from pylid.bin._batch import Batch, Outcome, add_batch_options
from pylid.bin._decoding import add_decoding_options, decoder_from
from pylid.errors import PylidError
from pylid.files import atomic_write
from pylid.identifier.sides import seconds_by_language, timelines, totals
from pylid.io.annotations import DOCUMENTS, Tier, Timeline
from pylid.io.answers import Rows
from pylid.io.audio import Source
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
    elif args.format != "rttm" and len(batch.clips) > 1 and not args.output_dir:
        raise PylidError(f"--format {args.format} describes one recording; give --output-dir for several")
    elif args.output_dir or (args.output and args.format != "rttm"):
        _write_documents(args, batch, work)
    else:
        batch.write(
            work, lambda outcomes: (_document(args.format, each) for each in outcomes), args.switch_penalty
        )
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


def _document(form: str, outcome: Outcome, folder: Path | None = None) -> str:
    name, source, result = outcome
    if isinstance(result, PylidError):
        return ""
    audio = Path(source.location) if not source.is_command and os.path.isfile(source.location) else None  # noqa: PTH113
    tiers = [Tier(*each) for each in result["tiers"]]
    return DOCUMENTS[form].write(Timeline(name, result["seconds"], tiers, audio, folder))


def _write_documents(args: Namespace, batch: Batch, work: Work) -> None:
    paths = (
        _paths(batch, args.output_dir, DOCUMENTS[args.format].ending) if args.output_dir else [args.output]
    )
    own = dict(batch.share(zip(paths, batch.clips, strict=False)))
    missing = {path: clip for path, clip in own.items() if not path.exists()}
    if len(missing) < len(own):
        kept = next(path for path in own if path not in missing)
        log(
            f"{len(own) - len(missing)} files are there already, such as {kept}; remove any to have it made again"
        )
    for outcome, path in zip(work(missing.values()), missing, strict=True):
        if not isinstance(outcome.result, PylidError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                file.write(_document(args.format, outcome, path.parent).encode(errors="surrogateescape"))


def _paths(batch: Batch, folder: Path, ending: str) -> list[Path]:
    """The recordings' own tree and stems, which is how Praat and ELAN pair files. A clash keeps more of the name."""
    names = [PurePosixPath(os.path.abspath(name)) for name, _ in batch.clips]  # noqa: PTH100
    root = os.path.commonpath([str(name.parent) for name in names] or ["/"])
    choices = []
    for name, (key, source) in zip(names, batch.clips, strict=True):
        whole = name.relative_to(root)
        is_key = not source.location.endswith(
            PurePosixPath(key).name
        )  # Kaldi's, in which a dot begins no ending
        part = f"{whole}-{source.start:g}-{source.end or 'end'}-{source.channel or 0}"
        choices.append([str(whole if is_key else whole.with_suffix("")), str(whole), part])
    uses = Counter(stem.casefold() for stems in choices for stem in {*stems})
    chosen = (next((stem for stem in stems if uses[stem.casefold()] == 1), stems[-1]) for stems in choices)
    return [folder / f"{stem}{ending}" for stem in chosen]
