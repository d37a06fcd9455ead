"""Mocks of the published corpora's layouts, and a reader of the lists made from them."""

import csv
from collections import defaultdict

import soundfile


def put(path, content="", encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode(encoding))
    return path


def put_audio(path, samples, container, subtype):
    soundfile.write(put(path), samples, 8000, subtype, format=container)
    return path


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def speakers_in_two_splits(rows):
    splits = defaultdict(set)
    for row in rows:
        splits[row["speaker"]].add(row["split"])
    return [speaker for speaker, its in splits.items() if len(its) > 1]
