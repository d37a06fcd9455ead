import shutil

import numpy as np

from pylid.backend.trials import Trial
from pylid.frontend.cuts import OPENING
from pylid.io.keyed import read_table, write_table
from pylid.report.results import WHOLE_CLIPS, results_of


def test_no_condition_takes_clips_out_of_the_row_for_all():
    conditions = [WHOLE_CLIPS, OPENING, "30", ""]
    trials = [Trial(str(n), "ab"[n % 2], str(n), 100, condition) for n, condition in enumerate(conditions)]
    results = results_of("test", ("a", "b"), trials, {"mmi": np.zeros((4, 2))})
    assert [(result.duration, len(result.trials)) for result in results] == [(WHOLE_CLIPS, 4), ("30", 1)]


def test_no_condition_takes_clips_out_of_a_submission(pylid, trained, tmp_path):
    data = shutil.copytree(trained / "data/test", tmp_path / "test")

    def submitted():
        scores = trained / "exp/backend/test/fusion.ark"
        pylid("make-submission", trained / "exp/final.lid", data, scores, tmp_path / "submission")
        return len((tmp_path / "submission").read_text().splitlines())

    before = submitted()
    write_table(data / "utt2condition", dict.fromkeys(read_table(data / "utt2lang"), OPENING))
    assert submitted() == before > 0
