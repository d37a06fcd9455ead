"""Label the clips of UNLABELLED in a few rounds, and check on held-out speakers whether learning from them helps.

In OUT, scores.ark has each clip's (rounds, languages) cosines, rounds.tsv each round's held-out error, and labels.tsv
each clip's language or why it has none. utt2lang has the model-labelled clips, or nothing if they do not help.

Example:
  pylid self-train --front-end=exp/bn-pooled --apart=data/test data/train data/dev data/train.unlabelled out
"""

from argparse import Namespace
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pylid.backend.metrics import best_scale
from pylid.backend.trials import Trial
from pylid.backend.whitening import unit
from pylid.corpora.labels import MODEL_LABELLED
from pylid.data import store
from pylid.data.backgrounds import view_of
from pylid.data.datadir import read_sources
from pylid.data.featuredir import FeatureDir
from pylid.data.lessons import Lessons
from pylid.errors import PylidError
from pylid.hashing import stable_hash
from pylid.io.keyed import write_table
from pylid.io.tables import TableWriter
from pylid.options import Parser, bounded
from pylid.progress import log
from pylid.report.before_and_after import Outcomes, helps, is_clear, outcomes
from pylid.report.text import write_tsv
from pylid.systems.self_training import (
    BATCH_CLIPS,
    NO_LABEL,
    Round,
    changes_language,
    near_copies,
    self_train,
)
from pylid.systems.sketch import Sketch, View, language_sums

MOST_CLIPS = 10_000  # on each side


def add_arguments(parser: Parser) -> None:
    repeated = {"action": "append", "type": Path}
    parser.option(
        "--front-end", None, "its pooled rows are used", metavar="FOLDER", required=True, **repeated
    )
    parser.option("--apart", None, "no copy of its clips is used", metavar="DATA", **repeated)
    parser.option("--rounds", 4, "of labelling", type=bounded(int, 1, 100))
    for name in ("train", "dev", "unlabelled", "out"):
        parser.add_argument(name, metavar=name.upper(), type=Path)


def pooled_rows(data: FeatureDir, clips: Sequence[Trial], views: Sequence[View]) -> list[np.ndarray]:
    return [np.array([data.read(clip, view.features).mean(axis=0) for clip in clips]) for view in views]


class Teacher:
    """The labelled clips."""

    def __init__(self, lessons: Lessons, views: Sequence[View]) -> None:
        self.languages, self.views = lessons.languages, views
        self._clips = lessons.sample(max(MOST_CLIPS // len(self.languages), 2))
        self._rows = [lessons.pooled(self._clips, view.features) for view in views]
        self._labels = np.array([self.languages.index(clip.language) for clip in self._clips])
        self._folds = np.array([lessons.folds[clip.key] for clip in self._clips])
        # A lone speaker's clips are best named by the voice, which other speakers can only blur.
        self._can_judge = np.array([lessons.voices[clip.language] > 1 for clip in self._clips])
        self.has_judges = 2 * sum(count > 1 for count in lessons.voices.values()) >= len(self.languages)

    def fit(self, without_fold: int | None = None) -> tuple[Sketch, np.ndarray]:
        """A sketch, and the sums of the languages' directions in it."""
        kept = self._folds != without_fold
        rows, labels = [each[kept] for each in self._rows], self._labels[kept]
        voices = len({self._clips[at].speaker for at in np.flatnonzero(kept)})
        sketch = Sketch.fit(self.languages, self.views, rows, labels, voices)
        return sketch, language_sums(sketch.directions(rows), labels, len(self.languages))

    def held_out(self, unlabelled: Sequence[np.ndarray], count: int) -> list[Outcomes]:
        """Before the first round and after each. Every fold labels the clips for itself."""
        scores = np.zeros((1 + count, len(self._labels), len(self.languages)))
        for fold in np.unique(self._folds[self._can_judge]).tolist():
            (sketch, known), own = self.fit(fold), self._folds == fold
            clips, tested = (
                sketch.directions(unlabelled),
                sketch.directions([each[own] for each in self._rows]),
            )
            added = [
                language_sums(clips, each.labels, len(known))
                for each in self_train(sketch, known, clips, count)
            ]
            scores[:, own] = [tested @ unit(known + each).T for each in (0, *added)]
        labels = self._labels[self._can_judge]
        truth = [self.languages[label] for label in labels]
        return [
            outcomes(truth, self.languages, each * best_scale(each, labels))
            for each in scores[:, self._can_judge]
        ]


def find_copies(
    sketch: Sketch, pool: FeatureDir, clips: Sequence[Trial], apart: Sequence[Path], views: Sequence[View]
) -> set[Trial]:
    """The clips that a held-out set has in another format, which no checksum shows."""
    if not clips:
        return set()
    spoken = ((data, [clip for clip in data.clips if clip.frames]) for data in map(FeatureDir, apart))
    batches = (
        sketch.directions(pooled_rows(data, own[start : start + BATCH_CLIPS], views))
        for data, own in spoken
        for start in range(0, len(own), BATCH_CLIPS)
    )
    return set(compress(clips, near_copies(sketch.directions(pooled_rows(pool, clips, views)), batches)))


class Verdict(NamedTuple):
    is_kept: bool
    reason: str
    errors: list[str]  # on held-out speakers, before the first round and after each


def judge(teacher: Teacher, rows: Sequence[np.ndarray], rounds: Sequence[Round]) -> Verdict:
    if not teacher.has_judges:
        is_ours = rounds[-1].is_mostly_ours
        reason = (
            f"too few speakers to check on, and {'most' if is_ours else 'too few'} clips fit the languages"
        )
        return Verdict(is_ours, reason, ["-"] * (1 + len(rounds)))
    results = teacher.held_out(rows, len(rounds))
    errors = [f"{100 * each.wrong.mean():.1f}" for each in results]
    reason = f"the error on held-out speakers goes from {errors[0]}% to {errors[-1]}%"
    before, after = results[0], results[-1]
    # Among close languages, a few clips that move to the wrong one can hide a real gain in the probabilities.
    return Verdict(helps(before, after) or is_clear(before.wrong.astype(float) - after.wrong), reason, errors)


def write_rounds(out: Path, clips: Sequence[Trial], rounds: Sequence[Round], errors: Sequence[str]) -> None:
    with TableWriter(f"ark:{out}/scores.ark") as table:
        for row, clip in sorted(enumerate(clips), key=lambda pair: pair[1].key):
            table.write(clip.key, np.array([each.cosines[row] for each in rounds]))
    counts = [0, *(np.count_nonzero(each.labels != NO_LABEL) for each in rounds)]
    rows = zip(range(len(counts)), counts, errors, strict=True)
    write_tsv(out / "rounds.tsv", ["round", "model_labelled", "held_out_error"], rows)


def run(args: Namespace) -> None:
    found = [view_of(folder.name, store.load_extractor(folder / "final.mdl")) for folder in args.front_end]
    views = [view for view in found if view]
    if len(views) < len(found):
        raise PylidError("a front end gives no pooled rows; give exp/bn-pooled or exp/encoder")
    teacher, data = Teacher(Lessons(args.train, args.dev), views), FeatureDir(args.unlabelled)
    spoken = sorted((clip for clip in data.clips if clip.frames), key=lambda clip: stable_hash(clip.key))
    clips, (sketch, known) = spoken[:MOST_CLIPS], teacher.fit()
    notes = {clip.key: "past the limit" if clip.frames else "no speech" for clip in data.clips}
    copies = find_copies(sketch, data, clips, args.apart or (), views)
    notes |= {clip.key: "a copy of a held-out clip" if clip in copies else "not sure" for clip in clips}
    clips = [clip for clip in clips if clip not in copies]

    labels, rounds, verdict = {}, [], Verdict(False, "no clip can be used", ["-"])
    if clips:
        rows = pooled_rows(data, clips, views)
        directions = sketch.directions(rows)
        rounds = self_train(sketch, known, directions, args.rounds)
        sums = known + language_sums(directions, rounds[-1].labels, len(known))
        for clip, label in zip(clips, rounds[-1].labels, strict=True):
            if label != NO_LABEL and changes_language(
                sketch, sums, data.read(clip, views[0].features), label
            ):
                notes[clip.key] = "several languages"
            elif label != NO_LABEL:
                labels[clip.key], notes[clip.key] = teacher.languages[label], MODEL_LABELLED
        verdict = judge(teacher, rows, rounds)

    args.out.mkdir(parents=True, exist_ok=True)
    write_rounds(args.out, clips, rounds, verdict.errors)
    sources = read_sources(data.path)
    listed = ((key, sources[key].name, labels.get(key, "-"), note) for key, note in notes.items())
    write_tsv(args.out / "labels.tsv", ["clip", "file", "language", "note"], listed)
    write_table(args.out / "utt2lang", labels if verdict.is_kept else {})
    limit = f" (at most {MOST_CLIPS} are tried)" if len(spoken) > MOST_CLIPS else ""
    outcome = f"{verdict.reason}, so they are {'used' if verdict.is_kept else 'not used'}"
    log(f"{len(labels)} of {len(notes)} clips are model-labelled{limit}; {outcome}")
