from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pylid.data import store
from pylid.data.builtin import NETWORK
from pylid.frontend.bottleneck import WINDOW_FRAMES, BottleneckEncoder
from pylid.frontend.encoder import EncoderFeatures
from pylid.frontend.filterbank import SPEECH_FLOOR, log_mel
from pylid.frontend.speech import HOP, Speech
from pylid.nets.convnet import STRIDE
from tests.signals import babble, extract_speech
from tests.small_network import HIDDEN, OUTPUTS, random_encoder, slow_forward

ENCODER, SAMPLES = random_encoder(), babble(32)


def speech_of(frames):
    return Speech(SAMPLES[: frames * HOP], np.zeros(frames, bool))


@given(st.one_of(st.integers(0, 9), st.integers(0, 3100)))
def test_there_is_a_row_every_40_ms_and_a_pooled_row_for_each_window(frames):
    encoding = ENCODER.encode(speech_of(frames))
    assert encoding.frames.shape == (-(-frames // STRIDE), OUTPUTS)
    assert encoding.pooled.shape == (-(-frames // WINDOW_FRAMES), 3 * HIDDEN)
    assert all(each.dtype == np.float32 and np.isfinite(each).all() for each in encoding)


def test_the_built_in_network_loses_little_to_eight_bits():
    encoder, speech = store.load(NETWORK, BottleneckEncoder), extract_speech(babble(3))
    mel = log_mel(speech.samples, SPEECH_FLOOR)
    outputs, hiddens = slow_forward(encoder.network, mel - mel.mean(axis=0))
    pooled = np.hstack([hiddens[block - 1].mean(axis=0) for part in encoder.parts for block in part])
    encoding = encoder.encode(speech)
    assert (encoding.frames - outputs).std() < 0.1 * outputs.std()
    assert_allclose(encoding.pooled[0] ** 2, pooled, atol=0.1 * pooled.max())
    assert np.corrcoef(encoding.pooled[0], np.sqrt(pooled))[0, 1] > 0.995


def test_the_weights_in_the_package_stay_under_8_mb():
    assert 0 < sum(path.stat().st_size for path in NETWORK.parent.iterdir()) <= 8e6


def test_a_front_end_holds_its_own_weights(tmp_path):
    extractor, speech = EncoderFeatures(ENCODER, False), speech_of(200)
    store.save(tmp_path / "final.mdl", extractor)
    assert_array_equal(
        store.load_extractor(tmp_path / "final.mdl").extract(speech), extractor.extract(speech)
    )


@pytest.mark.parametrize("parts", [(), ((),), ((0,),), ((4,),), ((2,), (1,)), ((1, 1),)])
def test_the_pooled_blocks_must_exist(parts):
    with pytest.raises(ValueError, match="fit"):
        replace(ENCODER, parts=parts)
