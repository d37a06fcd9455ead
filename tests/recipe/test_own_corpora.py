"""Thin corpora, unlabelled audio and wrong labels, through the recipe and `pylid adapt`."""

import csv
import shutil

import numpy as np
import pytest
import soundfile
import soxr

import pylid as library
from pylid.data import store
from pylid.io.keyed import read_table
from tests import toy
from tests.benchmarks import few_speakers
from tests.calls import talk
from tests.signals import RATE, music, own_channel

LINEAR = ["--systems=bn-linear", "--durations=", "--nj=1", "--bn-excerpts=0", "--microphone-swaps=0"]
LANGUAGES = ("de", "en", "no")


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def write_pool(folder, languages, count, change=lambda samples: samples):
    folder.mkdir(parents=True)
    for number, language in enumerate(languages * count):
        soundfile.write(
            folder / f"{language} {number}.wav", change(toy.clip(language, 4000 + 2 * number)), RATE
        )
    return folder


def test_a_wrong_label_in_train_heads_the_suspects_and_dev_is_learnt_from(tmp_path):
    corpus = toy.make_corpus(tmp_path / "corpus", speakers=(4, 2, 1))
    corpus.write_text(corpus.read_text().replace("de 3.wav\tde", "de 3.wav\ten"))
    said = toy.recipe(tmp_path, "--corpus", corpus, *LINEAR)
    first = rows_of(tmp_path / "exp/suspects.tsv")[0]
    assert [first[name] for name in ("path", "set", "label", "answer")] == [
        str(corpus.with_name("de 3.wav")),
        "train",
        "en",
        "de",
    ]
    assert 'src="./../corpus/de%203.wav"' in (tmp_path / "exp/report.html").read_text()
    assert "from 36 clips" in said

    tested = (tmp_path / "exp/results.tsv").read_text()
    assert "those of exp/tested.lid" in toy.recipe(tmp_path, "--use-all-data=true", "--nj=1")
    clips = [
        library.load(tmp_path / f"exp/{name}.lid").scorers["bn-linear"].clips.sum()
        for name in ("tested", "final")
    ]
    assert clips == [36, 42] and (tmp_path / "exp/results.tsv").read_text() == tested
    assert "those of tested.lid, and not of final.lid" in (tmp_path / "exp/report.html").read_text()
    toy.recipe(tmp_path, "--use-all-data=false", "--nj=1")
    assert library.load(tmp_path / "exp/final.lid").scorers["bn-linear"].clips.sum() == 36
    assert not (tmp_path / "exp/tested.lid").exists()


def test_every_system_learns_from_unlabelled_clips_and_none_from_a_test_speaker(tmp_path):
    corpus, pool = (
        toy.make_corpus(tmp_path / "corpus", speakers=(3, 0, 1)),
        write_pool(tmp_path / "pool", LANGUAGES, 6),
    )
    lone = [line.split("\t") for line in corpus.read_text().splitlines()]
    lone = [[path, name, name if split == "train" else speaker, split] for path, name, speaker, split in lone]
    corpus.write_text("".join("\t".join(row) + "\n" for row in lone))
    soundfile.write(pool / "hold.wav", music(4), RATE)
    shutil.copy(corpus.with_name("de 6.wav"), pool / "copy.wav")
    soundfile.write(pool / "resaved.flac", 0.7 * soundfile.read(corpus.with_name("en 6.wav"))[0], RATE)
    write_pool(pool / "2026" / "DE3", ("de",), 1, lambda samples: samples[800:])  # a test speaker's folder

    options = *toy.QUICK, *LINEAR, "--systems=ml bn-linear fusion", "--vtln=false"
    said = toy.recipe(tmp_path, "--corpus", corpus, "--unlabelled", pool, *options)
    assert (
        "1 unlabelled clips are left out, since a labelled" in said
        and "1 unlabelled clips are left out, since their" in said
    )
    notes = {
        row["file"].rpartition("/")[2]: row for row in rows_of(tmp_path / "exp/self_training/labels.tsv")
    }
    assert (notes.pop("hold.wav")["note"], notes.pop("resaved.flac")["note"]) == (
        "no speech",
        "a copy of a held-out clip",
    )
    labelled = {name: row["language"] for name, row in notes.items() if row["note"] == "model-labelled"}
    assert (
        len(notes) == 18 and len(labelled) > 14 and all(name.startswith(labelled[name]) for name in labelled)
    )
    sources = read_table(tmp_path / "exp/self_training/data/utt2source")
    assert list(sources.values()) == ["model-labelled"] * len(labelled)
    assert "exp/self_training/data/feats.scp" in (tmp_path / "exp/ml/.stamp").read_text()
    assert store.load(tmp_path / "exp/bn-linear/final.mdl", object).clips.sum() == 18 + len(labelled)
    assert "since dev has only train's speakers of de, en, no, only bn-linear could be chosen" in said
    assert not library.load(tmp_path / "exp/final.lid").calibrations["fusion"].bias.any()
    assert "exp/self_training is current" in toy.recipe(tmp_path, "--nj=1", "--stage=3")

    (tmp_path / "music.txt").write_text(f"{pool}/hold.wav\n")
    assert "so they are not used" in toy.recipe(
        tmp_path, "--unlabelled", tmp_path / "music.txt", "--nj=1", "--stop-stage=3"
    )
    assert store.load(tmp_path / "exp/bn-linear/final.mdl", object).clips.sum() == 18
    assert "every clip is in the corpus already" in toy.recipe(tmp_path, "--unlabelled", corpus, fails=True)


@pytest.fixture(scope="module")
def small_model(once, corpus):
    options = *toy.QUICK, *LINEAR, "--systems=bn-map bn-linear"
    return once("small work", lambda work: toy.recipe(work, "--corpus", corpus, *options)) / "exp/final.lid"


def test_a_model_adapts_every_system_with_no_labels_and_keeps_its_calibration(pylid, small_model, tmp_path):
    pool = write_pool(
        tmp_path / "pool", LANGUAGES, 8, lambda samples: samples + 0.5 * own_channel(samples)[: len(samples)]
    )
    said = pylid("adapt", "--nj=1", "--unlabelled", pool, small_model, tmp_path / "new.lid").stderr
    old, new = library.load(small_model), library.load(tmp_path / "new.lid")
    assert (
        "are model-labelled" in said
        and "cllr" not in said
        and (new.systems, new.default) == (old.systems, old.default)
    )
    assert (new.scorers["bn-linear"].clips > old.scorers["bn-linear"].clips).all()
    assert (new.scorers["bn-map"].gmms.means != old.scorers["bn-map"].gmms.means).any()
    assert (new.calibrations[new.default].weights == old.calibrations[old.default].weights).all()
    assert [new.identify(toy.clip(name, 3000), RATE).language for name in LANGUAGES] == [*LANGUAGES]


def test_a_pool_of_one_language_changes_nothing_unless_labels_can_check_it(pylid, small_model, tmp_path):
    pool = write_pool(tmp_path / "pool", ("de",), 10)
    said = pylid("adapt", "--unlabelled", pool, small_model, tmp_path / "new.lid").stderr
    assert (
        "the new model is the old one" in said
        and (tmp_path / "new.lid").read_bytes() == small_model.read_bytes()
    )
    sample = toy.make_corpus(tmp_path / "sample", ("de",), (3, 0, 0), seed=2000)
    shutil.copy(sample.with_name("de 0.wav"), pool)
    said = pylid("adapt", "--unlabelled", pool, small_model, sample, tmp_path / "new.lid").stderr
    assert "1 unlabelled clips are left out" in said and said.splitlines()[-1].split()[:2] == ["(old)", "6"]
    assert "or --unlabelled" in pylid("adapt", small_model, tmp_path / "new.lid", fails=True).stderr


def test_adapting_learns_from_nothing_that_the_labelled_corpus_holds(pylid, small_model, tmp_path):
    sample = toy.make_corpus(tmp_path / "sample", LANGUAGES, (3, 0, 0), seed=2000)
    pool = write_pool(tmp_path / "pool", LANGUAGES, 8)
    odd = toy.clip("日本語", 1)  # the others are too alike for a copy of one to stand out
    soundfile.write(sample.with_name("de 0.wav"), odd, RATE)
    soundfile.write(pool / "copy.mp3", soxr.resample(odd, RATE, 44100), 44100)
    soundfile.write(
        pool / "mixed.wav", np.r_[talk("de", 6000, 9), talk("en", 6020, 9), talk("no", 6040, 9)], RATE
    )
    rows = [*(f"{path},," for path in sorted(pool.iterdir())), f"{sample.with_name('en 1.wav')},0.5,3"]
    (tmp_path / "pool.csv").write_text("\n".join(["path,start,end", *rows]))
    arguments = "--nj=1", "--unlabelled", tmp_path / "pool.csv", small_model, sample, tmp_path / "new.lid"
    said = pylid("adapt", *arguments).stderr
    assert "1 unlabelled clips are left out, since a labelled one has their audio" in said
    assert "1 unlabelled clips are left out, since they are labelled ones in another format" in said
    assert "24 are model-labelled: de 8, en 8, no 8" in said
    new = library.load(tmp_path / "new.lid")
    assert [new.identify(toy.clip(name, 3000), RATE).language for name in LANGUAGES] == [*LANGUAGES]


def test_label_clips_writes_a_list_that_says_where_its_labels_came_from(pylid, small_model, tmp_path):
    pylid("label-clips", small_model, write_pool(tmp_path / "pool", LANGUAGES, 3), tmp_path / "pool.tsv")
    rows = rows_of(tmp_path / "pool.tsv")
    assert len(rows) > 6 and all(row["path"].startswith(f"pool/{row['language']} ") for row in rows)
    assert {row["source"] for row in rows} == {"model-labelled"}
    assert (
        "exists"
        in pylid("label-clips", small_model, tmp_path / "pool", tmp_path / "pool.tsv", fails=True).stderr
    )


@pytest.mark.full
def test_held_out_speakers_keep_unlabelled_speech_that_helps_and_refuse_other_languages(shared, tmp_path):
    corpus, pools = few_speakers.draw(few_speakers.all_clips(), 0, 3)
    few_speakers.write_list(tmp_path / "corpus.tsv", corpus)
    for name, verdict in (("unlabelled", "so they are used"), ("all out of set", "so they are not used")):
        (tmp_path / "pool.txt").write_text("".join(f"{clip.source.location}\n" for clip in pools[name]))
        options = (
            "--corpus=corpus.tsv",
            "--unlabelled=pool.txt",
            "--test-share=0",
            "--stop-stage=3",
            "--bn-speed-change=0",
        )
        assert verdict in toy.recipe("work", *LINEAR, *options, cwd=tmp_path)
