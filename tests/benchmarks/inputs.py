"""Makes the benchmarks' inputs from real speech, once. It runs in a process of its own, so that its memory
is not counted in the timed ones'."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from pylid.corpora.reading import read_corpus
from pylid.data import store
from pylid.data.kaldi_gmm import write_gmm
from pylid.files import write_lines
from pylid.gmm.ml import grow, ml_update
from pylid.io.audio import read_audio, write_audio
from pylid.io.tables import TableWriter, read_entries
from pylid.systems.gmm import GmmSystem
from tests.benchmarks.gmms import SHAPES
from tests.toy import recipe


def make_audio(folder):
    """open12 as 8 kHz WAV files, one clip of 1 s and one of 1 h."""
    (folder / "wav").mkdir(exist_ok=True)
    clips, everything = read_corpus(Path(os.environ["PYLID_SHARED"], "speech/open12.tsv")), []
    for number, clip in enumerate(clips):
        everything.append(read_audio(clip.source, 8000))
        write_audio(folder / f"wav/{number}.wav", everything[-1], 8000)
    write_audio(folder / "second.wav", everything[0][8000:16000], 8000)
    write_audio(folder / "hour.wav", np.concatenate(everything)[: 3600 * 8000], 8000)
    rows = (f"wav/{n}.wav\t{clip.language}\t{clip.speaker}\t{clip.split}" for n, clip in enumerate(clips))
    write_lines(folder / "corpus.tsv", ["path\tlanguage\tspeaker\tsplit", *rows])
    write_lines(
        folder / "test.list", (f"wav/{n}.wav" for n, clip in enumerate(clips) if clip.split == "test")
    )
    for name, paths in {
        "clips": [f"wav/{n}.wav" for n in range(len(clips))],
        "second": ["second.wav"],
        "hour": ["hour.wav"],
    }.items():
        (folder / name).mkdir(exist_ok=True)
        write_lines(folder / name / "wav.scp", (f"u{n:05} {path}" for n, path in enumerate(paths)))
        for table in ("utt2lang", "utt2spk"):
            write_lines(folder / name / table, (f"u{n:05} x" for n in range(len(paths))))


def make_models(folder):
    recipe(
        folder,
        "--corpus",
        folder / "corpus.tsv",
        "--systems=ehmm",
        "--gaussians=128",
        "--mmi-iterations=3",
        "--durations=",
    )
    features = dict(read_entries(f"scp:{folder}/data/train/feats.scp"))
    for dimension, gaussians in SHAPES:
        mixing = np.random.default_rng(0).normal(0, 0.1, (56, dimension)) + np.eye(56, dimension)
        mapped = {
            key: each if dimension == 56 or not each.size else np.tanh(each @ mixing).astype(np.float32)
            for key, each in features.items()
        }
        with TableWriter(f"ark:{folder}/{dimension}.ark") as table:
            for key, each in mapped.items():
                if each.size:
                    table.write(key, each)
        frames = np.concatenate([each[::4] for each in mapped.values() if each.size])
        write_gmm(f"{folder}/{dimension}x{gaussians}.gmm", ml_update(grow(frames, gaussians, 0.01), 0.01))
    system = store.load(folder / "exp/mmi/final.mdl", GmmSystem)
    store.save(folder / "12.mdl", system)
    store.save(folder / "exact.mdl", replace(system, gmms=replace(system.gmms, shortlist=0)))
    for count in (2, 100):
        gmms = system.gmms.select([n % 12 for n in range(count)])
        store.save(folder / f"{count}.mdl", GmmSystem(tuple(map(str, range(count))), gmms))
    subprocess.run(
        [sys.executable, "-m", "pylid", "extract-gmms", "12.mdl", "gmms"],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    (folder / "no-dev").mkdir(exist_ok=True)
    for table in ("utt2lang", "utt2spk", "utt2num_frames"):
        write_lines(folder / "no-dev" / table, [])
    write_lines(folder / "frames", [str(sum(map(len, features.values())))])


if __name__ == "__main__":
    make_audio(Path(sys.argv[1]))
    make_models(Path(sys.argv[1]))
