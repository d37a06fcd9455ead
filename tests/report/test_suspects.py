import re
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import numpy as np
import pytest

from pylid.backend.trials import Trial
from pylid.io.audio import Source
from pylid.report.page import suspects_section
from pylid.report.suspects import Suspect, wrong_label_odds
from pylid.report.text import write_tsv
from tests.report.test_page import Page


@pytest.mark.parametrize("share", [0.0, 0.05, 0.2])
def test_doubts_add_up_to_the_number_of_wrong_labels(share):
    random = np.random.default_rng(0)
    is_wrong = random.random(5000) < share
    ratios = random.normal(
        np.where(is_wrong, -4.5, 4.5), 3
    )  # calibrated, since the variance is twice the mean
    doubts = 1 / (1 + np.exp(-wrong_label_odds(ratios)))
    assert doubts.mean() == pytest.approx(is_wrong.mean(), abs=0.01)


def test_a_player_finds_the_users_file_and_its_name_stays_text(tmp_path):
    name = '"><iframe> #1 100% é?.wav'
    sources = (
        Source(f"{tmp_path}/audio/{name}", start=1234.5678, end=1240.0),
        Source("sox a.sph |", is_command=True),
    )
    suspects = [Suspect("train", Trial("key", "<b>", "", 100), each, "en", 0.001, 3.0) for each in sources]
    html = suspects_section(suspects, {"train": {"key": name}}, tmp_path / "work/exp")
    assert not Page(html).tags & {"iframe", "b"} and name in Page(html).text
    (address,) = re.findall('<audio [^>]*src="([^"]*)"', html)
    place = urlsplit(urljoin((tmp_path / "work/exp/report.html").as_uri(), unescape(address)))
    assert (Path(unquote(place.path)), place.fragment) == (tmp_path / "audio" / name, "t=1234.568,1240.000")


def test_a_spreadsheet_runs_no_cell(tmp_path):
    write_tsv(tmp_path / "a.tsv", ["path", "speaker"], [["a\tb.wav", "=1+1"]])
    assert (tmp_path / "a.tsv").read_text() == 'path\tspeaker\n"a\tb.wav"\t\'=1+1\n'
