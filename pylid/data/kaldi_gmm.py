"""Kaldi's DiagGmm and its accumulator. Ours keeps its sums in float64, which Kaldi also reads."""

import io
import struct
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pylid.errors import PylidError
from pylid.gmm.model import Gmms, Stats
from pylid.io import matrices
from pylid.io.filenames import open_input, open_output
from pylid.io.matrices import FormatError

Loaded = TypeVar("Loaded")
Fields = dict[str, np.ndarray]
ALL_UPDATES = 7  # Kaldi's flags for means, variances and weights
INTEGER_FIELDS = {"<VECSIZE>": "<bi", "<NUMCOMPONENTS>": "<bi", "<FLAGS>": "<bH"}


def read_gmm(place: str) -> Gmms:
    def build(fields: Fields) -> Gmms:
        with np.errstate(all="ignore"):
            variances = 1 / fields["<INV_VARS>"].astype(float)
            means = fields["<MEANS_INVVARS>"] * variances
            return Gmms(fields["<WEIGHTS>"][None], means[None], variances[None])

    return _read(place, "DiagGMM", build, "a GMM from gmm-global-est or extract-gmms")


def write_gmm(place: str, gmm: Gmms, binary: bool = True) -> None:
    precisions = 1 / gmm.variances[0].astype(float)
    fields = {
        "<GCONSTS>": gmm.constants()[0],
        "<WEIGHTS>": gmm.weights[0],
        "<MEANS_INVVARS>": gmm.means[0] * precisions,
        "<INV_VARS>": precisions,
    }
    _write(place, "DiagGMM", {token: value.astype(np.float32) for token, value in fields.items()}, binary)


def read_accs(place: str) -> Stats:
    def build(fields: Fields) -> Stats:
        counts, sums, squares = (
            fields[token][None].astype(float) for token in ("<OCCUPANCY>", "<MEANACCS>", "<DIAGVARACCS>")
        )
        if sums.ndim != 3 or sums.shape != squares.shape or sums.shape[:2] != counts.shape:
            raise ValueError("it lacks the sums for means or variances")
        return Stats(counts, sums, squares)

    return _read(place, "GMMACCS", build, "statistics from gmm-global-acc-stats")


def write_accs(place: str, stats: Stats, binary: bool = True) -> None:
    _, components, dimension = stats.sums.shape
    fields = {
        "<VECSIZE>": np.array(dimension),
        "<NUMCOMPONENTS>": np.array(components),
        "<FLAGS>": np.array(ALL_UPDATES),
        "<OCCUPANCY>": stats.counts[0],
        "<MEANACCS>": stats.sums[0],
        "<DIAGVARACCS>": stats.squares[0],
    }
    _write(place, "GMMACCS", fields, binary)


def _read(place: str, kind: str, build: Callable[[Fields], Loaded], expected: str) -> Loaded:
    with open_input(place) as source:
        content = source.read()
    binary = content.startswith(matrices.BINARY)
    file = io.BytesIO(content.removeprefix(matrices.BINARY))
    try:
        if matrices.read_token(file) != f"<{kind}>".encode():
            raise FormatError(f"it does not begin with <{kind}>")
        fields = {}
        while (token := matrices.read_token(file).decode(errors="replace")) != f"</{kind}>":
            if not token:
                raise FormatError("it is cut short")
            if token in INTEGER_FIELDS:  # skipped: the arrays' shapes say as much
                if binary:
                    file.read(struct.calcsize(INTEGER_FIELDS[token]))
                else:
                    matrices.read_token(file)
            else:
                fields[token] = matrices.read_binary(file) if binary else matrices.read_text(file)
                if token != "<GCONSTS>" and not np.isfinite(fields[token]).all():
                    raise FormatError("it holds NaN or infinite values")
        return build(fields)
    except (FormatError, ValueError, KeyError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise PylidError(f"{place}: cannot be read ({cause}); give {expected}") from None


def _write(place: str, kind: str, fields: Fields, binary: bool) -> None:
    with open_output(place) as file:
        if binary:
            file.write(matrices.BINARY)
        file.write(f"<{kind}> ".encode())
        for token, value in fields.items():
            file.write(f"{token} ".encode())
            if layout := INTEGER_FIELDS.get(token):
                size = -2 if layout == "<bH" else 4  # Kaldi negates the size of an unsigned type
                file.write(struct.pack(layout, size, value) if binary else b"%d " % value)
            else:
                file.write(matrices.encode_binary(value) if binary else matrices.encode_text(value))
        file.write(f"</{kind}> ".encode())
