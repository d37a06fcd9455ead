"""A synthetic corpus that trains in seconds: each language is its own set of vowels."""

import subprocess
from pathlib import Path

import numpy as np
import soundfile

from tests.signals import RATE, babble, noise, silence

ROOT = Path(__file__).parent.parent
VOWELS = {
    "de": [(300, 2200, 2900), (700, 1200, 2500), (450, 900, 2400)],
    "en": [(400, 2000, 2600), (650, 1700, 2400), (320, 800, 2300)],
    "no": [(280, 1700, 2100), (560, 850, 2800), (500, 1450, 3200)],
    "日本語": [(350, 1300, 2300), (800, 1400, 3000), (380, 2500, 3300)],
}
QUICK = [
    "--gaussians=16",
    "--bn-gaussians=8",
    "--ml-gaussians=16",
    "--ml-iterations=1",
    "--map-iterations=1",
    "--mmi-iterations=2",
    "--ehmm-iterations=1",
    "--phone-passes=3",
    "--phone-iterations=1",
    "--units-passes=2",
    "--units=16",
]


def clip(language, seed, seconds=3.0):
    speech = babble(
        seconds, seed, VOWELS[language], tract=np.random.default_rng(seed // 2).uniform(0.97, 1.03)
    )
    padded = np.concatenate([silence(0.3), speech, silence(0.3)])
    return 0.5 * (padded + noise(seconds + 1, 0.002, seed=seed)[: len(padded)])


def make_corpus(folder, languages=("de", "en", "no"), speakers=(5, 4, 2), seed=0):
    """Two clips a speaker. Returns the list."""
    folder.mkdir(parents=True)
    rows = ["path\tlanguage\tspeaker\tsplit"]
    splits = np.repeat(["train", "dev", "test"], 2 * np.array(speakers))
    for offset, language in enumerate(languages):
        for number, split in enumerate(splits):
            name = f"{language} {number}.wav"
            soundfile.write(folder / name, clip(language, seed + 100 * offset + number), RATE)
            rows.append(f"{name}\t{language}\t{language}{seed + number // 2}\t{split}")
    (folder / "corpus.tsv").write_text("\n".join(rows) + "\n")
    return folder / "corpus.tsv"


def recipe(work, *options, fails=False, script=ROOT / "run.sh", **details):
    """Runs run.sh, and returns all that it printed."""
    command = [script, "--dir", work, *map(str, options)]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **details)
    assert "Traceback" not in done.stdout, done.stdout
    assert (done.returncode != 0) == fails, done.stdout
    return done.stdout


def results(text):
    """The rows of results.tsv by system, set and duration."""
    header, *rows = (line.split("\t") for line in text.splitlines())
    return {tuple(row[:3]): dict(zip(header[3:], map(float, row[3:]), strict=True)) for row in rows}
