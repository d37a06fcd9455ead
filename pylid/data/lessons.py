"""The clips that a cross-validated system learns from: train's, and dev's too."""

import functools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pylid.backend.folds import speaker_folds, voices_of
from pylid.backend.trials import Trial, in_turns
from pylid.data.featuredir import FeatureDir
from pylid.data.speechreader import read_speech
from pylid.errors import PylidError
from pylid.files import PathLike
from pylid.frontend.speech import Speech
from pylid.hashing import stable_hash
from pylid.options import Parser


def add_dev_option(parser: Parser) -> None:
    parser.option("--dev", "", "learn from this data directory too", metavar="DATA")


class Lessons:
    def __init__(self, train: PathLike, dev: PathLike = "") -> None:
        self._dirs = [FeatureDir(path) for path in (train, dev) if path]
        self._homes = {clip.key: data for data in self._dirs for clip in data.clips}
        self.languages = self._dirs[0].languages
        self.clips = [clip for data in self._dirs for clip in data.clips if clip.frames]
        if len(self._homes) < sum(len(data.clips) for data in self._dirs):
            raise PylidError(f"{dev}: shares a clip's key with {train}; give the two sets of one corpus")
        if others := ", ".join(sorted({clip.language for clip in self.clips} - {*self.languages})):
            raise PylidError(f"{dev}: has {others}, which {train} lacks; give the two sets of one corpus")

    @functools.cached_property
    def folds(self) -> dict[str, int]:
        return dict(zip((clip.key for clip in self.clips), speaker_folds(self.clips).tolist(), strict=True))

    @functools.cached_property
    def voices(self) -> dict[str, int]:
        """Of each language."""
        return {language: len(own) for language, own in voices_of(self.clips).items()}

    @functools.cached_property
    def _spoken(self) -> tuple[Counter[tuple[str, str]], Counter[tuple[str, str]]]:
        frames = Counter[tuple[str, str]]()
        for clip in self.clips:
            frames[clip.language, clip.speaker] += clip.frames
        return Counter((clip.language, clip.speaker) for clip in self.clips), frames

    def said_by(self, clip: Trial) -> tuple[int, int]:
        """The clips and the frames that its speaker has in its language."""
        clips, frames = self._spoken
        return clips[clip.language, clip.speaker], frames[clip.language, clip.speaker]

    def sample(self, most: int) -> list[Trial]:
        """At most that many clips of each language, from as many speakers as can be."""
        return in_turns(sorted(self.clips, key=lambda clip: stable_hash(clip.key)), most)

    def read(self, clip: Trial, features: str) -> np.ndarray:
        return self._homes[clip.key].read(clip, features)

    def pooled(self, clips: Sequence[Trial], features: str) -> np.ndarray:
        """A row a clip."""
        return np.array([self.read(clip, features).mean(axis=0) for clip in clips])

    def speech(self, clips: Iterable[Trial], wide: bool) -> Iterator[tuple[Trial, Speech]]:
        clips = list(clips)
        for data in self._dirs:
            yield from read_speech(data.path, [clip for clip in clips if self._homes[clip.key] is data], wide)
