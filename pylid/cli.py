"""The `pylid` command: finds a program in pylid.bin and runs it.

A program is a module with `add_arguments(parser)` and `run(args)`. Its docstring is its help.
"""

import gc
import importlib
import os
import signal
import sys

from pylid import __version__
from pylid.errors import PylidError, describe

BIN = f"{os.path.dirname(__file__)}/bin"  # noqa: PTH120  (pathlib would slow every start)
GROUPS = {
    "Using a model": "identify timeline stream serve evaluate extract-features",
    "Changing a model": "adapt add-language label-clips",
    "Running experiments": "init install-extras show summarise compare make-submission",
    "With Kaldi's names and options": "extract-segments compute-mfcc-feats add-deltas-sdc copy-feats "
    "gmm-global-get-frame-likes gmm-global-acc-stats gmm-global-sum-accs gmm-global-est",
    "Stage 0, data preparation": "make-demo prepare-corpus list-corpus check-audio make-data-dirs list-readable",
    "Stage 1, end-pointing": "make-endpointer find-speech make-cuts",
    "Stage 2, features": "make-cepstral make-bottleneck make-encoder compute-features list-features",
    "Stage 3, first models": "self-train combine-data lid-init-stats lid-acc-stats lid-est extract-gmms "
    "microphone-acc-stats pretrained-acc-stats pretrained-est quadratic-acc-stats quadratic-est",
    "Stage 4, MMI": "mmi-acc-stats mmi-est mmi-choose",
    "Stage 5, HLDA": "hlda-acc-stats hlda-est",
    "Stage 6, ergodic HMMs": "ehmm-acc-stats ehmm-est",
    "Stage 7, phone recognisers": "make-transcripts phones-init phones-grow-stats phones-acc-stats phones-est "
    "phones-adapt copy-seed decode-phones pprlm-init pprlm-acc-stats pprlm-est",
    "Stage 8, scoring and export": "compute-scores train-backend apply-backend fuse-scores make-report",
    "Adaptation and the papers' experiments": "unpack-model ehmm-rebase check-adapted subset-clips",
}


def program_names() -> list[str]:
    files = sorted(os.listdir(BIN))  # noqa: PTH208
    return [file[:-3].replace("_", "-") for file in files if file.endswith(".py") and file[0] != "_"]


def overview() -> str:
    import ast
    from pathlib import Path

    def line(name: str) -> str:
        source = Path(BIN, name.replace("-", "_") + ".py").read_text(encoding="utf-8")
        return f"  {name:28}{(ast.get_docstring(ast.parse(source)) or '').splitlines()[0]}"

    lines = ["usage: pylid PROGRAM [--name=value ...] ARGUMENTS      (pylid PROGRAM --help has an example)"]
    for title, names in GROUPS.items():
        lines += [f"\n{title}:", *map(line, names.split())]
    return "\n".join(lines)


def run_program(name: str, arguments: list[str]) -> int:
    from pylid.options import Parser

    if name not in program_names():
        raise PylidError("there is no such program; `pylid --help` lists them")
    gc.disable()  # imports make many objects and no garbage
    program = importlib.import_module("pylid.bin." + name.replace("-", "_"))
    gc.freeze()  # nor need a collection, or the last one at exit, look at them
    gc.enable()
    parser = Parser(f"pylid {name}", program.__doc__ or "")
    program.add_arguments(parser)
    status = program.run(parser.parse(arguments))
    sys.stdout.flush()
    return status or 0


def main(argv: list[str] | None = None) -> int:
    # Work is spread over jobs and threads of our own, so BLAS gets one thread.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Freeing one large block makes glibc keep its heap, and not fault it in again for every clip.
    bytes(1 << 24)
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help", "--version"):
        print(__version__ if name == "--version" else overview())
        return 0
    try:
        return run_program(name, arguments)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit flush fails again
        return 128 + signal.SIGPIPE
    except (PylidError, OSError) as error:
        print(f"pylid {name}: error: {describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
