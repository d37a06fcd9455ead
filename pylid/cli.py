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
EVERYDAY = (
    "identify",
    "timeline",
    "stream",
    "serve",
    "evaluate",
    "adapt",
    "label-clips",
    "add-language",
    "show",
    "init",
)


def program_names() -> list[str]:
    files = sorted(os.listdir(BIN))  # noqa: PTH208
    return [file[:-3].replace("_", "-") for file in files if file.endswith(".py") and file[0] != "_"]


def overview() -> str:
    import ast
    from pathlib import Path

    def line(name: str) -> str:
        source = Path(BIN, name.replace("-", "_") + ".py").read_text(encoding="utf-8")
        return f"  {name:28}{(ast.get_docstring(ast.parse(source)) or '').splitlines()[0]}"

    names = program_names()
    return "\n".join(
        [
            "usage: pylid PROGRAM [--name=value ...] ARGUMENTS      (pylid PROGRAM --help has an example)",
            "\nEveryday programs:",
            *(line(name) for name in EVERYDAY if name in names),
            "\nPrograms of the recipe:",
            *(line(name) for name in names if name not in EVERYDAY),
        ]
    )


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
