"""Times whole processes on one core, and lays the results out."""

import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

# Nothing heavy is imported here: a child's peak memory starts from its parent's.
ROOT = Path(__file__).parents[2]
KALDI = Path(os.environ.get("PYLID_KALDI", ROOT / ".peers/kaldi/bin"))
PYLID, PYTHON = (shlex.quote(str(Path(sys.executable).with_name(name))) for name in ("pylid", "python"))
CORE = max(os.sched_getaffinity(0))
AVX2 = "NUMBA_CPU_NAME=haswell"
REPEAT_UNDER_SECONDS, REPEATS = 12.0, 6
HEADER = """| work | pylid, s | peer | peer, s | ratio | target | share of peak | pylid, MB |
|---|--:|---|--:|--:|--:|--:|--:|"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float = 0.0
    output: str = ""

    def __add__(self, other):
        return Timing(self.seconds + other.seconds, max(self.megabytes, other.megabytes))

    def __mul__(self, runs):
        return Timing(self.seconds * runs, self.megabytes)


def environment():
    # OpenBLAS must be free to pick its best kernel, or the peers run at half speed.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
    threads = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "MKL")}
    return kept | threads | {"PATH": f"{KALDI}:{os.environ['PATH']}", "PYTHONPATH": str(ROOT)}


def run_once(command, folder, one_core=True):
    for name in ("out.ark", "mfcc.ark", "vad.ark"):  # replacing a large file costs more than writing one
        (folder / name).unlink(missing_ok=True)
    pin = ["taskset", "-c", str(CORE)] * one_core
    with (folder / "benchmark.log").open("w+") as log, (folder / "benchmark.out").open("w+") as out:
        began = time.perf_counter()
        process = subprocess.Popen(
            [*pin, "bash", "-eo", "pipefail", "-c", command],
            cwd=folder,
            env=environment(),
            stdout=out,
            stderr=log,
        )
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if status:
        sys.exit(f"failed: {command[:300]}\n{(folder / 'benchmark.log').read_text()[-2000:]}")
    seconds = usage.ru_utime + usage.ru_stime if os.environ.get("BENCHMARK_CLOCK") == "cpu" else elapsed
    return Timing(seconds, usage.ru_maxrss / 1024, (folder / "benchmark.out").read_text())


def race(folder, *commands):
    """Each command's best of a few runs, if they are short. They take turns, so that a slow spell of the
    machine falls on all alike. The first run fills the caches."""
    runs = [[run_once(command, folder)] for command in commands]
    for _ in range(REPEATS - 1):
        for command, own in zip(commands, runs, strict=True):
            if own[-1].seconds * len(own) < REPEAT_UNDER_SECONDS:
                own.append(run_once(command, folder))
    return [min(own, key=lambda run: run.seconds) for own in runs]


def timed(command, folder):
    return race(folder, command)[0]


def machine_peak(folder):
    """FLOP/s of the faster of OpenBLAS and our own kernel, on large float32 products."""
    code = """
import time, timeit, numpy as np
from pylid.native.matmul import matmul, pack
a = np.ones((2048, 2048), np.float32); packed = pack(a[:512])
rows = a[:, :512].copy()
best = lambda work: min(timeit.repeat(work, timer=time.process_time, number=1, repeat=40))
print(max(2 * 2048**3 / best(lambda: a @ a), 2 * 512 * 2048**2 / best(lambda: matmul(rows, packed))))
"""
    return float(run_once(f"{PYTHON} -c {shlex.quote(code)}", folder).output)


class Table:
    def __init__(self, folder):
        self.folder, self.peak = folder, machine_peak(folder)
        print(f"Matrix-product peak: {self.peak / 1e9:.0f} GFLOP/s. A ratio is the peer's time over ours.")
        print(f"\n{HEADER}")

    def compare(self, ours, peer, theirs, target=None, flops=None):
        """A row for each of our titled commands beside the peer's. The target is the first's, which is returned."""
        *timings, peers = race(self.folder, *ours.values(), theirs)
        for number, (work, timing) in enumerate(zip(ours, timings, strict=True)):
            self.row(work, timing, peer, peers, None if number else target, flops)
        return timings[0]

    def row(self, work, ours, peer="", theirs=None, target=None, flops=None):
        comparison = ["", "", ""]
        if theirs:
            ratio = theirs.seconds / ours.seconds
            goal = f"{round(target, 2):g}" + " (missed)" * (ratio < target) if target else ""
            comparison = [f"{theirs.seconds:.2f}", f"{ratio:.2f}" if ratio < 3 else f"{ratio:.1f}", goal]
        share = f"{flops / ours.seconds / self.peak:.0%}" if flops else ""
        cells = [work, f"{ours.seconds:.2f}", peer, *comparison, share, f"{ours.megabytes:.0f}"]
        print("|", " | ".join(cells), "|", flush=True)
