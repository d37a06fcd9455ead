"""The memory that a job asks for, from its program and the sizes of the files that it is given.

Figures are in MB. docs/clusters.md has the measurements; `python -m tests.benchmarks.memory` checks them on a corpus.
"""

import functools
import math
import os
from collections.abc import Sequence
from typing import NamedTuple

from pylid.experiment.models import array_bytes, gmm_shape, packed_bytes, read_index
from pylid.experiment.shell import read_lines
from pylid.systems.table import examples_for

MARGIN = 1.25  # a scheduler may kill a job that takes more than it asked for
START = 250  # with its kernels still to compile
A_CLIP = 0.0012  # its lines in the data directory's tables
# By Whisper's width, from tiny to large: its weights in float32, for a model that only names them.
WHISPER_WEIGHTS = {384: 150, 512: 290, 768: 970, 1024: 3060, 1280: 6170}


class Needs(NamedTuple):
    fixed: float = 0  # for a sample of bounded size
    a_minute: float = 8  # of the longest clip, which is held whole
    a_language: float = 0
    model_copies: float = 12  # packed for the kernels, and as statistics in float64


PHONES = Needs(a_minute=30)  # a search keeps every state's score in every frame
NEEDS = {
    "make-cepstral": Needs(fixed=60),
    "lid-init-stats": Needs(fixed=250, a_language=8),
    "pretrained-acc-stats": Needs(fixed=300),  # the covariances of bn-linear, a fold each
    "self-train": Needs(fixed=1200, a_minute=0),
    "make-report": Needs(fixed=400, a_minute=0, model_copies=3),
    "phones-grow-stats": PHONES._replace(fixed=150),
    "phones-acc-stats": PHONES,
    "pprlm-acc-stats": PHONES,
    "decode-phones": PHONES,
    "compute-scores": PHONES._replace(model_copies=6),
    "train-backend": Needs(a_minute=0, model_copies=3),
    "apply-backend": Needs(a_minute=0, model_copies=3),
}


class Corpus(NamedTuple):
    clips: int
    languages: int
    longest_minutes: float


def megabytes_for(program: str, words: Sequence[str]) -> int:
    paths = [word.rpartition("=")[2] if word.startswith("--") else word for word in words]
    paths = [f"{path}/final.mdl" if os.path.isfile(f"{path}/final.mdl") else path for path in paths]
    models = [path for path in paths if path.endswith((".mdl", ".lid")) and os.path.isfile(path)]
    statistics = [_size(path) for path in words if path.endswith(".acc") and os.path.isfile(path)]
    corpora = [_corpus(path) for path in paths if os.path.isfile(f"{path}/utt2lang")]

    needs = NEEDS.get(program, Needs())
    packed = sum(map(packed_bytes, models)) / 1e6  # used where it lies, beside a window's activations
    total = START + needs.fixed + needs.model_copies * (sum(map(_size, models)) - packed) + 1.5 * packed
    total += A_CLIP * sum(corpus.clips for corpus in corpora)
    total += needs.a_minute * max((corpus.longest_minutes for corpus in corpora), default=0)
    languages = max((corpus.languages for corpus in corpora), default=0)
    total += needs.a_language * languages
    total += 6 * max(statistics, default=0)  # the sum, the next job's, and the update's results
    total += _beyond_its_files(program, words, models, statistics, languages)
    return 100 * math.ceil(MARGIN * total / 100)


def _beyond_its_files(
    program: str, words: Sequence[str], models: list[str], statistics: list[float], languages: int
) -> float:
    if program == "check-audio":  # it holds the listing, and only a block of audio
        return A_CLIP * sum(len(read_lines(word)) for word in words if word.endswith(".listing"))
    if program == "hlda-acc-stats":  # a full covariance a Gaussian
        languages, gaussians, dimension = gmm_shape(models[0])
        return 12e-6 * languages * gaussians * dimension**2
    if program == "ehmm-acc-stats":  # a transition a pair of Gaussians
        languages, gaussians, _ = gmm_shape(models[0])
        return 27e-6 * languages * gaussians**2
    if program == "pprlm-acc-stats":
        return 0.2 * _examples(words, languages)
    if program == "pprlm-est":  # the jobs' examples are joined, not added
        return 3 * (sum(statistics) - max(statistics, default=0))
    if program == "quadratic-est":  # likewise, and a matrix over pairs of them: each is 0.0165 MB
        return sum(statistics) + 24e-6 * (sum(statistics) / 0.0165) ** 2
    if program == "quadratic-acc-stats":
        return 0.05 * _examples(words, languages)
    if program in ("compute-features", "pretrained-acc-stats"):
        return sum(_whisper(model, program == "pretrained-acc-stats") for model in models)
    return 0


def _examples(words: Sequence[str], languages: int) -> int:
    counts = [word.removeprefix("--examples=") for word in words if word.startswith("--examples=")]
    return sum(examples_for(int(count), languages) for count in counts if count.isdecimal())


def _whisper(model: str, with_covariances: bool) -> float:
    stored, fields = read_index(model)
    if stored == "Encoder":
        width, parts = fields["widths"][-2], len(fields["layers"])
        weights = min((size for most, size in WHISPER_WEIGHTS.items() if most >= width), default=6170)
    elif stored == "EncoderFeatures" and fields["encoder"]["type"] == "WhisperEncoder":
        encoder = fields["encoder"]["fields"]
        bias = encoder["whisper"]["fields"]["convolutions"][0]["fields"]["bias"]
        width, parts, weights = array_bytes(model, [bias]) // 4, len(encoder["layers"]), 0
    else:
        return 0
    return weights + (40e-6 * (parts * (4 * width) ** 2 + 2 * width**2) if with_covariances else 0)


def _size(path: str) -> float:
    return os.path.getsize(path) / 1e6


@functools.cache
def _corpus(folder: str) -> Corpus:
    labels = [line.rpartition(" ")[2] for line in read_lines(f"{folder}/utt2lang")]
    try:
        seconds = [float(line.split()[-1]) for line in read_lines(f"{folder}/utt2dur")]
    except (IndexError, ValueError):
        seconds = []  # the program itself says what is wrong with a table
    return Corpus(len(labels), len(set(labels)), max(seconds, default=0) / 60)
