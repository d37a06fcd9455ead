import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np

from pylid.backend.trials import Trial
from pylid.report.page import report_page
from pylid.report.results import results_of

LABELS = ("<script>x</script>", "$\\bad{$", "日本語")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_labels_and_file_names_stay_text():
    trials = [Trial(str(n), LABELS[n % 3], str(n), 100) for n in range(30)]
    results = list(
        results_of("test", LABELS, trials, {"mmi": np.random.default_rng(0).standard_normal((30, 3))})
    )
    html = report_page(
        results, "mmi", {"test": {trial.key: '"><iframe>.wav' for trial in trials}}, {}, {"a": "<embed>"}
    )
    page = Page(html)
    assert not page.tags & {"script", "iframe", "embed"}
    assert all(text in page.text for text in (*LABELS, '"><iframe>.wav'))
    pictures = [ElementTree.fromstring(base64.b64decode(data)) for data in re.findall('base64,([^"]*)', html)]
    assert all(label in "".join(pictures[1].itertext()) for label in LABELS)


def test_the_recipes_page_is_whole_and_needs_no_other_file(trained):
    html = (trained / "exp/report.html").read_text()
    for part in (
        "Set test",
        "DET curves",
        "Confusions",
        "Calibration of",
        "By language",
        "MMI convergence",
        "mmi_scale=",
        "numba",
    ):
        assert part in html
    assert set(re.findall(r'(?:src|href)="(\w+)', html)) == {"data"}
    assert "Labels to check" in html and "Would more data help?" in html
