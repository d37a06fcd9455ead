"""A work directory whose stage 8 has finished, as `compare` and `summarise` read it."""

import csv
import functools
from pathlib import Path

from pylid.data import store
from pylid.data.featuredir import FeatureDir
from pylid.data.scores import read_scores
from pylid.errors import PylidError
from pylid.experiment.stamps import Step, ancestors
from pylid.identifier.model import Model
from pylid.io.keyed import read_table
from pylid.report.results import WHOLE_CLIPS, Result


class FinishedRun:
    def __init__(self, work: Path) -> None:
        self.work, self.exp = work, work / "exp"
        if not all(Step(str(self.exp / step)).is_finished for step in ("backend", "report")):
            raise PylidError(
                f"{work}: holds no finished run; give a folder in which ./run.sh has done stage 8"
            )
        (name,) = (path for path in Step(str(self.exp / "backend")).made if path.endswith(".lid"))
        self.model_file = work / name  # the one that the figures belong to

    @functools.cached_property
    def model(self) -> Model:
        return store.load(self.model_file, Model)

    def rows(self, table: str = "results.tsv") -> dict[tuple[str, str], dict[str, str]]:
        """Those of whole clips, by system and set."""
        with (self.exp / table).open(encoding="utf-8") as file:
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            return {(row["system"], row["set"]): row for row in rows if row["duration"] == WHOLE_CLIPS}

    def checksums(self, name: str) -> dict[str, str]:
        """Of each clip's audio in a set."""
        return read_table(self.work / "data" / name / "utt2checksum")

    def result(self, system: str, name: str, keys: list[str]) -> Result:
        """On those clips of a set."""
        clips = {clip.key: clip for clip in FeatureDir(self.work / "data" / name).clips}
        trials = [clips[key] for key in keys]
        scores = read_scores(self.exp / "backend" / name / f"{system}.ark", trials)
        return Result(system, name, WHOLE_CLIPS, self.model.languages, trials, scores)

    def settings(self) -> dict[str, dict[str, str]]:
        """What each step that led to the model recorded, by its folder in exp/."""
        steps = [*ancestors(str(self.exp), str(self.exp / "backend")), Step(str(self.exp / "backend"))]
        return {
            str(Path(step.folder).relative_to(self.exp)): dict(line.split("=", 1) for line in step.settings)
            | {"pylid": step.stamp[0].rpartition(" ")[2]}
            for step in steps
        }
