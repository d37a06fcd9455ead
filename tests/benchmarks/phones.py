"""Monophone training and phone decoding on english.tsv, beside Kaldi.

Both get the same features, phone transcripts, number of Gaussians, and kind and weight of bigram, and are
scored by Kaldi's compute-wer.
"""

import os
import re
import shlex
from pathlib import Path

import numpy as np

from pylid.corpora.reading import read_corpus
from pylid.data.datadir import Utterance, write_data_dir
from pylid.files import write_lines
from pylid.io.keyed import read_table, write_table
from tests.benchmarks.harness import AVX2, PYLID, race, run_once
from tests.toy import ROOT

STEPS = shlex.quote(str(ROOT / "steps"))
PREPARE = f"""
{STEPS}/make_endpointer.sh exp/vad
for set in train test; do
  {STEPS}/find_speech.sh --durations '' exp/vad/final.mdl data/$set exp/vad/$set
  {STEPS}/make_transcripts.sh data/$set exp/transcripts/$set
done
{STEPS}/make_phone_front_end.sh data/train exp/mfcc
{STEPS}/make_features.sh exp/mfcc"""
OUR_TRAINING = f"""{STEPS}/train_phones.sh --force true --nj 1 --phone-gaussians 2048 \
  --transcripts exp/transcripts/train/phones.txt data/train exp/mfcc exp/mono"""
OUR_DECODING = f"{PYLID} decode-phones exp/mono/final.mdl data/test ours.txt"
# The passes, beams and scales are those of Kaldi's steps/train_mono.sh.
KALDI_TRAINING = """
feats=scp:train.scp
head -n 10 train.scp >few.scp
gmm-init-mono --train-feats=scp:few.scp topo 39 0.mdl tree
compile-train-graphs tree 0.mdl L.fst ark:train.int ark:graphs.ark
align-equal-compiled ark:graphs.ark $feats ark:- | gmm-acc-stats-ali 0.mdl $feats ark,s,cs:- acc
gaussians={states} beam=6
gmm-est --min-gaussian-occupancy=3 --mix-up=$gaussians --power=0.25 0.mdl acc final.mdl
for pass in $(seq 39); do
  if [[ " 1 2 3 4 5 6 7 8 9 10 12 14 16 18 20 23 26 29 32 35 38 " == *" $pass "* ]]; then
    gmm-align-compiled --transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=$beam \
      --retry-beam=40 final.mdl ark:graphs.ark $feats ark:ali.ark
  fi
  gmm-acc-stats-ali final.mdl $feats ark:ali.ark acc
  gmm-est --mix-up=$gaussians --power=0.25 final.mdl acc final.mdl
  beam=10
  ((pass > 30)) || ((gaussians += (2048 - {states}) / 30))
done
ali-to-phones final.mdl ark:ali.ark ark,t:aligned.int"""
KALDI_GRAPH = """fstcompile G.txt | fstarcsort >G.fst; fstcompile loop.txt | fstarcsort --sort_type=olabel >loop.fst
compile-graph --self-loop-scale=0.167 --transition-scale=0.167 tree final.mdl loop.fst G.fst HCLG.fst"""
KALDI_DECODING = (
    "gmm-decode-faster --beam=13 --acoustic-scale=0.167 final.mdl HCLG.fst scp:test.scp ark,t:theirs.int"
)


def make_data(folder):
    """Stage 0 wants two languages, so the data directories are written here."""
    clips = read_corpus(Path(os.environ["PYLID_SHARED"], "speech/english.tsv"))
    for split in ("train", "test"):
        utterances = (
            Utterance(f"{clip.speaker}-{number:05}", clip.source, "en", clip.speaker, 1.0, clip.text)
            for number, clip in enumerate(clips)
            if clip.split == split
        )
        write_data_dir(folder / "data" / split, utterances)
    write_lines(folder / "data/sets", ["train", "test"])
    run_once(PREPARE, folder)


def read_strings(path):
    return {key: line.split() for key, line in read_table(path).items()}


def prepare_kaldi(folder):
    """Phones are Kaldi's words, and the lexicon makes silence optional. Returns the phones, numbered from 1."""
    transcripts = read_strings(folder / "exp/transcripts/train/phones.txt")
    phones = ["<eps>", "sil", *sorted({phone for each in transcripts.values() for phone in each} - {"sil"})]
    numbers = range(1, len(phones))
    for split in ("train", "test"):
        frames, places = (
            read_table(folder / "data" / split / name) for name in ("utt2num_frames", "mfcc.scp")
        )
        usable = (key for key in places if frames[key] != "0" and (split == "test" or key in transcripts))
        write_table(folder / f"{split}.scp", {key: places[key] for key in usable})
    write_table(
        folder / "train.int",
        {key: " ".join(str(phones.index(phone)) for phone in each) for key, each in transcripts.items()},
    )
    states = (
        f"<State> {n} <PdfClass> {n} <Transition> {n} 0.75 <Transition> {n + 1} 0.25 </State>"
        for n in range(3)
    )
    write_lines(
        folder / "topo",
        [
            f"<Topology> <TopologyEntry> <ForPhones> {' '.join(map(str, numbers))} </ForPhones>",
            *states,
            "<State> 3 </State> </TopologyEntry> </Topology>",
        ],
    )
    loop = [*(f"0 0 {number} {number}" for number in numbers), "0"]
    write_lines(folder / "loop.txt", loop)
    write_lines(folder / "L.txt", [*loop, "0 0 0 1"])
    run_once("fstcompile L.txt | fstarcsort --sort_type=olabel >L.fst", folder)
    return phones


def write_bigram(folder, count):
    """From Kaldi's own alignments. A state is the phone before, and the start is silence's."""
    counts = np.zeros((count, count))
    for line in read_strings(folder / "aligned.int").values():
        phones = np.array([1, *map(int, line)]) - 1
        np.add.at(counts, (phones[:-1], phones[1:]), 1)
    counts += 20 * (counts.sum(axis=0) + 1) / (counts.sum() + count)
    costs = -np.log(counts / counts.sum(axis=1, keepdims=True))
    arcs = (f"{a} {b} {b + 1} {b + 1} {cost}" for (a, b), cost in np.ndenumerate(costs))
    write_lines(folder / "G.txt", [*arcs, *map(str, range(count))])


def phone_error(folder, decoded):
    said = read_strings(folder / "exp/transcripts/test/phones.txt")
    for name, strings in {"said.txt": said, "decoded.txt": decoded}.items():
        write_table(
            folder / name, {key: " ".join(p for p in each if p != "sil") for key, each in strings.items()}
        )
    report = run_once("compute-wer --text --mode=all ark:said.txt ark:decoded.txt", folder).output
    return float(re.search(r"%WER (\S+)", report)[1])


def phones(table, folder):
    folder = folder / "phones"
    folder.mkdir(exist_ok=True)
    make_data(folder)
    names = prepare_kaldi(folder)
    run_once(f"{OUR_TRAINING} --phone-passes 2 --phone-iterations 1", folder)  # fills the kernel cache
    training = (
        run_once(OUR_TRAINING, folder),
        run_once(KALDI_TRAINING.format(states=3 * len(names) - 3), folder),
    )
    write_bigram(folder, len(names) - 1)
    run_once(KALDI_GRAPH, folder)
    decoding = race(folder, OUR_DECODING, KALDI_DECODING, f"{AVX2} {OUR_DECODING}")
    theirs = {
        key: [names[int(each)] for each in line] for key, line in read_strings(folder / "theirs.int").items()
    }
    errors = phone_error(folder, read_strings(folder / "ours.txt")), phone_error(folder, theirs)
    table.row("monophone training, 2,048 Gaussians", training[0], "Kaldi", training[1], 5)
    title = f"phone decoding, {errors[0]:.1f}% phone error"
    table.row(title, decoding[0], f"gmm-decode-faster, {errors[1]:.1f}%", decoding[1], 20)
    table.row("the same with AVX2", decoding[2], "gmm-decode-faster", decoding[1])
