"""Fit an encoder's background to the rows that `gather` wrote, and store it in OUT under that encoder's name."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pylid.backend.calibration import Calibration, DevTrials, fit_calibration
from pylid.backend.metrics import balanced_weights
from pylid.backend.training import with_unknown
from pylid.backend.unknown import Heard
from pylid.backend.whitening import spread_of
from pylid.data import store
from pylid.data.backgrounds import background_name
from pylid.frontend.encoder import EncoderFeatures
from pylid.nets.whisper_languages import CODES
from pylid.progress import log
from pylid.systems.background import Background
from pylid.systems.checkpoint import FEATURES, NAME, CheckpointSystem
from pylid.systems.pretrained import split_row

RANK = 192
HALF_WORTH_SECONDS = 3.0


def fit_background(
    languages: np.ndarray, seconds: np.ndarray, rows: np.ndarray, widths: Sequence[int]
) -> Background:
    """From each clip's language, and the (clips, versions) seconds and rows."""
    names, labels, clips = np.unique(languages, return_inverse=True, return_counts=True)
    labels, seconds = labels.repeat(rows.shape[1]), seconds.ravel()
    rows = rows.reshape(len(labels), -1).astype(np.float32)
    logits = split_row(rows, widths)[-1]
    if logits.size:
        logits -= logits.mean(axis=1, keepdims=True)
    worth = (seconds / (seconds + HALF_WORTH_SECONDS)).astype(np.float32)
    means = np.array(
        [np.average(rows[labels == at], axis=0, weights=worth[labels == at]) for at in range(len(names))]
    )
    residuals = (rows - means[labels]) * np.sqrt(worth / worth.mean())[:, None]
    spreads = tuple(spread_of(part, RANK) for part in split_row(residuals, widths)[:-1])
    # Each offset is a mean over speech in other languages, so a language needs no audio of its own to get one.
    others = balanced_weights(labels)[:, None] * np.not_equal.outer(
        names[labels], np.array(CODES[: widths[-1]], str)
    )
    offsets = (others * logits).sum(axis=0) / others.sum(axis=0)
    calibration = calibrate(offsets, names[labels], seconds, logits, len(languages)) if logits.size else None
    return Background(tuple(names.tolist()), clips, means.astype(np.float16), spreads, offsets, calibration)


def calibrate(
    offsets: np.ndarray, languages: np.ndarray, seconds: np.ndarray, logits: np.ndarray, clips: int
) -> Calibration:
    """Only the weights: a bias would favour the languages that happen to have audio here."""
    system = CheckpointSystem.of(len(offsets), offsets)
    scores = np.array([system.score({FEATURES: row[None]}) for row in logits])
    known = np.isin(languages, system.languages)
    labels = np.searchsorted(system.languages, languages[known])
    one = np.zeros(len(labels), int)  # fold, and voice: so no bias is fitted
    dev = DevTrials(labels, seconds[known], balanced_weights(labels) * clips, one, one)
    calibration = fit_calibration({NAME: scores[known]}, dev)
    calibrated = calibration.apply({NAME: scores}, seconds)
    heard, strangers = (Heard(calibrated[rows], {}, seconds[rows]) for rows in (known, ~known))
    return with_unknown(
        calibration, heard, dev, None if known.all() else strangers, round(clips * (~known).mean())
    )


def read_rows(files: Sequence[Path]) -> dict[str, np.ndarray]:
    jobs = [np.load(file) for file in files]
    return {name: np.concatenate([job[name] for job in jobs]) for name in jobs[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("extractor")
    parser.add_argument("out", type=Path)
    parser.add_argument("rows", type=Path, nargs="+")
    args = parser.parse_args()
    encoder, found = store.load(args.extractor, EncoderFeatures).encoder, read_rows(args.rows)
    background = fit_background(found["languages"], found["seconds"], found["rows"], encoder.widths)
    file = args.out / background_name(encoder.identity)
    args.out.mkdir(parents=True, exist_ok=True)
    store.save(file, background)
    log(f"Wrote {file}: {len(background.languages)} languages")
