"""Copy a table of features, or one matrix, perhaps into another form.

Example:
  pylid copy-feats scp:data/dev/feats.scp ark,t:- | head
"""

import re
from argparse import Namespace
from contextlib import ExitStack

import numpy as np

from pylid.io.tables import TableWriter, read_entries, read_matrix, write_matrix
from pylid.options import Parser, bounded
from pylid.progress import log


def add_arguments(parser: Parser) -> None:
    parser.option("--binary", True, "write one matrix in binary; a table's specifier says so itself")
    parser.option("--compress", False, "use Kaldi's lossy compression in a table")
    parser.option("--compression-method", 1, "Kaldi's number for it", type=bounded(int, 1, 7))
    parser.option("--write-num-frames", "", "write each matrix's rows there", metavar="WSPECIFIER")
    parser.missing("--htk-in", False)
    parser.missing("--sphinx-in", False)
    parser.add_argument("source", metavar="RSPECIFIER|FILE")
    parser.add_argument("target", metavar="WSPECIFIER|FILE")


def run(args: Namespace) -> None:
    if not any(re.match(r"(\w+,)*(ark|scp)(,\w+)*:", name) for name in (args.source, args.target)):
        write_matrix(args.target, read_matrix(args.source), args.binary)
        log("copied 1 matrix")
        return
    with TableWriter(args.target, args.compress * args.compression_method) as table, ExitStack() as others:
        counts = args.write_num_frames and others.enter_context(TableWriter(args.write_num_frames))
        for key, array in read_entries(args.source):
            table.write(key, array)
            if counts:
                counts.write(key, np.array(len(array)))
    log(f"copied {table.count} matrices")
