"""From audio to features, beside Kaldi."""

from tests.benchmarks.harness import PYLID, PYTHON, run_once, timed

INPUTS = {"clips": "2,109 clips, 4 h", "hour": "one file of 1 h", "second": "one file of 1 s"}
MFCC = "compute-mfcc-feats --dither=0 --sample-frequency=8000"
KALDI_CHAIN = """{mfcc} --num-ceps=7 scp:{data}/wav.scp ark:mfcc.ark; compute-vad ark:mfcc.ark ark:vad.ark
add-deltas-sdc ark:mfcc.ark ark:- | apply-cmvn-sliding --norm-vars=true --center=true ark:- ark:- |
select-voiced-frames ark:- ark,s,cs:vad.ark ark:out.ark"""
OUR_CHAIN = "{pylid} extract-features {front_end} {data}/wav.scp ark:out.ark"
STAGES = """{pylid} find-speech exp/vad/final.mdl clips ark,scp:vad.ark,clips/vad.scp segments clips/utt2num_frames
{pylid} compute-features clips plain.mdl ark:out.ark ark:cuts.ark"""


def features(table, folder):
    run_once(f"{PYLID} make-cepstral clips plain.mdl", folder)
    for data, title in INPUTS.items():
        command, batch = f"{MFCC} scp:{data}/wav.scp ark:out.ark", data == "clips"
        table.row(
            f"MFCC: {title}", timed(f"{PYLID} {command}", folder), "Kaldi", timed(command, folder), 3 * batch
        )
        ours = timed(OUR_CHAIN.format(pylid=PYLID, data=data, front_end="plain.mdl"), folder)
        theirs = timed(KALDI_CHAIN.format(mfcc=MFCC, data=data), folder)
        table.row(f"end-pointed SDC: {title}", ours, "Kaldi's five programs", theirs, 4 * batch)
        if batch:
            with_vtln = timed(
                OUR_CHAIN.format(pylid=PYLID, data=data, front_end="exp/feats/final.mdl"), folder
            )
            table.row("the same with VTLN", with_vtln, "Kaldi's, with none", theirs)
            table.row(
                "the same in two passes, as stages 1 and 2",
                timed(STAGES.format(pylid=PYLID), folder),
                "Kaldi's five programs",
                theirs,
            )


def start_up(table, folder):
    (folder / "one.txt").write_text("a [\n 1 2 ]\n")
    numpy, numba = (timed(f"{PYTHON} -c 'import {name}'", folder) for name in ("numpy", "numba"))
    table.row(
        "start-up: copy-feats",
        timed(f"{PYLID} copy-feats ark:one.txt ark:out.ark", folder),
        "import numpy",
        numpy,
        1 / 2,
    )
    table.row(
        "start-up: identify, one clip",
        timed(f"{PYLID} identify exp/final.lid wav/0.wav", folder),
        "import numba",
        numba,
        1 / 3,
    )
