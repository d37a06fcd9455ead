import subprocess

import numpy as np
import pytest

from pylid.data import store
from pylid.data.datadir import read_data_dir
from pylid.io.audio import read_audio
from pylid.io.keyed import read_table
from pylid.io.tables import read_entries
from tests.benchmarks import phones as benchmark
from tests.signals import RATE, noise, silence
from tests.toy import ROOT, make_corpus, recipe, results


def step(name, work, *arguments):
    subprocess.run([ROOT / "steps" / f"{name}.sh", "--nj=1", *arguments], cwd=work, check=True)


def test_phone_strings_alignments_and_ctm_agree(trained):
    folder = trained / "exp/seed/decode/dev"
    names = [line.split()[1] for line in (folder / "phones.txt").read_text().splitlines()]
    strings, frames = read_table(folder / "text"), read_table(trained / "data/dev/utt2num_frames")
    ctm = [line.split() for line in (trained / "data/dev/phones.ctm").read_text().splitlines()]
    alignments = dict(read_entries(f"ark:{folder}/ali.txt"))
    assert alignments.keys() == strings.keys() == frames.keys()
    for key, alignment in alignments.items():
        timed = [row[4] for row in ctm if row[0] == key for _ in range(round(100 * float(row[3])))]
        assert timed == [names[int(phone)] for phone in alignment]
        assert len(timed) == int(frames[key]) and set(timed) == set(strings[key].split())


def test_units_learnt_without_text_cannot_end_point(trained, pylid, tmp_path):
    done = pylid("make-endpointer", f"--recogniser={trained}/exp/final.lid", tmp_path / "vad", fails=True)
    assert "without text" in done.stderr
    done = pylid("copy-seed", trained / "exp/mmi/final.mdl", tmp_path / "seed", fails=True)
    assert "holds no phone recogniser" in done.stderr


def test_a_stored_seed_and_stored_systems_take_a_new_language(trained, tmp_path):
    languages, work = ("de", "en", "no", "日本語"), tmp_path / "work"
    corpus = make_corpus(tmp_path / "audio", languages, (2, 1, 0), seed=1000)
    options = [
        "--systems=ppr-min",
        "--test-share=0",
        "--stop-stage=2",
        "--seed-model",
        trained / "exp/final.lid",
    ]
    recipe(work, "--corpus", corpus, *options, "--nj=1")
    assert (work / "exp/mfcc/final.mdl").read_bytes() == (trained / "exp/mfcc/final.mdl").read_bytes()
    step("adapt_phones", work, "data/train", trained / "exp/ppr/final.mdl", "exp/ppr")
    step("train_pprlm", work, "--init", trained / "exp/pprlm/final.mdl", "data/train", "exp", "exp/pprlm")
    labels = read_table(work / "data/dev/utt2lang")
    for name in ("ppr", "pprlm"):
        system = store.load(work / "exp" / name / "final.mdl", object)
        for key, frames in read_entries(f"scp:{work}/data/dev/mfcc.scp"):
            assert languages[system.score({"mfcc": frames})[-1].argmax()] == labels[key]


@pytest.fixture(scope="module")
def english(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("english")
    benchmark.make_data(folder)
    benchmark.run_once(f"{benchmark.OUR_TRAINING}; {benchmark.OUR_DECODING}", folder)
    return folder


@pytest.mark.full
def test_phone_error_is_no_worse_than_kaldis_monophones(english, kaldi):
    assert benchmark.phone_error(english, benchmark.read_strings(english / "ours.txt")) <= 60.0


@pytest.mark.full
def test_a_recogniser_finds_speech_in_noise(english, pylid):
    pylid("make-endpointer", f"--recogniser={english}/exp/mono/final.mdl", english / "endpointer")
    endpointer, shares = store.load(english / "endpointer", object), []
    by_level = dict(read_entries(f"scp:{english}/data/test/vad.scp"))
    for clip in read_data_dir(english / "data/test")[::10]:
        samples = np.r_[silence(1), read_audio(clip.source, RATE), silence(1)]
        voiced = endpointer.detect(np.float32(samples + noise(60, 0.1 * samples.std())[: len(samples)]))
        assert not voiced[:60].any() and not voiced[-60:].any()
        shares.append(voiced[100:-100][by_level[clip.key] > 0].mean())
    assert np.mean(shares) > 0.85
    assert not endpointer.detect(np.float32(noise(3))).any()


@pytest.mark.full
def test_the_papers_script_and_supervised_recognisers_with_a_lexicon(pylid, tmp_path):
    demo, work = tmp_path / "demo", tmp_path / "paper"
    pylid("make-demo", "--languages=de,it,es", "--minutes=6", "--dev-minutes=3", "--test-minutes=3", demo)
    options = ["--languages=de,it", "--seed-languages=es", "--sizes=20", "--fixed-source=landline"]
    corpora = [demo / "corpus.tsv", demo / "mobile.tsv", demo / "corpus.tsv"]
    subprocess.run([ROOT / "local/run_timoshenko.sh", *options, *corpora, work], check=True)
    rows = [line.split(" | ") for line in (work / "tables.md").read_text().splitlines()]
    errors = [float(row[4]) for row in rows if len(row) == 6 and row[4][0].isdigit()]
    assert len(errors) == 7 and max(errors) < 25
    assert (work / "figure.png").read_bytes().startswith(b"\x89PNG")

    languages, text = (read_table(work / "seed/data/train" / name) for name in ("utt2lang", "text"))
    words = {word.strip(".,?") for key in text if languages[key] == "it" for word in text[key].split()}
    (tmp_path / "it.txt").write_text("".join(f"{word} {' '.join(word.upper())}\n" for word in words))
    options = ["--lexicon", tmp_path, "--ppr-training=supervised", "--tokenisers=seed,ppr", "--systems=pprlm"]
    options += ["--endpoint-model", work / "exp/seed/final.mdl"]
    recipe(tmp_path / "work", "--corpus", demo / "corpus.tsv", *options)
    model = store.load(tmp_path / "work/exp/final.lid", object)
    assert "Z" in model.scorers["ppr-min"].recogniser("it").phones
    assert results((tmp_path / "work/exp/results.tsv").read_text())["pprlm", "test", "all"]["error"] < 25
