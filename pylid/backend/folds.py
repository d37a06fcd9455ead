"""Folds by speaker, for scores from fits that never heard the voice."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from pylid.backend.trials import Trial
from pylid.hashing import stable_hash

FOLDS = 5


def voices_of(trials: Iterable[Trial]) -> dict[str, set[str]]:
    """Each language's speakers, of those who say anything."""
    speakers = defaultdict(set)
    for trial in trials:
        if trial.frames:
            speakers[trial.language].add(trial.speaker)
    return dict(speakers)


def speaker_folds(trials: Sequence[Trial], count: int = FOLDS) -> np.ndarray:
    """Deal each language's speakers round the folds, so that no fold has the whole of a language.

    Where one would, as with a lone speaker or with two who speak other languages too, that language's clips are
    dealt in their place.
    """
    voices, of_speakers = voices_of(trials), dict[str, int]()
    for language in sorted(voices):
        for speaker in sorted(voices[language], key=lambda name: (stable_hash(name), name)):
            of_speakers.setdefault(speaker, len(of_speakers) % count)
    whole = {name for name, own in voices.items() if len({of_speakers[speaker] for speaker in own}) == 1}
    clips = {
        (trial.language, stable_hash(trial.clip), trial.clip) for trial in trials if trial.language in whole
    }
    of_clips = {clip: number % count for number, (*_, clip) in enumerate(sorted(clips))}
    return np.array([of_clips.get(trial.clip, of_speakers.get(trial.speaker, 0)) for trial in trials], int)
