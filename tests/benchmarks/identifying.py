"""`pylid identify` beside Whisper's own detection, on open12's test clips as 8 kHz WAV files."""

import functools
import shlex

from tests.benchmarks.harness import AVX2, PYLID, PYTHON, ROOT, race, run_once, timed

FROM_PYTHON = """import sys, pylid
model = pylid.load(sys.argv[1])
answers = [model.identify(file) for file in sys.argv[2:]]"""


def labels(folder):
    return dict(line.split("\t")[:2] for line in (folder / "corpus.tsv").read_text().splitlines()[1:])


def error(timing, folder):
    truth, rows = labels(folder), [line.split("\t") for line in timing.output.splitlines() if ".wav" in line]
    return f"{100 * sum(truth['wav/' + row[0].rpartition('/')[2]] != row[1] for row in rows) / len(rows):.1f}% error"


@functools.cache
def whisper(size, folder):
    peer = shlex.quote(str(ROOT / "tests/benchmarks/whisper_peer.py"))
    languages = ",".join(sorted({*labels(folder).values()}))
    command = f"{PYTHON} {peer} --languages={languages} openai/whisper-{size} faster-whisper-{size}"
    run_once(command, folder)  # converting the checkpoint is not timed
    return run_once(f"{command} $(<test.list)", folder)


def fast_identify(table, folder):
    model, tiny = "open12/exp/final.lid", whisper("tiny", folder)
    peer, command = f"faster-whisper tiny ({error(tiny, folder)})", f"{PYLID} identify {model} test.list"
    from_python = f"{PYTHON} -c {shlex.quote(FROM_PYTHON)} {model} $(<test.list)"
    ours, narrow, python, mmi = race(
        folder, command, f"{AVX2} {command}", from_python, f"{command} --system=mmi"
    )
    table.row(f"identify: 632 clips ({error(ours, folder)})", ours, peer, tiny, 40)
    table.row("the same with AVX2", narrow, peer, tiny)
    table.row("the same from Python", python, peer, tiny)
    table.row(f"identify --system mmi ({error(mmi, folder)})", mmi, peer, tiny)
    for program in ("identify", "timeline"):
        table.row(f"{program}: one file of 1 h", timed(f"{PYLID} {program} {model} hour.wav", folder))


def final_identify(table, folder, model):
    ours = timed(f"{PYLID} identify --system=fusion {model} test.list", folder)
    tiny = whisper("tiny", folder)
    peer = f"faster-whisper tiny ({error(tiny, folder)})"
    table.row(f"identify, fusion: 632 clips ({error(ours, folder)})", ours, peer, tiny, 2)
    table.row(
        "identify, fusion: one clip", timed(f"{PYLID} identify --system=fusion {model} wav/0.wav", folder)
    )
    for sure in (0.9, 0.7, 0.5):
        cascade = run_once(f"{PYLID} identify --system=fusion --cascade={sure} {model} test.list", folder)
        table.row(f"identify --cascade {sure} ({error(cascade, folder)})", cascade, peer, tiny)
