"""Fit networks, calibration, fusion and `unknown` on dev, and export every system as one model.

A scorer's FOLDER holds final.mdl and scores/dev/scores.ark; the front end of its features is
EXP/<features>/final.mdl, and the end-pointer EXP/vad/final.mdl. OUT receives each system's dev scores,
from fits that left out the speaker.

Example:
  pylid train-backend --scorer=ml=exp/ml --scorer=mmi=exp/mmi --fusion data/dev exp exp/backend/dev exp/final.lid
"""

import math
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from pylid.backend.calibration import Price
from pylid.backend.training import FUSION, cascade_into, fit_backends
from pylid.bin._unknown import Strangers, with_detectors
from pylid.data import store
from pylid.data.featuredir import FeatureDir
from pylid.data.scores import read_scores, write_scores
from pylid.frontend.frontend import Frontend
from pylid.identifier.model import Model
from pylid.options import Parser, assignment, bounded
from pylid.progress import log
from pylid.systems import System
from pylid.systems.pretrained import FEATURES as CHECKPOINT_FEATURES
from pylid.systems.table import cost_of, rows_of


def add_arguments(parser: Parser) -> None:
    repeated = {"action": "append", "type": assignment}
    parser.option("--scorer", None, "a trained system", metavar="NAME=FOLDER", required=True, **repeated)
    parser.option("--network", None, "a decision network on a scorer", metavar="NAME=SCORER", **repeated)
    parser.option("--unknown", "", "out-of-set examples, scored as dev is", metavar="DATA")
    parser.option("--fusion", False, "add the system `fusion`")
    parser.option(
        "--thrift", 0.1, "the power of the time by which a loss is multiplied", type=bounded(float, 0, 1)
    )
    parser.option(
        "--cascade-loss",
        1.0,
        "the points of error that a cascade into Whisper may add",
        type=bounded(float, 0, 100),
    )
    for name in ("dev", "exp", "out", "model"):
        parser.add_argument(name, metavar=name.upper(), type=Path)


def price_of(scorers: Mapping[str, System], networks: Mapping[str, str], thrift: float) -> Price:
    """A user who names a checkpoint has chosen to pay for it, so its time counts whether it is used or not."""
    rows = {row.name: row for row in rows_of(scorers)}
    paid_for = {name for name, row in rows.items() if row.features == CHECKPOINT_FEATURES}

    def price(names: Sequence[str]) -> float:
        running = paid_for | {networks.get(name, name) for name in names}
        return cost_of([row for name, row in rows.items() if name in running]) ** thrift

    return price


def raw_scores(scorers: Sequence[tuple[str, str]], data: FeatureDir, name: str) -> dict[str, np.ndarray]:
    trials = data.trials
    return {
        scorer: read_scores(Path(folder, "scores", name, "scores.ark"), trials) for scorer, folder in scorers
    }


def run(args: Namespace) -> None:
    dev = FeatureDir(args.dev)
    trials, raw = dev.trials, raw_scores(args.scorer, dev, "dev")
    scorers = {
        name: store.load_with(Path(folder, "final.mdl"), "score", "a system") for name, folder in args.scorer
    }
    languages = next(iter(scorers.values())).languages
    networks = dict(args.network or ())
    price = price_of(scorers, networks, args.thrift)
    backends = fit_backends(raw, trials, languages, networks, args.fusion, price)

    needed = sorted({name for scorer in scorers.values() for name in scorer.feature_names})
    extractors = {name: store.load_extractor(args.exp / name / "final.mdl") for name in needed}
    frontend = Frontend(store.load_with(args.exp / "vad/final.mdl", "detect", "an end-pointer"), extractors)
    default = backends.best(price)
    args.out.mkdir(parents=True, exist_ok=True)
    for name, scores in backends.dev_scores.items():
        write_scores(args.out / f"{name}.ark", trials, scores)
    quick = {name: each for name, each in scorers.items() if CHECKPOINT_FEATURES not in each.feature_names}
    spoken = [trial.frames > 0 for trial in trials]
    held_out: dict[str | None, np.ndarray] = {
        name: each[spoken] for name, each in backends.dev_scores.items()
    }
    cascade = None
    if 0 < len(quick) < len(scorers):
        slow, quick_raw = backends.dev_scores[default], {name: raw[name] for name in quick}
        quick_price = price_of(quick, {}, args.thrift)
        cascade, held_out[None] = cascade_into(
            slow, quick_raw, trials, languages, quick_price, args.cascade_loss / 100
        )
    model = Model(languages, frontend, scorers, backends.networks, backends.calibrations, default, cascade)
    others = FeatureDir(args.unknown) if args.unknown else None
    has_speech = others and any(clip.frames for clip in others.clips)
    strangers = (
        Strangers(others, raw_scores(args.scorer, others, others.path.name))
        if others and has_speech
        else None
    )
    store.save(args.model, with_detectors(model, dev, held_out, strangers))
    fused = f"; fusion uses {', '.join(backends.calibrations[FUSION].inputs)}" if args.fusion else ""
    is_weak = backends.dev_bits[default] >= math.log2(len(languages))
    warning = "; warning: on held-out speakers it does no better than a guess; add speech" if is_weak else ""
    log(f"{args.model}: the default system is {default}{fused}{warning}")
