from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from pylid.data.packing import make_encoder
from pylid.errors import PylidError
from pylid.frontend.encoder import EncoderFeatures
from pylid.frontend.frontend import extract_features
from pylid.frontend.speech import HOP, Speech
from pylid.nets.whisper import Whisper
from tests.signals import babble, noise
from tests.small_whisper import HIDDEN, LANGUAGES, WIDTH, write_checkpoint


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    write_checkpoint(folder)
    return str(folder)


def pooled_rows(*arguments, **options):
    return EncoderFeatures(make_encoder(*arguments, **options), pooled=True)


def speech_of(frames, seed=0):
    return Speech(babble(frames / 100 + 1, seed)[: frames * HOP], np.zeros(frames, bool))


@pytest.mark.parametrize(("frames", "rows"), [(0, 0), (1, 1), (200, 1), (201, 2), (599, 3)])
def test_there_is_a_row_for_each_window(checkpoint, frames, rows):
    features = pooled_rows(checkpoint, (1, 2)).extract(speech_of(frames))
    assert (features.shape, features.dtype) == ((rows, 2 * HIDDEN + 2 * WIDTH + LANGUAGES), np.float32)
    assert np.isfinite(features).all()


def test_windows_cover_the_speech_and_are_encoded_alone(checkpoint):
    encoder, speech = pooled_rows(checkpoint), speech_of(503)
    windows = encoder.encoder.windows(speech)
    assert [window.frames for window in windows] == [167, 168, 168]
    assert_array_equal(np.concatenate([window.samples for window in windows]), speech.samples)
    assert_array_equal(encoder.extract(speech), np.vstack([encoder.extract(window) for window in windows]))


def test_only_the_wide_encoder_uses_wide_audio(checkpoint):
    telephone, wide, narrow = (
        pooled_rows(checkpoint),
        pooled_rows(checkpoint, wide=True),
        speech_of(100),
    )
    first, second = (replace(narrow, wide=noise(2, seed=seed)) for seed in (1, 2))
    assert_array_equal(telephone.extract(first), telephone.extract(narrow))
    assert not np.allclose(wide.extract(first), wide.extract(second), atol=1e-3)
    with pytest.raises(PylidError, match="16 kHz"):
        wide.extract(narrow)


def test_threads_get_the_same_bytes(checkpoint):
    encoder, clips = pooled_rows(checkpoint), [speech_of(40 + 9 * seed, seed) for seed in range(12)]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(encoder.extract, clips)), list(map(encoder.extract, clips)))


@pytest.mark.parametrize("layers", [(0,), (2, 4), (-1, 2)])
def test_layers_must_exist(checkpoint, layers):
    with pytest.raises(PylidError, match="1 to 3"):
        make_encoder(checkpoint, layers)


def test_both_outputs_of_an_encoder_come_from_one_forward_pass(checkpoint, monkeypatch):
    encoder, speech, passes = pooled_rows(checkpoint).encoder, speech_of(100), []
    expected, forward = encoder.encode(speech), Whisper.forward
    monkeypatch.setattr(Whisper, "forward", lambda *given: passes.append(1) or forward(*given))
    features = extract_features(lambda name: EncoderFeatures(encoder, name == "pooled"), speech)
    assert_array_equal(features["pooled"], expected.pooled)
    assert_array_equal(features["frames"], expected.frames)
    assert (expected.frames.shape, len(passes)) == ((50, WIDTH), 1)


def test_without_the_decoder_a_row_ends_at_the_last_layer_that_is_read(checkpoint):
    whole, cut = (pooled_rows(checkpoint, (1, 2), decoder=decoder) for decoder in (True, False))
    assert (cut.encoder.widths, len(cut.encoder.whisper.layers)) == ((HIDDEN, HIDDEN, WIDTH, 0), 2)
    assert cut.encoder.identity != whole.encoder.identity
    assert_array_equal(*(each.extract(speech_of(100))[:, : 2 * HIDDEN] for each in (whole, cut)))
