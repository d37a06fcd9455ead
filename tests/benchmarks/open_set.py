"""Untrained checkpoints, `unknown` and `add-language`, on the test splits of the real speech.

python -m tests.benchmarks.open_set --untrained CHECKPOINT [--every N] OPEN12_MODEL...
"""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

import pylid
from pylid.corpora.reading import read_corpus
from pylid.identifier.decoder import Decoder, DecodingOptions
from pylid.io.audio import read_audio
from tests.signals import RATE, own_channel

# Whisper knows them, and no background has them. The first five are from VoxLingua107, the rest from Common Voice.
HELD_OUT = ["az", "da", "hy", "is", "ur", "hi", "lt", "mt", "pa", "sl", "th"]
BANDS = {
    "8 kHz": lambda source: (read_audio(source, RATE), RATE),
    "16 kHz": lambda source: (read_audio(source, 16000), 16000),
    "first 3 s": lambda source: (read_audio(source, 16000)[: 3 * 16000], 16000),
    "own channel": lambda source: (own_channel(read_audio(source, RATE)), RATE),
}
heard = defaultdict(dict)  # by clip, band and front end, so that models which share one run it once


def listed(name):
    return Path(os.environ["PYLID_SHARED"], f"speech/{name}.tsv")


@functools.cache
def trials(name):
    clips = [clip for clip in read_corpus(listed(name)) if clip.split == "test"]
    return [clip for clip in clips if name != "world" or clip.language in HELD_OUT][:: arguments.every]


def ask(model, name, band="8 kHz", **options):
    decoder, answers = Decoder(model, DecodingOptions(**options)), []
    for clip in trials(name):
        samples, rate = BANDS[band](clip.source)
        speech = model.sound_of(name, samples[:, None], rate, None).speech(model.frontend.endpointer)
        made, features = heard[clip.source, band], model.features(speech)
        keys = {
            kind: (kind, each.encoder.identity)
            for kind, each in model.frontend.extractors.items()
            if hasattr(each, "encoder")
        }
        made |= {key: features[kind] for kind, key in keys.items() if key not in made}
        answers.append(
            decoder.weigh({kind: made[key] for kind, key in keys.items()}, speech.seconds, {}).answer
        )
    return answers


def wrong(model, name, band="8 kHz", **options):
    answers = ask(model, name, band, **options)
    return np.array(
        [answer.language != clip.language for answer, clip in zip(answers, trials(name), strict=True)]
    )


def languages_of(name):
    return sorted({clip.language for clip in trials(name)})


def row(*cells):
    print(
        "|",
        " | ".join(cell if isinstance(cell, str) else f"{100 * cell:.1f}" for cell in cells),
        "|",
        flush=True,
    )


def untrained(checkpoint):
    model = pylid.load(checkpoint)
    system = model.scorers["whisper"]
    raw = replace(model, scorers={"whisper": replace(system, offsets=0 * system.offsets)})
    row("clips", "among", "error without the tables", "error", "error that it states")
    for name, band in (
        ("open12", "8 kHz"),
        ("open12", "16 kHz"),
        ("world", "16 kHz"),
        ("world", "first 3 s"),
    ):
        for among in (languages_of(name), None):
            stated = 1 - np.mean([each.probability for each in ask(model, name, band, languages=among)])
            errors = (wrong(each, name, band, languages=among).mean() for each in (raw, model))
            row(f"{name}, {band}", str(len(among or model.languages)), *errors, stated)


def unknown(title, model, **options):
    """At the default prior; then at the threshold that refuses 12% of open12."""
    answers = [ask(model, name, unknown=True, **options) for name in ("open12", "world", "rare6")]
    # No speech is no language either.
    chances = [
        np.array([each.probabilities["unknown"] if each.speech_seconds else 1 for each in own])
        for own in answers
    ]
    refused = [np.mean([each.language in ("unknown", "none") for each in own]) for own in answers]
    threshold = np.quantile(chances[0], 0.88, method="higher")
    row(title, *refused, *(np.mean(each > threshold) for each in chances[1:]))


def grow(model, corpus, folder, *options):
    began = time.perf_counter()
    command = [sys.executable, "-m", "pylid", "add-language", *options, model, corpus, folder / "new.lid"]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return pylid.load(folder / "new.lid"), f"{time.perf_counter() - began:.0f} s"


def growing(name, folder, by_own_channel):
    among = languages_of("open12")
    keep, model = f"--keep={','.join(among)}", pylid.load(name)
    bigger, seconds = grow(name, listed("rare6"), folder, keep)
    old, new = wrong(bigger, "open12"), wrong(bigger, "rare6")
    row(
        name,
        wrong(model, "open12", languages=among).mean(),
        old.mean(),
        new.mean(),
        np.r_[old, new].mean(),
        seconds,
    )
    if by_own_channel:
        bigger, seconds = grow(name, by_own_channel, folder, keep)
        old, new = (wrong(bigger, each, "own channel") for each in ("open12", "rare6"))
        before = wrong(model, "open12", "own channel", languages=among).mean()
        row(
            "the same, all through a channel of its own",
            before,
            old.mean(),
            new.mean(),
            np.r_[old, new].mean(),
            seconds,
        )


def through_own_channel(folder):
    rows = ["path\tlanguage\tspeaker"]
    for number, clip in enumerate(clip for clip in read_corpus(listed("rare6")) if clip.split != "test"):
        soundfile.write(folder / f"{number}.wav", *BANDS["own channel"](clip.source))
        rows.append(f"{number}.wav\t{clip.language}\t{clip.speaker}")
    (folder / "corpus.tsv").write_text("\n".join(rows))
    return folder / "corpus.tsv"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--untrained", help="a checkpoint")
    parser.add_argument("--every", type=int, default=1, help="use one test clip in this many")
    parser.add_argument(
        "models", nargs="*", help="whose default systems use only the built-in network and Whisper"
    )
    arguments = parser.parse_args()
    if arguments.untrained:
        untrained(arguments.untrained)
    names = [*arguments.models, *filter(None, [arguments.untrained])]
    row("model", "refused: open12", "held out", "rare6", "at 12% of open12: held out", "rare6")
    for each in names:
        unknown(each, pylid.load(each), languages=languages_of("open12"))
    row("model", "open12 before", "after", "rare6", "all 18", "took")
    with tempfile.TemporaryDirectory() as scratch:
        corpus = through_own_channel(Path(scratch))
        for each in names:
            growing(each, Path(scratch), corpus if each != arguments.untrained else None)
