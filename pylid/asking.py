"""What the everyday programs share: the options of a question, and answering many clips on all cores."""

import os
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import pylid
from pylid.errors import PylidError, describe
from pylid.io.audio import Source
from pylid.options import Parser, assignment, bounded
from pylid.question import Question

Heard = TypeVar("Heard")
Result = TypeVar("Result")
CLIPS_A_BATCH = 16
_task: Any = None  # what forked workers run; they inherit it, and the model with it


def _priors(text: str) -> dict[str, float]:
    try:
        return {name: float(weight) for name, weight in map(assignment, text.split(","))}
    except (ValueError, ArgumentTypeError):
        raise ArgumentTypeError(f"expected weights such as de=3,en=1, not {text!r}") from None


def add_question(parser: Parser, cascade: bool = True) -> None:
    parser.option("--system", "", "one of the model's systems; by default the best on dev", metavar="NAME")
    parser.option("--languages", None, "choose among these only", metavar="de,en")
    parser.option("--priors", None, "relative weights; others have 1", metavar="de=3,en=1", type=_priors)
    parser.option("--unknown", False, "answer `unknown` when less sure than a threshold that was set on dev")
    parser.set_defaults(cascade=None)
    if cascade:
        text = "let the fast GMM answer when it is at least this sure"
        parser.option("--cascade", None, text, metavar="P", type=bounded(float, 0, 1))
    parser.add_argument("model", metavar="MODEL")


def question_from(args: Namespace) -> Question:
    return Question(
        pylid.load(args.model), args.system, args.languages, args.priors, args.unknown, args.cascade
    )


def add_cores_option(parser: Parser) -> None:
    parser.option("--nj", len(os.sched_getaffinity(0)), "processes", type=bounded(int, 1))


def _attempt(source: Source) -> Any:
    read, answer = _task
    try:
        heard = read(source)
    except (PylidError, OSError) as error:
        return PylidError(describe(error))
    return answer(heard)


def for_each(
    read: Callable[[Source], Heard], answer: Callable[[Heard], Result], sources: Sequence[Source], cores: int
) -> Iterator[Result | PylidError]:
    """Each clip's answer in order, or why it cannot be read. A failure to answer is the model's, and ends all."""
    global _task
    _task = read, answer
    yield from map(_attempt, sources[:1])  # loads kernels and weights once, before the fork
    if cores == 1 or len(sources) < 4:
        yield from map(_attempt, sources[1:])
        return
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(min(cores, len(sources) - 1), multiprocessing.get_context("fork"))
    try:
        yield from pool.map(
            _attempt, sources[1:], chunksize=max(1, min(CLIPS_A_BATCH, len(sources) // cores // 8))
        )
    except BrokenProcessPool:
        raise PylidError(
            "a worker was killed, perhaps for lack of memory; run again with a lower --nj"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)
