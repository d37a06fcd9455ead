"""exp/report.html: one page that runs no script, and needs no other file but the clips that it plays."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pylid.backend.metrics import NO_DECISION, decisions
from pylid.backend.posteriors import top_probabilities
from pylid.report import plots
from pylid.report.differences import CLEAR, MEASURE_NAMES, difference
from pylid.report.learning import Curves
from pylid.report.results import KEY_COLUMNS, WHOLE_CLIPS, Result, formatted, percent
from pylid.report.suspects import Suspect, address_of
from pylid.report.thresholds import threshold_table

MISTAKES, SUSPECTS = 15, 30
CONVERGENCE_TITLES = {  # by the column of convergence.tsv
    "objective": "On train, a frame",
    "dev_error": "On dev's segments",
    "dev_cllr": "What chooses the iteration",
}
MEANINGS = {
    "Error": "the share of clips whose likeliest language is the wrong one.",
    "EER": "the equal error rate. Asked whether a clip is in one language, at the threshold where the system misses as "
    "often as it raises a false alarm, it errs this often; the mean over the languages.",
    "Cavg": "NIST's average cost: the mean of the rates of misses and false alarms for that question, at the threshold "
    "that the probabilities themselves give. Well above the EER, it shows poor calibration.",
    "Cllr": "how much doubt the probabilities leave about the right language, in bits. A perfect system has 0, and a "
    "guess has log₂ of the number of languages.",
}
STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; max-width: 1340px; margin: 2em auto; padding: 0 1.5em }
h2 { margin-top: 1.6em; border-bottom: 1px solid #d5dae1 } p, small { color: #566070 }
table { border-collapse: collapse; margin: .5em 0; font-variant-numeric: tabular-nums }
th, td { padding: .15em .7em; text-align: left; border-bottom: 1px solid #eceff3; overflow-wrap: anywhere }
tr.best { background: #e8f1fc; font-weight: 600 }
.row { display: flex; flex-wrap: wrap; gap: .5em 1.5em; align-items: flex-start } img { max-width: 100%; width: 425px }
audio { height: 2em; vertical-align: middle }
"""


class Markup(str):
    """A cell that is HTML already."""


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], best: str = "") -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        mark = ' class="best"' if cells[0] == best else ""
        texts = (cell if isinstance(cell, Markup) else escape(str(cell)) for cell in cells)
        return f"<tr{mark}>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    return f"<table>{line('th', header)}{''.join(line('td', row) for row in rows)}</table>"


def _image(figure: Figure) -> str:
    data = base64.b64encode(plots.render(figure, "svg")).decode()
    return f'<img alt="{escape(figure.axes[0].get_title())}" src="data:image/svg+xml;base64,{data}">'


def _row(*parts: str) -> str:
    return f'<div class="row">{"".join(f"<div>{part}</div>" for part in parts)}</div>'


def _measures(results: Sequence[Result], default: str) -> str:
    def cells(result: Result) -> list[str]:
        values = zip(*map(formatted, (result.measures, *result.intervals)), strict=True)
        return [
            result.system,
            str(result.in_set.sum()),
            *(f"{value} ({low} – {high})" for value, low, high in values),
        ]

    return _table(["system", "trials", *MEASURE_NAMES], map(cells, results), best=default)


def _differences(results: Sequence[Result], default: Result) -> str:
    rows = [[each.system, *difference(default, each).cells()] for each in results if each is not default]
    lead = (
        f"Each system's figure less that of {escape(default.system)}, with the interval of a paired bootstrap. "
        f"{CLEAR} marks a difference whose interval leaves out zero."
    )
    table = _table(["system", *MEASURE_NAMES], rows)
    return f"<details><summary>Differences from the default</summary><p>{lead}</p>{table}</details>" * bool(
        rows
    )


def _mistakes(result: Result, files: Mapping[str, str]) -> str:
    sureness = top_probabilities(result.scores)
    answers = decisions(result.scores)
    wrong = np.flatnonzero(result.evaluation.wrong & (answers != NO_DECISION))
    rows = []
    for row in sorted(wrong.tolist(), key=lambda row: -sureness[row])[:MISTAKES]:
        trial = result.trials[row]
        answer = result.languages[answers[row]]
        rows.append(
            (files[trial.key], trial.language, answer, f"{sureness[row]:.3f}", f"{trial.seconds:.1f}")
        )
    return _table(["file", "label", "answer", "probability", "speech, s"], rows) if rows else "<p>None.</p>"


def _thresholds(result: Result) -> str:
    sureness = np.where(decisions(result.scores) == NO_DECISION, 0, top_probabilities(result.scores))
    header, *rows = threshold_table(sureness, result.evaluation.wrong, result.in_set)
    lead = "The clips that get a language with at least this probability, and the error among them."
    return f"<p>{lead}</p>{_table(header, rows)}"


def _set_section(results: Sequence[Result], default: str, files: Mapping[str, str]) -> list[str]:
    by_duration: dict[str, list[Result]] = {}
    for result in results:
        by_duration.setdefault(result.duration, []).append(result)
    own = [result for result in results if result.system == default and result.in_set.any()]
    parts = [f"<h2>Set {escape(results[0].set)}</h2>"]
    if results[0].set == "dev":
        parts.append(
            "<p>Whatever learnt from dev is cross-validated by speaker. Dev also chose the MMI iterations.</p>"
        )
    if not own:
        return [*parts, "<p>None of its clips is in a language of the model.</p>"]
    whole = own[0]
    on_whole_clips = by_duration.pop(WHOLE_CLIPS)
    parts.append(_measures(on_whole_clips, default))
    parts.append(_differences(on_whole_clips, whole))
    if out_of_set := (~whole.in_set).sum():
        cavg = percent(whole.evaluation.open_set_cavg())
        parts.append(f"<p>{out_of_set} clips are out of set. Open-set Cavg: {cavg}%.</p>")
    parts += [
        f"<details><summary>Trials of {escape(name)} s</summary>{_measures(rows, default)}</details>"
        for name, rows in by_duration.items()
    ]
    figures = plots.det_curves(on_whole_clips), plots.confusion_matrix(whole), plots.calibration_curves(own)
    parts.append(_row(*map(_image, figures)))
    language_rows = (row[len(KEY_COLUMNS) :] for row in whole.language_rows())
    languages = _table(["language", "trials", "error %", "EER %"], language_rows)
    mistakes = _mistakes(whole, files)
    parts.append(_row(f"<h3>By language</h3>{languages}", f"<h3>The most confident mistakes</h3>{mistakes}"))
    parts.append(f"<h3>Where to work</h3>{_thresholds(whole)}")
    return parts


def suspects_section(
    suspects: Sequence[Suspect], names: Mapping[str, Mapping[str, str]], folder: Path
) -> str:
    """For a page in that folder. `names` has each set's clips' names."""

    def cells(each: Suspect) -> list[str]:
        address = escape(address_of(each.source, folder))
        player = f'<audio controls preload="none" src="{address}"></audio>' if address else ""
        name = names[each.set][each.clip.key]
        return [Markup(player), name, each.set, each.clip.language, each.answer, f"{each.doubt:.2f}"]

    lead = (
        f"The model disagrees with {len(suspects)} labels, judging each clip without having heard its speaker. "
        "Many of them are the model's own errors, so listen before you change one. suspects.tsv lists them all."
    )
    header = ["listen", "file", "set", "label", "answer", "probability that the label is wrong"]
    table = _table(header, map(cells, suspects[:SUSPECTS])) if suspects else ""
    return f"<h2>Labels to check</h2><p>{lead}</p>{table}"


def advice_section(curves: Curves) -> str:
    figures = plots.learning_curve(curves.by_speakers, True), plots.learning_curve(curves.by_minutes, False)
    method = (
        "The curves are those of a quick likeness of the linear systems, on parts of train and dev. "
        "Its error is usually a little higher than the model's."
    )
    advice = "".join(f"<li>{escape(line)}</li>" for line in curves.advice())
    return f"<h2>Would more data help?</h2><ul>{advice}</ul><p>{method}</p>{_row(*map(_image, figures))}"


def report_page(
    results: Sequence[Result],
    default: str,
    files: Mapping[str, Mapping[str, str]],
    convergence: Mapping[str, np.ndarray],
    settings: Mapping[str, str],
    sections: Sequence[str] = (),
    note: str = "",
) -> str:
    """`files` has each set's clips' names; `convergence` each system's table of MMI iterations; `sections` are HTML."""
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>pylid report</title><style>{STYLE}</style><h1>pylid report</h1>",
        f"<p>{escape(', '.join(results[0].languages))}. "
        f"The default system is <b>{escape(default)}</b>. "
        "Brackets hold 95% intervals from a bootstrap over speakers.</p>",
        f"<ul>{''.join(f'<li><b>{name}</b> is {text}</li>' for name, text in MEANINGS.items())}</ul>",
        f"<p><b>{escape(note)}</b></p>" if note else "",
    ]
    for name in sorted(dict.fromkeys(result.set for result in results), key=lambda name: name == "dev"):
        parts += _set_section([result for result in results if result.set == name], default, files[name])
    parts += sections
    if convergence:
        figures = (
            plots.convergence(convergence, column, title) for column, title in CONVERGENCE_TITLES.items()
        )
        parts += ["<h2>MMI convergence</h2>", _row(*map(_image, figures))]
    parts += ["<h2>Settings and versions</h2>", _table(["step", "settings"], settings.items()), "</html>"]
    return "\n".join(parts)
