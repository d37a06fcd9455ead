"""A small random network of the built-in one's architecture, and the slow, obvious way to run it."""

import numpy as np

from pylid.frontend.bottleneck import BottleneckEncoder
from pylid.frontend.filterbank import BANDS
from pylid.nets.convnet import SPAN, STRIDE, ConvBlock, ConvNet
from pylid.nets.linear import Linear8
from tests.small_whisper import standardise

WIDTH, HIDDEN, OUTPUTS = 64, 128, 64


def random_network(seed=0, dilations=(1, 2, 3)):
    rng = np.random.default_rng(seed)

    def layer(inputs, outputs):
        return Linear8.of(rng.normal(0, inputs**-0.5, (inputs, outputs)), rng.normal(0, 0.2, outputs))

    def block(dilation):
        taps = rng.normal(0, 0.5, (5, WIDTH)).astype(np.float32)
        return ConvBlock(taps, dilation, layer(WIDTH, HIDDEN), layer(HIDDEN, WIDTH))

    return ConvNet(layer(SPAN * BANDS, WIDTH), tuple(map(block, dilations)), layer(WIDTH, OUTPUTS))


def random_encoder(seed=0):
    return BottleneckEncoder(random_network(seed), f"random {seed}", ((1,), (2, 3)))


def slow_forward(network, inputs):
    """The outputs and each block's hidden units, in float64, with only the weights rounded."""

    def linear(layer, x):
        weights = layer.panels.view(np.int8).reshape(*layer.panels.shape, -1).transpose(1, 3, 0, 2)
        return x @ (weights.reshape(layer.shape) * layer.scales.astype(float)) + layer.bias

    def at(rows, t):
        return rows[t] if 0 <= t < len(rows) else np.zeros(rows.shape[1])

    starts = np.arange(0, len(inputs), STRIDE) - (SPAN - STRIDE) // 2
    x = linear(network.stem, np.array([np.hstack([at(inputs, t + n) for n in range(SPAN)]) for t in starts]))
    hiddens = []
    for block in network.blocks:
        lags = (np.arange(len(block.taps)) - len(block.taps) // 2) * block.dilation
        mixed = [(block.taps * [at(x, t + lag) for lag in lags]).sum(axis=0) for t in range(len(x))]
        hiddens.append(linear(block.widen, standardise(np.array(mixed))).clip(0))
        x = x + linear(block.narrow, hiddens[-1])
    return linear(network.head, standardise(x)), hiddens
