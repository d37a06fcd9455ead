"""Runs the module that the first argument names, and ends as a program of pylid does."""

import importlib
import signal
import sys

from pylid.errors import PylidError, describe


def run_part(package: str, script: str) -> None:
    try:
        importlib.import_module(f"{package}.{sys.argv.pop(1)}").main()
    except (PylidError, OSError) as error:
        sys.exit(f"{script}: error: {describe(error)}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
