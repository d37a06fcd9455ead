"""Label the clips of UNLABELLED in a few rounds, and check on held-out speakers whether learning from them helps.

In OUT, scores.ark has each clip's (rounds, languages) cosines, rounds.tsv each round's held-out error, and labels.tsv
each clip's language or why it has none. utt2lang has the model-labelled clips, or nothing if they do not help.

Example:
  pylid self-train --front-end=exp/bn-pooled --apart=data/test data/train data/dev data/train.unlabelled out
"""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pylid.backend.metrics import best_scale
from pylid.backend.trials import Trial
from pylid.backend.whitening import unit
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
from pylid.report.before_and_after import Outcomes, helps, outcomes
from pylid.report.text import write_tsv
from pylid.systems.self_training import NO_LABEL, Round, copies_among, self_train
from pylid.systems.sketch import Sketch, View, language_sums

MOST_CLIPS = 10_000  # on each side
BATCH_CLIPS = 2000
AGREEMENT = 0.7  # of a long clip's windows, with its language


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
    sketch: Sketch, clips: np.ndarray, apart: Sequence[Path], views: Sequence[View]
) -> np.ndarray:
    """Flags of the clips that a held-out set has in another format, which no checksum shows."""
    flags, centre = np.zeros(len(clips), bool), clips.mean(axis=0) * (len(clips) > 10)
    for data in map(FeatureDir, apart):
        spoken = [clip for clip in data.clips if clip.frames]
        for start in range(0, len(spoken), BATCH_CLIPS):
            others = sketch.directions(pooled_rows(data, spoken[start : start + BATCH_CLIPS], views))
            flags |= copies_among(unit(clips - centre), unit(others - centre))
    return flags


def changes_language(data: FeatureDir, clip: Trial, sketch: Sketch, sums: np.ndarray, label: int) -> bool:
    windows = data.read(clip, sketch.views[0].features)
    if len(windows) < 4:
        return False
    answers = (sketch.views[0].directions(windows) @ unit(sums[:, : len(sketch.views[0].centre)]).T).argmax(
        axis=1
    )
    return bool(np.mean(answers == label) < AGREEMENT)


def judge(
    teacher: Teacher, rows: Sequence[np.ndarray], rounds: Sequence[Round]
) -> tuple[bool, str, list[str]]:
    """Whether to keep the labels, why, and the held-out error before the first round and after each."""
    if not teacher.has_judges:
        most = "most" if rounds[-1].is_mostly_ours else "too few"
        why = f"too few speakers to check on, and {most} of the clips fit the languages"
        return rounds[-1].is_mostly_ours, why, ["-"] * (1 + len(rounds))
    results = teacher.held_out(rows, len(rounds))
    errors = [f"{100 * each.wrong.mean():.1f}" for each in results]
    return (
        helps(results[0], results[-1]),
        f"the error on held-out speakers goes from {errors[0]}% to {errors[-1]}%",
        errors,
    )


def run(args: Namespace) -> None:
    found = [view_of(folder.name, store.load_extractor(folder / "final.mdl")) for folder in args.front_end]
    views = [view for view in found if view]
    if len(views) < len(found):
        raise PylidError("a front end gives no pooled rows; give exp/bn-pooled or exp/encoder")
    teacher, data = Teacher(Lessons(args.train, args.dev), views), FeatureDir(args.unlabelled)
    spoken = sorted((clip for clip in data.clips if clip.frames), key=lambda clip: stable_hash(clip.key))
    clips, (sketch, known) = spoken[:MOST_CLIPS], teacher.fit()
    notes = {clip.key: "past the limit" if clip.frames else "no speech" for clip in data.clips}
    if clips:
        is_copy = find_copies(
            sketch, sketch.directions(pooled_rows(data, clips, views)), args.apart or (), views
        )
        notes |= {
            clip.key: "a copy of a held-out clip" if flag else "not sure"
            for clip, flag in zip(clips, is_copy, strict=True)
        }
        clips = [clip for clip, flag in zip(clips, is_copy, strict=True) if not flag]

    labels, rounds, is_kept, why, errors = (
        dict[str, str](),
        list[Round](),
        False,
        "no clip can be used",
        ["-"],
    )
    if clips:
        rows = pooled_rows(data, clips, views)
        directions = sketch.directions(rows)
        rounds = self_train(sketch, known, directions, args.rounds)
        sums = known + language_sums(directions, rounds[-1].labels, len(known))
        for clip, label in zip(clips, rounds[-1].labels, strict=True):
            if label != NO_LABEL and changes_language(data, clip, sketch, sums, label):
                notes[clip.key] = "several languages"
            elif label != NO_LABEL:
                labels[clip.key], notes[clip.key] = teacher.languages[label], "model-labelled"
        is_kept, why, errors = judge(teacher, rows, rounds)

    args.out.mkdir(parents=True, exist_ok=True)
    with TableWriter(f"ark:{args.out}/scores.ark") as table:
        for row, clip in sorted(enumerate(clips), key=lambda pair: pair[1].key):
            table.write(clip.key, np.array([each.cosines[row] for each in rounds]))
    counts = [0, *(np.count_nonzero(each.labels != NO_LABEL) for each in rounds)]
    write_tsv(
        args.out / "rounds.tsv",
        ["round", "model_labelled", "held_out_error"],
        zip(range(len(counts)), counts, errors, strict=True),
    )
    sources = read_sources(data.path)
    listed = ((key, sources[key].name, labels.get(key, "-"), note) for key, note in notes.items())
    write_tsv(args.out / "labels.tsv", ["clip", "file", "language", "note"], listed)
    write_table(args.out / "utt2lang", labels if is_kept else {})
    limit = f" (at most {MOST_CLIPS} are tried)" if len(spoken) > MOST_CLIPS else ""
    verdict = f"{why}, so they are {'used' if is_kept else 'not used'}"
    log(f"{len(labels)} of {len(notes)} clips are model-labelled{limit}; {verdict}")
