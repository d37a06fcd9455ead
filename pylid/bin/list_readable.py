"""Print those clips of a listing whose audio can be read now.

Stage 0 tries the clips that it skipped with this, since a decoder may have been installed meanwhile.

Example:
  pylid list-readable exp/data/skipped
"""

from argparse import Namespace

from pylid.corpora.findings import examine
from pylid.corpora.listing import read_listing
from pylid.options import Parser


def add_arguments(parser: Parser) -> None:
    parser.add_argument("listing", metavar="LISTING", help="from `pylid make-data-dirs --skipped`")


def run(args: Namespace) -> None:
    sources = [clip.source for _, clip in read_listing(args.listing)]
    for source, finding in zip(sources, examine(sources), strict=True):
        if not finding.problem:
            print(source.name.encode(errors="backslashreplace").decode())
