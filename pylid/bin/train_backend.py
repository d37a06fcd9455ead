"""Fit networks, calibration, fusion and `unknown` on dev, and export every system as one model.

A scorer's FOLDER holds final.mdl and scores/dev/scores.ark; the front end of its features is
EXP/<features>/final.mdl, and the end-pointer EXP/vad/final.mdl. OUT receives each system's dev scores,
from fits that left out the speaker. A scorer with folds.mdl has such scores of train too, and is calibrated on both.

Example:
  pylid train-backend --scorer=ml=exp/ml --scorer=mmi=exp/mmi --fusion data/dev exp exp/backend/dev exp/final.lid
"""

import math
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from pylid.backend.calibration import Price
from pylid.backend.folds import voices_of
from pylid.backend.training import FUSION, NO_TRAIN, Calibrator, fit_backends
from pylid.backend.trials import Trial
from pylid.bin._unknown import Strangers, with_detectors
from pylid.data import store
from pylid.data.featuredir import FeatureDir
from pylid.data.scores import read_raw, write_spoken
from pylid.frontend.frontend import Frontend
from pylid.identifier.model import Model
from pylid.options import Parser, assignment, bounded
from pylid.progress import log
from pylid.systems import System
from pylid.systems.folds import FOLDS_FILE, Folds
from pylid.systems.pretrained import FEATURES as CHECKPOINT_FEATURES
from pylid.systems.table import cost_of, rows_of

FEW_VOICES = 3  # in dev, on average over the languages


def add_arguments(parser: Parser) -> None:
    repeated = {"action": "append", "type": assignment}
    parser.option("--scorer", None, "a trained system", metavar="NAME=FOLDER", required=True, **repeated)
    parser.option("--network", None, "a decision network on a scorer", metavar="NAME=SCORER", **repeated)
    parser.option("--unknown", "", "out-of-set examples, scored as dev is", metavar="DATA")
    parser.option("--train", "", "the clips of scores/train/scores.ark", metavar="DATA")
    parser.option("--checked", "", "write their scores out of fold, to check their labels by", metavar="ARK")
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


def reason_for_doubt(dev: FeatureDir, train: Sequence[Trial], folds: Mapping[str, Folds]) -> str:
    """Why dev cannot show whether a system has learnt voices or microphones; empty if it can."""
    voices, trained = voices_of(dev.clips), voices_of(train)
    if owners := sorted({name for each in folds.values() for name in each.own_microphones}):
        return f"microphones set apart {', '.join(owners)}"
    if shared := [name for name, own in sorted(voices.items()) if own <= trained.get(name, set())]:
        return f"dev has only train's speakers of {', '.join(shared)}"
    return "dev has few speakers" if sum(map(len, voices.values())) < FEW_VOICES * len(voices) else ""


def run(args: Namespace) -> None:
    dev, networks = FeatureDir(args.dev), dict(args.network or ())
    scorers = {
        name: store.load_with(Path(folder, "final.mdl"), "score", "a system") for name, folder in args.scorer
    }
    validated = [(name, folder) for name, folder in args.scorer if Path(folder, FOLDS_FILE).exists()]
    folds = {name: store.load(Path(folder, FOLDS_FILE), Folds) for name, folder in validated}
    train = read_raw(validated, FeatureDir(args.train), "train") if args.train and validated else NO_TRAIN
    doubt = reason_for_doubt(dev, train.trials, folds) if train.raw else ""
    languages, price = next(iter(scorers.values())).languages, price_of(scorers, networks, args.thrift)
    calibrator = Calibrator(languages, read_raw(args.scorer, dev, "dev"), train, bool(doubt))
    backends = fit_backends(calibrator, networks, args.fusion, price)
    fits, default = backends.fits, backends.default

    args.out.mkdir(parents=True, exist_ok=True)
    for name, fit in fits.items():
        write_spoken(args.out / f"{name}.ark", dev.trials, fit.of_dev)
    if args.checked and train.raw:
        write_spoken(args.checked, train.trials, calibrator.fit(train.raw).of_train)

    quick = {name: each for name, each in scorers.items() if CHECKPOINT_FEATURES not in each.feature_names}
    cascade, first = None, None
    if 0 < len(quick) < len(scorers):
        quick_price = price_of(quick, {}, args.thrift)
        cascade, first = calibrator.cascade(quick, fits[default], quick_price, args.cascade_loss / 100)
    needed = sorted({name for scorer in scorers.values() for name in scorer.feature_names})
    extractors = {name: store.load_extractor(args.exp / name / "final.mdl") for name in needed}
    frontend = Frontend(store.load_with(args.exp / "vad/final.mdl", "detect", "an end-pointer"), extractors)
    calibrations = {name: fit.calibration for name, fit in fits.items()}
    model = Model(languages, frontend, scorers, backends.networks, calibrations, default, cascade)
    others, strangers = FeatureDir(args.unknown) if args.unknown else None, None
    if others and any(clip.frames for clip in others.clips):
        strangers = Strangers(others, read_raw(args.scorer, others).raw)
    store.save(args.model, with_detectors(model, dev, folds, fits, first, strangers))

    remarks = [f"the default system is {default}"]
    if args.fusion:
        remarks.append(f"fusion uses {', '.join(calibrations[FUSION].inputs)}")
    if doubt and len(folds) < len(scorers):
        remarks.append(f"since {doubt}, only {', '.join(folds)} could be chosen")
    if backends.dev_bits[default] >= math.log2(len(languages)):
        remarks.append("warning: on held-out speakers it does no better than a guess; add speech")
    log(f"{args.model}: {'; '.join(remarks)}")
