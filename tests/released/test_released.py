"""Models that a release wrote still open, and give the answers that they gave then.

Each was trained on the synthetic toy corpus. They are never made again: a new format adds a new pair of files.
"""

import json
from pathlib import Path

import pytest

import pylid
from pylid.io.store import FORMAT_VERSION

HERE = Path(__file__).parent


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_model_gives_its_old_answers(version):
    model = pylid.load(HERE / f"format{version}.lid")
    answers = json.loads((HERE / f"format{version}.json").read_text())
    assert tuple(answers) == model.systems
    for system, llrs in answers.items():
        assert model.identify(HERE / "clip.flac", system=system).llrs == pytest.approx(llrs, abs=0.01), system
