"""Kills the recipe at random moments, and checks that it ends with the files of an undisturbed run.

usage: python -m tests.recipe.kill KILLS [SEED]
"""

import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.toy import QUICK, ROOT, make_corpus

KILLS_A_RUN = 10


def products(work):
    patterns = (
        "exp/**/final.m*",
        "exp/**/scores.ark",
        "exp/final.lid",
        "exp/results.tsv",
        "data/*/utt2num_frames",
    )
    return {file.relative_to(work): file.read_bytes() for pattern in patterns for file in work.glob(pattern)}


def kill_and_resume(folder, kills, seed):
    """Returns how many kills fell in each stage."""
    rng, stages = random.Random(seed), Counter()
    command = [ROOT / "run.sh", "--corpus", make_corpus(folder / "audio"), *QUICK, "--dir"]
    undisturbed = subprocess.run(
        [*command, folder / "whole"], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    expected, milestones = products(folder / "whole"), undisturbed.count("== Stage")
    while stages.total() < kills:
        work = Path(tempfile.mkdtemp(dir=folder))
        for stage in sorted(
            rng.randrange(milestones) for _ in range(min(KILLS_A_RUN, kills - stages.total()))
        ):
            process = subprocess.Popen(
                [*command, work], stdout=subprocess.PIPE, text=True, start_new_session=True
            )
            heard = ""
            while f"== Stage {stage}" not in heard:
                heard += (line := process.stdout.readline())
                assert line, heard
            time.sleep(rng.uniform(0, 6 if stage >= 7 else 1.2))
            alive = process.poll() is None
            if alive:  # the whole group, as a scheduler does, or run.sh alone
                rng.choice([os.killpg, os.kill])(process.pid, signal.SIGKILL)
            heard += process.communicate()[0]
            stages[re.findall(r"== Stage (\d)", heard)[-1]] += alive
            assert products(work).items() <= expected.items(), "a kill left a wrong file"
        subprocess.run([*command, work], check=True, stdout=subprocess.DEVNULL)
        assert products(work) == expected, "the resumed run ended otherwise"
        assert not list(work.rglob("*.partial")), "the resumed run left scraps"
    return dict(sorted(stages.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        counts = kill_and_resume(Path(scratch), int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0)
    print(f"No wrong or lost result. Kills by stage: {counts}")
