"""Error against the number of training speakers and against their minutes, and the advice that follows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pylid.backend.folds import speaker_folds, voices_of
from pylid.backend.metrics import balanced_weights
from pylid.backend.trials import Trial
from pylid.backend.whitening import unit
from pylid.hashing import stable_hash
from pylid.report.before_and_after import is_clear
from pylid.systems.sketch import Sketch, View, language_sums

LEARNING_COLUMNS = ("varied", "speakers", "minutes", "error")
MOST_ROWS, FEWEST_ROWS = 2000, 40  # clips in all, and of a language
SHARES = (1 / 8, 1 / 4, 1 / 2, 1)  # of what there is
LEAST_CHANGE = 0.8  # a half that is larger than this share of the whole is no half


class Point(NamedTuple):
    speakers: float  # a language, on average
    minutes: float
    error: float
    wrong: np.ndarray  # for each clip, its weight if it is wrong


@dataclass(frozen=True)
class Curves:
    by_speakers: list[Point]  # each ends with all the data
    by_minutes: list[Point]
    voices: dict[str, int]

    def rows(self) -> Iterator[list[str]]:
        for name, points in (("speakers", self.by_speakers), ("minutes", self.by_minutes)):
            for each in points:
                yield [name, f"{each.speakers:.1f}", f"{each.minutes:.2f}", f"{100 * each.error:.2f}"]

    def advice(self) -> list[str]:
        lines = [
            _verdict(
                "More speakers",
                [each.speakers for each in self.by_speakers],
                self.by_speakers,
                "speakers",
                "there are too few",
            ),
            _verdict(
                "More speech from the same speakers",
                [each.minutes for each in self.by_minutes],
                self.by_minutes,
                "minutes",
                "most have one short clip",
            ),
        ]
        if alone := [name for name, count in sorted(self.voices.items()) if count < 3]:
            lines.append(
                f"Add speakers first of {', '.join(alone)}: with one or two, a model learns the voices."
            )
        return lines


def _verdict(what: str, amounts: Sequence[float], points: Sequence[Point], units: str, why_not: str) -> str:
    """By the last doubling: whether it gained more than a standard error."""
    smaller = [at for at, amount in enumerate(amounts) if amount <= LEAST_CHANGE * amounts[-1]]
    if not smaller:
        return f"{what}: this corpus cannot tell, since {why_not}."
    half, whole = points[smaller[-1]], points[-1]
    gains = half.wrong - whole.wrong
    verdict = "would probably help" if is_clear(gains) else "would probably help little"
    return (
        f"{what} {verdict}: going from {amounts[smaller[-1]]:.1f} to {amounts[-1]:.1f} {units} a language took the "
        f"error from {100 * half.error:.1f}% to {100 * whole.error:.1f}%."
    )


def learning_curves(
    languages: tuple[str, ...],
    clips: Sequence[Trial],
    views: Sequence[View],
    windows: Sequence[Sequence[np.ndarray]],
) -> Curves:
    """`windows` has, for each view, the rows of each clip. A long clip's first part stands for a shorter one."""
    labels, folds = np.array([languages.index(clip.language) for clip in clips]), speaker_folds(clips)
    tested, weights = (
        [np.array([rows.mean(axis=0) for rows in view]) for view in windows],
        balanced_weights(labels),
    )

    def point(of_speakers: float, of_speech: float) -> Point:
        wrong, amounts = np.zeros(len(clips), bool), []
        for fold in np.unique(folds):
            parts = _parts(
                clips, np.flatnonzero(folds != fold).tolist(), of_speakers, of_speech, windows[0], fold
            )
            rows = [
                np.array(
                    [
                        view[at][: max(round(part * len(view[at])), 1)].mean(axis=0)
                        for at, part in parts.items()
                    ]
                )
                for view in windows
            ]
            own, voices = labels[list(parts)], len({(labels[at], clips[at].speaker) for at in parts})
            sketch = Sketch.fit(languages, views, rows, own, voices)
            means = unit(language_sums(sketch.directions(rows), own, len(languages)))
            answers = (sketch.directions([each[folds == fold] for each in tested]) @ means.T).argmax(axis=1)
            wrong[folds == fold] = answers != labels[folds == fold]
            amounts.append((voices, sum(part * clips[at].seconds for at, part in parts.items()) / 60))
        speakers, minutes = np.mean(amounts, axis=0) / len(languages)
        return Point(speakers, minutes, float(weights @ wrong), weights * wrong)

    whole = point(1, 1)
    by_speakers = {
        round(each.speakers, 1): each for each in [*(point(share, 1) for share in SHARES[:-1]), whole]
    }
    by_minutes = {
        round(each.minutes, 2): each for each in [*(point(1, share) for share in SHARES[1:-1]), whole]
    }
    voices = {language: len(own) for language, own in voices_of(clips).items()}
    return Curves(list(by_speakers.values()), list(by_minutes.values()), voices)


def _parts(
    clips: Sequence[Trial],
    allowed: Sequence[int],
    of_speakers: float,
    of_speech: float,
    windows: Sequence[np.ndarray],
    seed: int,
) -> dict[int, float]:
    """By its place, how much of each clip is used for those shares of a language's speakers and of their windows."""
    spoken = defaultdict(list)
    for at in sorted(allowed, key=lambda at: (stable_hash(f"{seed} {clips[at].speaker}"), at)):
        spoken[clips[at].language, clips[at].speaker].append(at)
    voices, taken, parts = Counter(language for language, _ in spoken), Counter[str](), {}
    for (language, _), own in spoken.items():
        taken[language] += 1
        if taken[language] > max(round(of_speakers * voices[language]), 1):
            continue
        left = max(round(of_speech * sum(len(windows[at]) for at in own)), 1)
        for at in own:
            if left > 0:
                parts[at] = min(left / len(windows[at]), 1.0)
            left -= len(windows[at])
    return parts
