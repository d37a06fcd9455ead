"""The files of stage 7: recognisers, transcripts, and CTM."""

from collections.abc import Iterator, Sequence

import numpy as np

from pylid.backend.trials import Trial
from pylid.data import store
from pylid.errors import PylidError
from pylid.frontend.speech import LEAD, runs
from pylid.hmm.phoneset import number_phones
from pylid.hmm.recogniser import RARE, Recognition, fits
from pylid.io.keyed import read_table
from pylid.rates import FRAMES_PER_SECOND, RATE
from pylid.systems.ppr import PprSystem


def load_recognisers(path: str) -> PprSystem:
    """From a model of stage 7, or from a final.lid that holds one."""
    value = store.load(path, object)
    systems = value.scorers.values() if hasattr(value, "scorers") else [value]
    for each in systems:
        if isinstance(each, PprSystem):
            return each
    raise PylidError(
        f"{path}: holds no phone recogniser; give exp/seed/final.mdl, or a final.lid with the system ppr"
    )


class Transcripts:
    """A key and its phones a line. An empty path gives none."""

    def __init__(self, path: str) -> None:
        self._lines = read_table(path) if path else {}

    def __contains__(self, clip: Trial) -> bool:
        return clip.key in self._lines

    def __getitem__(self, clip: Trial) -> list[str]:
        return self._lines[clip.key].split()

    def numbered(self, clip: Trial, phones: Sequence[str]) -> np.ndarray | None:
        """The clip's transcript in a recogniser's phones, if it has one that can be aligned to its speech."""
        if clip not in self or RARE not in phones:
            return None
        numbers = number_phones(self[clip], phones)
        return numbers if fits(numbers, clip.frames) else None


def ctm_lines(key: str, path: Recognition, names: Sequence[str], voiced: np.ndarray) -> Iterator[str]:
    """Key, channel, start, length and phone, in the clip's own time. A removed pause splits its phone."""
    times = np.flatnonzero(voiced)
    phones = path.states % path.phone_count
    starts = np.union1d(path.starts, times.searchsorted(runs(voiced)[:, 0]))
    offset = LEAD / RATE
    for start, length in zip(starts, np.diff(starts, append=len(times)), strict=True):
        seconds = times[start] / FRAMES_PER_SECOND + offset
        yield f"{key} 1 {seconds:.3f} {length / FRAMES_PER_SECOND:.3f} {names[phones[start]]}"
