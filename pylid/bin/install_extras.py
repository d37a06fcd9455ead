"""Install the libraries of optional parts into this environment, if they are missing.

Example:
  pylid install-extras demo pretrained
"""

import re
import shlex
import subprocess
import sys
from argparse import Namespace
from importlib import metadata

from pylid.errors import PylidError
from pylid.options import Parser
from pylid.progress import log

DISTRIBUTION = "pylid-speech"


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "extras", nargs="+", choices=metadata.metadata(DISTRIBUTION).get_all("Provides-Extra")
    )


def _is_installed(requirement: str) -> bool:
    return any(metadata.distributions(name=re.split(r"[^\w.-]", requirement)[0]))


def run(args: Namespace) -> None:
    # The requirements are named, not the extra: pip would look for this package by name, and find none.
    listed = (line.partition(";") for line in metadata.requires(DISTRIBUTION) or ())
    wanted = [
        requirement.strip()
        for requirement, _, marker in listed
        if set(re.findall(r"\w+", marker)) & set(args.extras)
    ]
    if missing := [requirement for requirement in wanted if not _is_installed(requirement)]:
        log(f"Installing {', '.join(missing)}")
        if subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *missing]).returncode:
            raise PylidError(f"pip failed; install these into {sys.prefix} yourself: {shlex.join(missing)}")
