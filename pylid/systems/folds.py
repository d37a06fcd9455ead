"""A system's twins, each fitted without one fold of the speakers. They score the clips that it has learnt from."""

from dataclasses import dataclass

from pylid.backend.trials import Trial
from pylid.systems import System

FOLDS_FILE = "folds.mdl"  # beside the system's final.mdl


@dataclass(frozen=True)
class Folds:
    systems: tuple[System, ...]
    clips: dict[str, int]  # for each, the twin that did not hear its speaker
    own_microphones: tuple[
        str, ...
    ] = ()  # the languages that their recording conditions alone would give away

    def __post_init__(self) -> None:
        if not {*self.clips.values()} <= {*range(len(self.systems))}:
            raise ValueError("a clip's fold has no system")

    def system_for(self, trial: Trial, whole: System) -> System:
        return self.systems[self.clips[trial.clip]] if trial.clip in self.clips else whole
