"""`pylid identify` beside Whisper's own detection, on open12's test clips as 8 kHz WAV files."""

import functools
import json
import shlex
from dataclasses import replace

from tests.benchmarks.harness import AVX2, PYLID, PYTHON, ROOT, race, run_once, timed
from tests.benchmarks.recipe import train_open12

FROM_PYTHON = """import sys, pylid
model = pylid.load(sys.argv[1])
answers = [model.identify(file) for file in sys.argv[2:]]"""
TARGETS = {"base": 10, "small": 3, "small, cascade": 8}


def labels(folder):
    return dict(line.split("\t")[:2] for line in (folder / "corpus.tsv").read_text().splitlines()[1:])


def error_rate(timing, folder):
    truth, rows = labels(folder), [line.split("\t") for line in timing.output.splitlines() if ".wav" in line]
    return 100 * sum(truth["wav/" + row[0].rpartition("/")[2]] != row[1] for row in rows) / len(rows)


def error(timing, folder):
    return f"{error_rate(timing, folder):.1f}% error"


def peer_command(size, folder):
    peer = shlex.quote(str(ROOT / "tests/benchmarks/whisper_peer.py"))
    languages = ",".join(sorted({*labels(folder).values()}))
    return f"{PYTHON} {peer} --languages={languages} openai/whisper-{size} faster-whisper-{size}"


@functools.cache
def whisper(size, folder):
    run_once(peer_command(size, folder), folder)  # converting the checkpoint is not timed
    return run_once(f"{peer_command(size, folder)} $(<test.list)", folder)


def whisper_on_a_sample(size, folder, every=8):
    """It pads every clip to 30 s, so some clips tell its time for all. Its answers are kept between runs."""
    answers, command = folder / f"faster-whisper-{size}.tsv", peer_command(size, folder)
    if not answers.exists():
        answers.write_text(whisper(size, folder).output)
    clips = (folder / "test.list").read_text().split()
    start, sample = (run_once(f"{command} {shlex.join(files)}", folder) for files in ([], clips[::every]))
    seconds = start.seconds + (sample.seconds - start.seconds) * len(clips) / len(clips[::every])
    return replace(sample, seconds=seconds, output=answers.read_text())


def fast_identify(table, folder):
    model, tiny = "open12/exp/final.lid", whisper("tiny", folder)
    peer, command = f"faster-whisper tiny ({error(tiny, folder)})", f"{PYLID} identify {model} test.list"
    from_python = f"{PYTHON} -c {shlex.quote(FROM_PYTHON)} {model} $(<test.list)"
    for first in (f"{PYLID} identify", f"{AVX2} {PYLID} identify", f"{PYLID} identify --system=mmi"):
        run_once(f"{first} {model} wav/0.wav", folder)  # compiling the kernels is not timed
    ours, narrow, python, mmi = race(
        folder, command, f"{AVX2} {command}", from_python, f"{command} --system=mmi"
    )
    table.row(f"identify: 632 clips ({error(ours, folder)})", ours, peer, tiny, 40)
    table.row("the same with AVX2", narrow, peer, tiny)
    table.row("the same from Python", python, peer, tiny)
    table.row(f"identify --system mmi ({error(mmi, folder)})", mmi, peer, tiny)
    for program in ("identify", "timeline"):
        table.row(f"{program}: one file of 1 h", timed(f"{PYLID} {program} {model} hour.wav", folder))


def with_whisper(table, folder):
    """Every choice of model. It also draws choices.png."""
    models = {"built-in": "open12/exp/final.lid"}
    for size in ("tiny", "base", "small"):
        train_open12(folder, f"--pretrained=openai/whisper-{size}", work=f"open12-{size}")
        models[size] = f"open12-{size}/exp/final.lid"
    models |= {f"{size}, cascade": f"--cascade=auto {models[size]}" for size in ("base", "small")}
    one_clip = timed(f"{PYLID} identify {models['base']} wav/0.wav", folder)
    table.row("identify with base: one clip", one_clip)
    tiny, points = whisper("tiny", folder), {}
    peers = {"faster-whisper tiny": tiny, "faster-whisper base": whisper_on_a_sample("base", folder)}
    timings = race(folder, *(f"{PYLID} identify {model} test.list" for model in models.values()))
    for name, timing in (dict(zip(models, timings, strict=True)) | peers).items():
        table.row(f"{name} ({error(timing, folder)})", timing, "faster-whisper tiny", tiny, TARGETS.get(name))
        points[name] = tiny.seconds / timing.seconds, error_rate(timing, folder)
    run_once(f"{PYTHON} -m tests.benchmarks.choices {shlex.quote(json.dumps(points))} choices.png", folder)
