"""`pylid identify` beside Whisper's own detection, on open12's test clips as 8 kHz WAV files."""

import functools
import shlex

from tests.benchmarks.harness import AVX2, PYLID, PYTHON, ROOT, race, run_once, timed

FROM_PYTHON = """import sys, pylid
model = pylid.load(sys.argv[1])
answers = [model.identify(file, system="mmi") for file in sys.argv[2:]]"""


def labels(folder):
    return dict(line.split("\t")[:2] for line in (folder / "corpus.tsv").read_text().splitlines()[1:])


def error(timing, folder):
    truth, rows = labels(folder), [line.split("\t") for line in timing.output.splitlines() if ".wav" in line]
    return f"{100 * sum(truth['wav/' + row[0].rpartition('/')[2]] != row[1] for row in rows) / len(rows):.1f}% error"


@functools.cache
def whisper(size, folder):
    peer = shlex.quote(str(ROOT / "tests/benchmarks/whisper_peer.py"))
    languages = ",".join(sorted({*labels(folder).values()}))
    return run_once(f"{PYTHON} {peer} --languages={languages} openai/whisper-{size} $(<test.list)", folder)


def fast_identify(table, folder):
    model, tiny = "open12/exp/final.lid", whisper("tiny", folder)
    peer, command = (
        f"whisper-tiny ({error(tiny, folder)})",
        f"{PYLID} identify --system=mmi {model} test.list",
    )
    from_python = f"{PYTHON} -c {shlex.quote(FROM_PYTHON)} {model} $(<test.list)"
    ours, narrow, python, default = race(
        folder, command, f"{AVX2} {command}", from_python, f"{PYLID} identify {model} test.list"
    )
    table.row(f"identify --system mmi: 632 clips ({error(ours, folder)})", ours, peer, tiny, 200)
    table.row("the same with AVX2", narrow, peer, tiny)
    table.row("the same from Python", python, peer, tiny)
    table.row(f"identify, by default: 632 clips ({error(default, folder)})", default, peer, tiny)
    for program in ("identify", "timeline"):
        took = timed(f"{PYLID} {program} --system=mmi {model} hour.wav", folder)
        table.row(f"{program} --system mmi: one file of 1 h", took)


def final_identify(table, folder, model):
    ours = timed(f"{PYLID} identify --system=fusion {model} test.list", folder)
    for size, target in (("tiny", 2), ("base", 5)):
        theirs = whisper(size, folder)
        table.row(
            f"identify, fusion: 632 clips ({error(ours, folder)})",
            ours,
            f"whisper-{size} ({error(theirs, folder)})",
            theirs,
            target,
        )
    table.row(
        "identify, fusion: one clip", timed(f"{PYLID} identify --system=fusion {model} wav/0.wav", folder)
    )
    for sure in (0.9, 0.7, 0.5):
        cascade = run_once(f"{PYLID} identify --system=fusion --cascade={sure} {model} test.list", folder)
        table.row(
            f"identify --cascade {sure} ({error(cascade, folder)})",
            cascade,
            "whisper-tiny",
            whisper("tiny", folder),
        )
