"""Explain a file or folder that the recipe wrote; with KEY, print one entry or one system.

FILE is a model, statistics, a Kaldi GMM or matrix, an archive, a script file, a table, a data directory
or a step's folder.

Example:
  pylid show exp/final.lid
  pylid show data/dev/feats.scp KEY
  pylid show --plot clip.png data/dev KEY
"""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from pylid.data import kaldi_gmm, store
from pylid.data.datadir import read_data_dir
from pylid.errors import PylidError
from pylid.files import atomic_write
from pylid.identifier.model import Model
from pylid.io import matrices, tables
from pylid.options import Parser
from pylid.report import describe
from pylid.report.text import aligned

TEXT_LINES = 20


def add_arguments(parser: Parser) -> None:
    parser.option(
        "--plot", "", "draw a data directory's clip KEY in this PNG, SVG or PDF file", metavar="PICTURE"
    )
    parser.option(
        "--phones", "", "the CTM file for the plot; by default the data directory's own", metavar="CTM"
    )
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("key", metavar="KEY", nargs="?")


def run(args: Namespace) -> None:
    path = Path(args.file)
    if args.plot:
        plot(path, args.key, args.plot, args.phones)
    elif args.file.startswith(("ark:", "scp:", "ark,", "scp,")):
        print(*show_table(args.file, args.key), sep="\n")
    elif path.is_dir():
        print(*show_folder(path, args.key), sep="\n")
    else:
        print(*show_file(path, args.key), sep="\n")


def show_file(path: Path, key: str | None) -> Iterable[str]:
    with path.open("rb") as file:
        head = file.read(4096)
    opening = head.removeprefix(matrices.BINARY).lstrip()
    if head.startswith(b"PK\3") or path.suffix == ".lid":
        return show_stored(path, key)
    if opening.startswith(b"<DiagGMM>"):
        return describe.describe_value("in Kaldi's format", kaldi_gmm.read_gmm(str(path)))
    if opening.startswith(b"<GMMACCS>"):
        return describe.describe_value("in Kaldi's format", kaldi_gmm.read_accs(str(path)))
    if head.startswith(matrices.BINARY) or opening.startswith(b"["):
        matrix = tables.read_matrix(str(path))
        return [
            *describe.describe_value("a Kaldi matrix", matrix),
            np.array2string(matrix, precision=4, suppress_small=True),
        ]
    if path.suffix == ".ark" or b" " + matrices.BINARY in head:
        return show_table(f"ark:{path}", key)
    if path.suffix == ".scp" and path.name != "wav.scp":
        return show_table(f"scp:{path}", key)
    if b"\0" in head:
        raise PylidError(f"{path}: is nothing that the recipe writes; for audio, use `pylid identify`")
    return show_text(path, key)


def show_stored(path: Path, key: str | None) -> Iterable[str]:
    value = store.load(path, object)
    if not isinstance(value, Model):
        return describe.describe_value(path.name, value)
    if key is None:
        return describe.describe_model(value)
    if key not in value.systems:
        raise PylidError(f"{path}: has no system {key}; choose among {', '.join(value.systems)}")
    parts = {
        "scorer": value.scorers.get(key),
        "network": value.networks.get(key),
        "calibration": value.calibrations.get(key),
    }
    return describe.describe_value(key, {name: part for name, part in parts.items() if part is not None})


def show_table(specifier: str, key: str | None) -> Iterable[str]:
    if key is None:
        return describe.describe_table(tables.read_entries(specifier))
    options, place = tables.parse_specifier(specifier)
    entries = [(key, tables.Script(place)[key])] if "scp" in options else tables.read_entries(specifier)
    for name, array in entries:
        if name == key:
            return [f"{key} {matrices.encode_text(array).decode().rstrip()}"]
    raise PylidError(f"{place}: has no entry for {key}; leave the key out to see the first few")


def show_text(path: Path, key: str | None) -> Iterable[str]:
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    if path.suffix == ".html":
        return [f"A web page; open {path.resolve().as_uri()} in a browser"]
    if key is not None:
        if found := [line for line in lines if line.split(None, 1)[:1] == [key]]:
            return found
        raise PylidError(f"{path}: no line begins with {key}; leave the key out to see the first few")
    rows = [line.split("\t") for line in lines]
    if path.suffix == ".tsv" and len(set(map(len, rows))) == 1:
        return [aligned(rows)]
    return [f"Text, {len(lines)} lines", *(line[:200] for line in lines[:TEXT_LINES])]


def show_folder(path: Path, key: str | None) -> Iterator[str]:
    if (path / ".stamp").exists():
        yield "A finished step" if (path / ".done").exists() else "A step that has not finished"
        yield (path / ".stamp").read_text().rstrip()
    elif not (path / "wav.scp").exists():
        yield f"A folder that holds: {' '.join(sorted(child.name for child in path.glob('[!.]*')))}"
    elif key is None:
        yield from describe.describe_data(
            read_data_dir(path), sorted(file.name for file in path.glob("[!.]*"))
        )
    elif found := [utterance for utterance in read_data_dir(path) if utterance.key == key]:
        yield from describe.describe_value("clip", found[0])
    else:
        raise PylidError(f"{path}: has no clip {key}; its utt2lang lists them")


def read_phones(ctm: Path, key: str) -> list[tuple[float, float, str]]:
    """The start, the length and the name of each of a clip's phones."""
    try:
        rows = map(str.split, ctm.read_text(encoding="utf-8").splitlines())
        return [(float(row[2]), float(row[3]), row[4]) for row in rows if row[:1] == [key]]
    except (ValueError, IndexError):
        raise PylidError(f"{ctm}: is no CTM file; its lines are key, channel, start, length, phone") from None


def plot(data: Path, key: str | None, picture: str, ctm: str) -> None:
    from pylid.report import plots

    form = Path(picture).suffix[1:].lower()
    if key is None or not data.is_dir() or form not in ("png", "svg", "pdf"):
        raise PylidError("--plot needs a .png, .svg or .pdf name, a data directory and a clip's key")
    scripts = [tables.Script(str(data / f"{name}.scp")) for name in ("feats", "vad")]
    if any(script.is_command(key) for script in scripts):
        raise PylidError(
            f"{data}: its features of {key} come from a command, and naming a folder runs none; "
            "write them to an archive with `pylid copy-feats`"
        )
    features, voiced = (script[key] for script in scripts)
    transcript = Path(ctm) if ctm else data / "phones.ctm"
    phones = read_phones(transcript, key) if ctm or transcript.exists() else []
    with atomic_write(picture) as file:
        file.write(plots.render(plots.utterance(key, features, voiced > 0, phones), form))
