"""Recognise the phones of a data directory's clips, each with its language's recogniser or with the seed.

TEXT receives a key and its phones a line. An alignment has a phone's number for each frame of speech.

Example:
  pylid decode-phones --ctm=dev.ctm --alignments=ark,t:ali.txt exp/seed/final.mdl data/dev dev.txt
"""

from argparse import Namespace
from contextlib import ExitStack
from dataclasses import replace

from pylid.data.datadir import add_job_option
from pylid.data.featuredir import FeatureDir, share
from pylid.data.phonefiles import Transcripts, ctm_lines, load_recognisers
from pylid.files import atomic_write, write_lines
from pylid.hmm.recogniser import zero_gram
from pylid.io.tables import Script, TableWriter
from pylid.options import Parser
from pylid.progress import log, progress
from pylid.systems.ppr import FEATURES


def add_arguments(parser: Parser) -> None:
    add_job_option(parser)
    parser.option("--language", "", "decode every clip with this language's recogniser")
    parser.option("--zero-gram", False, "let any phone follow any other equally")
    parser.option("--transcripts", "", "align the clips that this file transcribes", metavar="FILE")
    parser.option("--alignments", "", "write alignments", metavar="WSPECIFIER")
    parser.option("--ctm", "", "write each phone's start and length in its clip", metavar="FILE")
    parser.option(
        "--phones", "", "write the numbers of the phones: recogniser, phone, number", metavar="FILE"
    )
    for name in ("model", "data", "text"):
        parser.add_argument(name, metavar=name.upper())


def run(args: Namespace) -> None:
    model, data = load_recognisers(args.model), FeatureDir(args.data)
    transcripts = Transcripts(args.transcripts)
    if args.zero_gram:
        free = (replace(each, bigram=zero_gram(len(each.phones))) for each in model.recognisers)
        model = replace(model, recognisers=tuple(free))
    clips, lines, count = share(data.clips, args.job), [], 0
    with ExitStack() as files:
        alignments = files.enter_context(TableWriter(args.alignments)) if args.alignments else None
        ctm = files.enter_context(atomic_write(args.ctm)) if args.ctm else None
        decisions = files.enter_context(Script(str(data.path / "vad.scp"))) if ctm else {}
        for clip in progress(clips, "clips", len(clips)):
            if not clip.frames:
                lines.append(clip.key)
                continue
            recogniser = model.recogniser(args.language or clip.language)
            path = recogniser.recognise(
                data.read(clip, FEATURES), transcripts.numbered(clip, recogniser.phones)
            )
            lines.append(" ".join([clip.key, *(recogniser.phones[phone] for phone in path.phones.tolist())]))
            count += len(path.phones)
            if alignments:
                alignments.write(clip.key, path.states % path.phone_count)
            if ctm:
                rows = ctm_lines(clip.key, path, recogniser.phones, decisions[clip.key] > 0)
                ctm.writelines(f"{row}\n".encode(errors="surrogateescape") for row in rows)
    write_lines(args.text, lines)
    if args.phones:
        owners = zip(model.languages, model.recognisers, strict=True)
        write_lines(
            args.phones,
            (f"{name} {phone} {number}" for name, each in owners for number, phone in enumerate(each.phones)),
        )
    log(f"{len(clips)} clips, {count} phones")
