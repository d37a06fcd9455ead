from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from pylid.frontend.filterbank import BANDS
from pylid.nets.convnet import STRIDE
from tests.small_network import random_network, slow_forward

NETWORK = random_network()


def inputs_of(frames, seed=0):
    return np.random.default_rng(seed).normal(0, 1, (frames, BANDS)).astype(np.float32)


@given(st.integers(1, 900))
def test_the_forward_pass_agrees_with_its_slow_twin(frames):
    inputs = inputs_of(frames, frames)
    outputs, means = NETWORK.forward(inputs, (1, 3))
    expected, hiddens = slow_forward(NETWORK, inputs)
    assert outputs.shape == expected.shape
    assert (outputs - expected).std() < 0.025 * expected.std()  # what rounding the activations costs
    assert_allclose(means, [hiddens[0].mean(axis=0), hiddens[2].mean(axis=0)], atol=0.08 / frames**0.25)


def test_a_frame_depends_on_its_reach_and_on_nothing_else():
    inputs = inputs_of(100 * STRIDE)
    changed = inputs.copy()
    changed[50 * STRIDE : 51 * STRIDE] *= -30
    differs = (NETWORK.forward(inputs)[0] != NETWORK.forward(changed)[0]).any(axis=1)
    assert_array_equal(np.flatnonzero(differs)[[0, -1]], [50 - NETWORK.reach, 50 + NETWORK.reach])


@pytest.mark.parametrize(
    "damage",
    [
        lambda block: replace(block, taps=block.taps[:, :48]),
        lambda block: replace(block, taps=block.taps[:4]),
        lambda block: replace(block, narrow=block.widen),
        lambda block: replace(block.widen, bias=block.widen.bias[:-1]),
        lambda block: replace(block.widen, panels=block.widen.panels.astype(np.float32)),
        lambda block: replace(NETWORK, head=block.narrow),
    ],
)
def test_layers_that_do_not_fit_never_reach_a_kernel(damage):
    with pytest.raises(ValueError, match=r"fit|wrong"):
        damage(NETWORK.blocks[0])
