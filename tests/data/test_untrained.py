"""A checkpoint in the place of a model."""

import json
import subprocess

import numpy as np
import pytest
import soundfile

import pylid as library
from pylid.data import store
from pylid.data.backgrounds import background_for
from pylid.data.builtin import NETWORK
from pylid.frontend.bottleneck import BottleneckEncoder
from pylid.nets.whisper_languages import CODES
from tests import small_whisper, toy
from tests.signals import RATE


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("PYLID_CACHE", raising=False)
    small_whisper.write_checkpoint(tmp_path / "whisper")
    soundfile.write(tmp_path / "a.wav", toy.clip("de", 1), RATE)
    return tmp_path / "whisper"


def test_a_folder_serves_as_a_model_and_is_packed_once(checkpoint, tmp_path, capsys):
    first = library.load(checkpoint).identify(tmp_path / "a.wav")
    assert ("not calibrated" in capsys.readouterr().err, {*first.probabilities}) == (True, {*CODES[:99]})
    (kept,) = (tmp_path / "cache/pylid").glob("*.mdl")
    made = kept.stat().st_mtime_ns
    assert library.load(checkpoint / "model.safetensors").identify(tmp_path / "a.wav") == first
    assert kept.stat().st_mtime_ns == made
    kept.write_bytes(b"PK cut short")
    assert library.load(checkpoint).identify(tmp_path / "a.wav") == first
    small_whisper.write_checkpoint(checkpoint, seed=1)
    assert library.load(checkpoint).identify(tmp_path / "a.wav") != first


def test_it_is_cut_down_to_a_file_that_needs_nothing_else(checkpoint, tmp_path, pylid):
    among = library.load(checkpoint).identify(tmp_path / "a.wav", languages=["de", "jv"])
    pylid("add-language", "--keep=DE,jv", checkpoint, "two.lid", cwd=tmp_path)
    sample = toy.make_corpus(tmp_path / "sample", ["日本語"], (1, 0, 0))
    assert (
        "has no tables"
        in pylid("add-language", checkpoint, sample, "more.lid", cwd=tmp_path, fails=True).stderr
    )
    (checkpoint / "model.safetensors").unlink()
    found = json.loads(pylid("identify", "--format=json", "two.lid", "a.wav", cwd=tmp_path).stdout)
    assert found["probabilities"] == pytest.approx(among.probabilities)


@pytest.mark.parametrize(
    ("name", "message"),
    [("exp/final.lid", "No such file"), ("exp/whisper.lid", "No such file"), (".", "exp/final.lid")],
)
def test_a_wrong_path_is_not_taken_for_a_name_on_the_hub(name, message, pylid, tmp_path):
    assert message in pylid("identify", name, "a.wav", cwd=tmp_path, fails=True).stderr


def test_the_built_in_network_has_its_background():
    encoder = store.load(NETWORK, BottleneckEncoder)
    assert background_for(encoder.identity).widths == list(encoder.widths)


@pytest.mark.full
def test_the_codes_are_those_of_transformers():
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    assert [code.replace("jw", "jv") for code in LANGUAGES] == list(CODES)


@pytest.mark.full
def test_whisper_base_names_real_speech_and_learns_a_language(shared, tmp_path, pylid):
    def listed(corpus, languages, split, most):
        rows = [line.split("\t")[:4] for line in (shared / f"speech/{corpus}.tsv").read_text().splitlines()]
        own = ([row for row in rows if (row[1], row[3]) == (name, split)][:most] for name in languages)
        return [(str(shared / "speech" / row[0]), *row[1:3]) for some in own for row in some]

    def accuracy(model, clips, **options):
        return np.mean([model.identify(path, **options).language == name for path, name, _ in clips])

    model, known = library.load("openai/whisper-base"), listed("open12", ["de", "en", "es", "it"], "dev", 6)
    assert accuracy(model, known) > 0.8
    italian = [(path, "unknown", "") for path, name, _ in known if name == "it"]
    assert accuracy(model, italian, languages=["de", "en", "es"], unknown=True) > 0.8
    sample = [("path", "language", "speaker"), *listed("rare6", ["rw"], "train", 40)]
    (tmp_path / "rw.tsv").write_text("\n".join(map("\t".join, sample)))
    pylid("add-language", "--keep=de,en,es,it", "openai/whisper-base", "rw.tsv", "five.lid", cwd=tmp_path)
    five = library.load(tmp_path / "five.lid")
    assert min(accuracy(five, known), accuracy(five, listed("rare6", ["rw"], "dev", 10))) >= 0.7


@pytest.mark.full
def test_a_background_is_made_for_a_checkpoint_of_ones_own(checkpoint, corpus, tmp_path, monkeypatch):
    script = [toy.ROOT / "local/make_background.sh", "--pretrained", checkpoint, "--clips=6", "--nj=2"]
    subprocess.run([*script, "--out", tmp_path / "tables", corpus, tmp_path / "work"], check=True)
    monkeypatch.setenv("PYLID_BACKGROUNDS", str(tmp_path / "tables"))
    assert library.load(checkpoint).scorers["whisper"].offsets.any()
