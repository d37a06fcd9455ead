"""The built-in network in the recipe, and a network of the user's own."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest

import pylid as library
from pylid.data import store
from pylid.frontend.bottleneck import BottleneckEncoder
from pylid.io.tables import read_entries
from pylid.nets.convnet import STRIDE, ConvNet
from tests import toy
from tests.signals import RATE
from tests.small_network import random_encoder

OWN = ["--systems=bn-linear bn-map", "--nj=1", "--durations=", *toy.QUICK]


def test_stage_2_writes_an_archive_with_a_row_every_40_ms(trained):
    frames = dict(map(str.split, (trained / "data/train/utt2num_frames").read_text().splitlines()))
    shapes = {key: rows.shape for key, rows in read_entries(f"scp:{trained}/data/train/bn.scp")}
    assert shapes == {key: (-(-int(count) // STRIDE), 128) for key, count in frames.items()}


def test_the_network_runs_once_for_all_the_systems_that_use_it(model_file, monkeypatch):
    model, passes, forward = library.load(model_file), [], ConvNet.forward
    speech = model.frontend.speech(toy.clip("de", 5000).astype(np.float32))
    monkeypatch.setattr(ConvNet, "forward", lambda *arguments: passes.append(1) or forward(*arguments))
    features = model.features(speech)
    scores = [scorer.score(features) for name, scorer in model.scorers.items() if name.startswith("bn-")]
    assert (len(scores), len(passes)) == (6, 1)


def test_a_model_holds_the_network_that_it_was_trained_with(corpus, tmp_path):
    network, clip, answers = tmp_path / "my network.mdl", toy.clip("no", 5000), []
    for seed in (1, 2):
        store.save(network, random_encoder(seed))
        toy.recipe(tmp_path / "work", "--corpus", corpus, "--network", network, *OWN)
        network.unlink()
        model = library.load(tmp_path / "work/exp/final.lid")
        assert {each.encoder.sha256 for each in model.frontend.extractors.values()} == {f"random {seed}"}
        answers.append(model.identify(clip, RATE))
    assert answers[0].language == answers[1].language == "no"
    assert answers[0].llrs != answers[1].llrs


def test_a_system_is_not_loaded_on_another_networks_features(model_file):
    model = library.load(model_file)
    pooled = replace(model.frontend.extractors["bn-pooled"], encoder=random_encoder())
    frontend = replace(model.frontend, extractors=model.frontend.extractors | {"bn-pooled": pooled})
    with pytest.raises(ValueError, match="bn-linear does not fit"):
        replace(model, frontend=frontend)


@pytest.mark.full
def test_the_script_makes_a_network_and_goes_on_where_it_stopped(shared, corpus, tmp_path):
    def make(steps, audio=corpus):
        command = [
            toy.ROOT / "local/make_network.sh",
            "--teacher=openai/whisper-tiny",
            f"--steps={steps}",
            "--nj=1",
        ]
        return subprocess.run([*command, audio, "own JOB"], cwd=tmp_path, capture_output=True, text=True)

    first = make(2)
    assert first.returncode == 0, first.stderr
    assert len(np.load(tmp_path / "own JOB/narrow/00000.npy")) == 30  # train's clips, and no other
    targets, network = tmp_path / "own JOB/targets/00000.f16", tmp_path / "own JOB/network.mdl"
    made, before = targets.stat().st_mtime_ns, store.load(network, BottleneckEncoder)
    assert "after 3 steps" in make(3).stderr
    assert targets.stat().st_mtime_ns == made
    assert store.load(network, BottleneckEncoder).sha256 != before.sha256
    assert "was begun on other audio" in make(3, corpus.parent).stderr
