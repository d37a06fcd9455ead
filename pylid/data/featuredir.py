"""A data directory after stages 1 and 2: its trials, and their features."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pylid.backend.trials import Piece, Trial
from pylid.data.datadir import job_share
from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.frontend.frontend import Features
from pylid.hashing import stable_hash
from pylid.io.keyed import read_table, write_table
from pylid.io.tables import Script

CUTS = "cuts"  # the subfolder with the cuts' `pieces` and features


class FeatureDir:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self._scripts: dict[tuple[bool, str], Script] = {}

    @functools.cached_property
    def clips(self) -> list[Trial]:
        languages, speakers = read_table(self.path / "utt2lang"), read_table(self.path / "utt2spk")
        frames = read_table(self.path / "utt2num_frames")
        conditions = self._optional("utt2condition")
        try:
            return [
                Trial(key, language, speakers[key], int(frames[key]), conditions.get(key, ""))
                for key, language in sorted(languages.items())
            ]
        except (KeyError, ValueError) as error:
            raise PylidError(
                f"{self.path}: utt2spk or utt2num_frames is wrong at {error}; run stage 1 again"
            ) from None

    @functools.cached_property
    def cuts(self) -> list[Trial]:
        clips, cuts = {clip.key: clip for clip in self.clips}, []
        for key, row in self._optional(f"{CUTS}/pieces").items():
            try:
                condition, *fields = row.split()
                pieces = tuple(map(Piece, fields[::3], map(int, fields[1::3]), map(int, fields[2::3])))
                first, frames = clips[pieces[0].utterance], sum(piece.end - piece.start for piece in pieces)
            except (LookupError, ValueError):
                raise PylidError(
                    f"{self.path / CUTS / 'pieces'}: {key} is wrong; run stage 1 again"
                ) from None
            cuts.append(Trial(key, first.language, first.speaker, frames, condition, pieces))
        return cuts

    @property
    def trials(self) -> list[Trial]:
        return self.clips + self.cuts

    def _optional(self, name: str) -> dict[str, str]:
        return read_table(self.path / name) if (self.path / name).exists() else {}

    def write_cuts(self, cuts: Sequence[Trial]) -> None:
        (self.path / CUTS).mkdir(exist_ok=True)
        rows = {
            cut.key: " ".join([cut.condition, *(str(field) for piece in cut.pieces for field in piece)])
            for cut in cuts
        }
        write_table(self.path / CUTS / "pieces", rows)

    def check_speech(self) -> None:
        silent = {clip.language for clip in self.clips} - {
            clip.language for clip in self.clips if clip.frames
        }
        if silent:
            names = ", ".join(sorted(silent))
            raise PylidError(
                f"{self.path}: no speech was found in {names}; listen to those clips, or remove them"
            )

    @functools.cached_property
    def language_frames(self) -> dict[str, int]:
        """The frames of speech in each language, in the languages' order."""
        self.check_speech()
        frames: Counter[str] = Counter()
        for clip in self.clips:
            frames[clip.language] += clip.frames
        return dict(sorted(frames.items()))

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(self.language_frames)

    def read(self, trial: Trial, name: str) -> np.ndarray:
        place = bool(trial.pieces), name
        if place not in self._scripts:
            self._scripts[place] = Script(str(self.path / (CUTS if trial.pieces else "") / f"{name}.scp"))
        return self._scripts[place][trial.key]

    def frames_a_row(self, name: str) -> int:
        """How many frames of 10 ms a row of these features stands for: 4 in `bn`."""
        longest = max(self.clips, key=lambda clip: clip.frames)
        return max(round(longest.frames / max(len(self.read(longest, name)), 1)), 1)

    def features(self, trial: Trial) -> Features:
        return Features(functools.partial(self.read, trial))

    def labelled(
        self, job: tuple[int, int], languages: Sequence[str], name: str
    ) -> Iterator[tuple[Trial, int, np.ndarray]]:
        """A job's clips that have speech, each with the number of its language and its features."""
        numbers = {language: number for number, language in enumerate(languages)}
        for clip in share(self.clips, job):
            if clip.language not in numbers:
                raise PylidError(
                    f"{self.path}: the model has no language {clip.language}; give the model trained on this data"
                )
            if clip.frames:
                yield clip, numbers[clip.language], self.read(clip, name)


def share(trials: Sequence[Trial], job: tuple[int, int]) -> list[Trial]:
    return job_share(trials, (trial.frames + 1 for trial in trials), job)


def spread_sample(clips: Sequence[Trial], frames: float, longest: float = math.inf) -> list[Trial]:
    """Clips with about that much speech in all, evenly over the languages, and the same on every run.

    A caller that uses only the `longest` first frames of each gets more clips.
    """
    each = frames / max(len({clip.language for clip in clips}), 1)
    taken, sample = defaultdict[str, float](float), []
    for clip in sorted(clips, key=lambda clip: stable_hash(clip.key)):
        if clip.frames and taken[clip.language] < each:
            taken[clip.language] += min(clip.frames, longest)
            sample.append(clip)
    return sorted(sample, key=lambda clip: clip.key)
