"""From audio to features, beside Kaldi; and the time to start."""

from tests.benchmarks.harness import AVX2, PYLID, PYTHON, race, run_once

INPUTS = {"clips": "2,109 clips, 4 h", "hour": "one file of 1 h", "second": "one file of 1 s"}
MFCC = "compute-mfcc-feats --dither=0 --sample-frequency=8000"
KALDI_CHAIN = """{mfcc} --num-ceps=7 scp:{data}/wav.scp ark:mfcc.ark; compute-vad ark:mfcc.ark ark:vad.ark
add-deltas-sdc ark:mfcc.ark ark:- | apply-cmvn-sliding --norm-vars=true --center=true ark:- ark:- |
select-voiced-frames ark:- ark,s,cs:vad.ark ark:out.ark"""
STAGES = f"""{PYLID} find-speech exp/vad/final.mdl clips ark,scp:vad.ark,clips/vad.scp segments clips/utt2num_frames
{PYLID} compute-features clips plain.mdl ark:out.ark ark:cuts.ark"""


def features(table, folder):
    run_once(f"{PYLID} make-cepstral clips plain.mdl", folder)
    for data, title in INPUTS.items():
        is_batch = data == "clips"
        command = f"{MFCC} scp:{data}/wav.scp ark:out.ark"
        ours = {f"MFCC: {title}": f"{PYLID} {command}"}
        if is_batch:
            ours["the same with AVX2"] = f"{AVX2} {PYLID} {command}"
        table.compare(ours, "Kaldi", command, 3 * is_batch)

        chain = f"{PYLID} extract-features --endpointer=level plain.mdl {data}/wav.scp ark:out.ark"
        ours = {f"end-pointed SDC: {title}": chain}
        if is_batch:
            ours["the same with AVX2"] = f"{AVX2} {chain}"
            ours["the same with VTLN, which Kaldi's lacks"] = chain.replace(
                "plain.mdl", "exp/feats/final.mdl"
            )
            ours["with the learnt detector"] = chain.replace("=level", "=learnt")
            ours["the same in two passes, as stages 1 and 2"] = STAGES
        table.compare(ours, "Kaldi's five programs", KALDI_CHAIN.format(mfcc=MFCC, data=data), 4 * is_batch)


def start_up(table, folder):
    (folder / "one.txt").write_text("a [\n 1 2 ]\n")
    for title, command, module, times in (
        ("copy-feats", "copy-feats ark:one.txt ark:out.ark", "numpy", 2),
        ("identify, one clip", "identify open12/exp/final.lid wav/0.wav", "numba", 3),
    ):
        ours, theirs = race(folder, f"{PYLID} {command}", f"{PYTHON} -c 'import {module}'")
        table.row(f"start-up: {title}", ours, f"import {module}", theirs, 1 / times)
