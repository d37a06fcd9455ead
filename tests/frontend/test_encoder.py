from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pylid.data.checkpoint import _load, find_checkpoint, make_encoder
from pylid.errors import PylidError
from pylid.frontend.encoder import EncoderFeatures
from pylid.frontend.frontend import extract_features
from pylid.frontend.speech import HOP, Speech
from tests.signals import babble, noise
from tests.small_whisper import HIDDEN, LANGUAGES, WIDTH, write_checkpoint


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    write_checkpoint(folder)
    return find_checkpoint(str(folder))


def speech_of(frames, seed=0):
    return Speech(babble(frames / 100 + 1, seed)[: frames * HOP], np.zeros(frames, bool))


@pytest.mark.parametrize(("frames", "rows"), [(0, 0), (1, 1), (200, 1), (201, 2), (599, 3)])
def test_there_is_a_row_for_each_window(checkpoint, frames, rows):
    features = make_encoder(checkpoint, (1, 2)).load().extract(speech_of(frames))
    assert (features.shape, features.dtype) == ((rows, 2 * HIDDEN + 2 * WIDTH + LANGUAGES), np.float32)
    assert np.isfinite(features).all()


def test_windows_cover_the_speech_and_are_encoded_alone(checkpoint):
    encoder, speech = make_encoder(checkpoint).load(), speech_of(503)
    windows = encoder.encoder.windows(speech)
    assert [window.frames for window in windows] == [167, 168, 168]
    assert_array_equal(np.concatenate([window.samples for window in windows]), speech.samples)
    assert_array_equal(encoder.extract(speech), np.vstack([encoder.extract(window) for window in windows]))


def test_only_the_wide_encoder_uses_wide_audio(checkpoint):
    telephone, wide, narrow = (
        make_encoder(checkpoint).load(),
        make_encoder(checkpoint, wide=True).load(),
        speech_of(100),
    )
    first, second = (replace(narrow, wide=noise(2, seed=seed)) for seed in (1, 2))
    assert_array_equal(telephone.extract(first), telephone.extract(narrow))
    assert not np.allclose(wide.extract(first), wide.extract(second), atol=1e-3)
    with pytest.raises(PylidError, match="16 kHz"):
        wide.extract(narrow)


def test_threads_get_the_same_bytes(checkpoint):
    encoder, clips = make_encoder(checkpoint).load(), [speech_of(40 + 9 * seed, seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(encoder.extract, clips)), list(map(encoder.extract, clips)))


@pytest.mark.parametrize("layers", [(0,), (2, 4), (-1, 2)])
def test_layers_must_exist(checkpoint, layers):
    with pytest.raises(PylidError, match="1 to 3"):
        make_encoder(checkpoint, layers)


def test_both_outputs_of_an_encoder_come_from_one_forward_pass(checkpoint, monkeypatch):
    encoder, speech, passes = make_encoder(checkpoint).load().encoder, speech_of(100), []
    expected, forward = encoder.encode(speech), encoder.whisper.forward
    monkeypatch.setattr(encoder.whisper, "forward", lambda *given: passes.append(1) or forward(*given))
    features = extract_features(lambda name: EncoderFeatures(encoder, name == "pooled"), speech)
    assert_array_equal(features["pooled"], expected.pooled)
    assert_array_equal(features["frames"], expected.frames)
    assert (expected.frames.shape, len(passes)) == ((50, WIDTH), 1)


def test_a_loaded_encoder_needs_its_file_no_more(tmp_path):
    write_checkpoint(tmp_path)
    stored = make_encoder(find_checkpoint(str(tmp_path)))
    extractor = stored.load()
    (tmp_path / "model.safetensors").unlink()
    _load.cache_clear()
    assert len(extractor.extract(speech_of(100))) == 1
    with pytest.raises(PylidError, match="is missing"):
        stored.load()
