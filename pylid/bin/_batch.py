"""The clips that `identify` and `timeline` are given: listed in flat memory, shared among jobs, and journalled."""

import hashlib
import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pylid
from pylid.bin._decoding import options_from
from pylid.bin._workers import Loaded, add_cores_option, for_each
from pylid.corpora.listing import stamps_of
from pylid.corpora.reading import each_audio
from pylid.data.datadir import add_job_option
from pylid.errors import PylidError, describe
from pylid.files import atomic_write
from pylid.io.answers import say
from pylid.io.audio import AudioReader, Source
from pylid.io.journal import Journal, key_of
from pylid.io.spool import Spool
from pylid.options import Parser, channel_or_each
from pylid.progress import log, progress

LOCK_SECONDS = 5  # for the workers of a killed run to follow it


class Outcome(NamedTuple):
    name: str
    source: Source
    result: Any  # plain data, or the PylidError that says why there is none


def add_batch_options(parser: Parser) -> None:
    add_cores_option(parser)
    add_job_option(parser)
    text = "write here when all is done; the same command goes on where it was killed"
    parser.option(
        "--output", None, text, type=lambda name: None if name == "-" else Path(name), metavar="FILE"
    )
    text = "a side of a call, from 0, or `each`; by default they are mixed"
    parser.option("--channel", None, text, type=channel_or_each)
    parser.add_argument("audio", metavar="AUDIO", nargs="+")


class Batch:
    def __init__(self, program: str, args: Namespace) -> None:
        if args.audio.count("-") > 1:
            raise PylidError("standard input can be read only once; give `-` once")
        self._program, self._args, self.failures = program, args, 0
        self.clips, self._unlisted = Spool[tuple[str, Source]](), list[Outcome]()  # of all the jobs
        for argument in args.audio:
            try:
                self.clips.extend(each_audio(argument))
            except (PylidError, OSError) as error:
                self._unlisted.append(Outcome(argument, Source(argument), self.report(error)))
        # From all the jobs' clips, so that their tables have the same columns.
        self.has_sides = args.channel == "each" or (
            args.channel is None and any(source.channel for _, source in self.clips)
        )
        self.has_segments = any(source.is_segment for _, source in self.clips)

    def report(self, error: Exception) -> PylidError:
        self.failures += 1
        log(f"pylid {self._program}: error: {describe(error)}")
        return PylidError(describe(error))

    def share(self, items: Iterable[Any]) -> Iterator[Any]:
        """This job's, of an item for each clip. The jobs' outputs join in order."""
        index, count = self._args.job
        return islice(items, len(self.clips) * (index - 1) // count, len(self.clips) * index // count)

    def outcomes(
        self,
        read: Callable[[AudioReader, Source], Loaded],
        answer: Callable[[Loaded], Any],
        warm_up: Callable[[], object],
        clips: Iterable[tuple[str, Source]],
    ) -> Iterator[Outcome]:
        """In order, for those clips. A failure is reported as it comes."""
        chosen = Spool(clips)
        results = for_each(read, answer, Spool(source for _, source in chosen), self._args.nj, warm_up)
        for result, (name, source) in zip(results, progress(chosen, "clips", len(chosen)), strict=True):
            yield Outcome(name, source, self.report(result) if isinstance(result, PylidError) else result)

    def write(
        self,
        work: Callable[[Iterable[tuple[str, Source]]], Iterator[Outcome]],
        texts: Callable[[Iterable[Outcome]], Iterable[str]],
        settings: object = None,
    ) -> None:
        """The text of this job's outcomes, on standard output as they come, or in --output once all have."""
        unlisted, output = self._unlisted * (self._args.job[0] == 1), self._args.output
        if not output:
            for text in texts(chain(unlisted, work(self.share(self.clips)))):
                say(text)
            return
        if self._unlisted and output.exists():
            raise PylidError(f"{output} stays as it was, since the new one would lack those clips")
        with _journal_of(output) as journal:
            common = _digest(pylid.__version__, _model_digest(self._args.model))
            common = _digest(common, options_from(self._args), self._args.channel, settings)
            own = self.share(self.clips)
            plan = Spool((name, source, _key(self._program, source, common)) for name, source in own)
            if not journal.may_hold(key for *_, key in plan):
                raise PylidError(
                    f"{output}: is another job's, or is about other audio; choose another --output"
                )
            missing = Spool(clip for clip in plan if clip[2] not in journal)
            if len(missing) < len(plan):
                log(f"{len(plan) - len(missing)} of {len(plan)} clips were answered before")
            fresh = Spool[Outcome]()
            for outcome, (*_, key) in zip(work(clip[:2] for clip in missing), missing, strict=True):
                if key and not isinstance(outcome.result, PylidError):  # a failure is tried again
                    journal.add(key, outcome.result)
                fresh.extend([outcome])
            new = iter(fresh)
            every = (
                Outcome(name, source, journal[key]) if key in journal else next(new)
                for name, source, key in plan
            )
            with atomic_write(output) as file:
                file.writelines(
                    text.encode(errors="surrogateescape") for text in texts(chain(unlisted, every))
                )


@contextmanager
def _journal_of(output: Path) -> Iterator[Journal]:
    from pylid.experiment.lock import lock

    path = output.with_name(f"{output.name}.journal")
    if output.exists() and not output.is_file():
        raise PylidError(f"{output}: is no plain file; name one, or leave --output out")
    if output.exists() and output.stat().st_size and not path.exists():
        raise PylidError(
            f"{output}: exists, and no earlier run wrote it; remove it, or choose another --output"
        )
    with path.open("a+b") as file:
        try:
            lock(file.fileno(), str(path), LOCK_SECONDS)
        except PylidError:
            raise PylidError(
                f"another run is writing {output}; give each job an --output of its own"
            ) from None
        yield Journal(file)


def _model_digest(model: str) -> str:
    """Of its file, or of a checkpoint's folder or name."""
    from pylid.data.checkpoint import sha256_of

    files = sorted(filter(Path.is_file, Path(model).iterdir() if Path(model).is_dir() else [Path(model)]))
    return sha256_of(files) if files else model


def _key(program: str, source: Source, settings: str) -> str:
    """Empty for a pipe, whose audio may be anything next time."""
    stamps = stamps_of(source)
    if source.location in ("-", "/dev/stdin") or not (stamps or source.is_command):
        return ""
    folder = not source.location.startswith("/") and os.getcwd()  # noqa: PTH109
    return key_of(_digest(program, source, folder), _digest(settings, stamps))


def _digest(*parts: object) -> str:
    return hashlib.sha1(repr(parts).encode()).hexdigest()[:20]
