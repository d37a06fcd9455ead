"""The peak memory of `pylid identify --output` against the number of clips, and what a rerun costs.

python -m tests.benchmarks.batches MODEL DIR [COUNT...]

Every row of the list is a tenth of a second of silence, so that the time is that of the batch and not of the model.
"""

import shlex
import sys
from pathlib import Path

from tests.benchmarks.harness import PYLID, PYTHON, run_once


def main():
    model, folder, *counts = sys.argv[1:]
    model, folder = shlex.quote(str(Path(model).absolute())), Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    run_once(f"{PYTHON} -c \"import soundfile; soundfile.write('quiet.wav', [0.0] * 99_000, 8000)\"", folder)
    for count in map(int, counts or (10_000, 1_000_000)):
        with (folder / f"{count}.csv").open("w") as file:
            file.write("path,start,end\n")
            file.writelines(
                f"quiet.wav,{10 * n / count:.6f},{10 * n / count + 0.1:.6f}\n" for n in range(count)
            )
        command = f"{PYLID} identify --nj=1 --output={count}.tsv {model} {count}.csv"
        first, again = run_once(command, folder), run_once(command, folder)
        print(f"{count} clips: {first.seconds:.0f} s in {first.megabytes:.0f} MB;", end=" ")
        print(f"again {again.seconds:.0f} s in {again.megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
