"""Calls that reach every kernel, on sizes that fill no vector, tile or block evenly.

To cover a new kernel, add a function under `@case` that yields its results. test_every_kernel.py runs it compiled,
for AVX2 and as plain Python, and compares them. Plain Python is slow, so keep the sizes small.
"""

from dataclasses import replace

import numpy as np

from pylid.frontend import detector, dynamics, endpoint, filterbank, mfcc, speech
from pylid.gmm import accumulate, hlda, likelihood, mmi, posteriors
from pylid.hmm import ergodic, expected, viterbi
from pylid.hmm.recogniser import Recogniser
from pylid.native import matmul, matmul8
from pylid.nets import attention, attention8, convnet, layers
from pylid.nets.linear import Linear8
from tests.signals import babble, noise, tone
from tests.twins import draw, random_gmms

CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)


def mixtures():
    """Models and frames. The last model is scored on shortlists."""
    for count, gaussians, dimension, frames in (
        (1, 1, 1, 1),
        (2, 65, 17, 7),
        (1, 17, 7, 193),
        (17, 67, 3, 49),
    ):
        gmms = random_gmms(count, gaussians, dimension)
        yield replace(gmms, shortlist=17 if count == 17 else 0), draw(gmms, 0, frames)


@case
def float_products(rng):
    for count, depth, columns in ((0, 1, 1), (1, 1, 1), (7, 3, 65), (97, 5, 17), (5, 17, 127)):
        matrix = matmul.pack(normal(rng, depth, columns), normal(rng, columns))
        yield matmul.matmul(normal(rng, count, depth), matrix)
        yield matmul.matmul(
            normal(rng, count, depth), matmul.select_columns(matrix, np.arange(columns)[::-3])
        )


@case
def byte_products(rng):
    for count, depth, columns in ((0, 16, 64), (1, 16, 64), (7, 20, 128), (11, 44, 64), (7, 260, 128)):
        weights = rng.integers(-128, 128, (depth, columns), dtype=np.int8)
        matrix = matmul8.pack8(weights, rng.uniform(size=columns), normal(rng, columns))
        for finish in (matmul8.STORE, matmul8.RELU, matmul8.ADD):
            yield matmul8.matmul8(normal(rng, count, depth), matrix, finish, normal(rng, count, columns))


@case
def transformer_layers(rng):
    for count, width in ((1, 64), (17, 128)):
        tokens = normal(rng, count, width)
        yield layers.layer_norm(tokens)
        for apply in (layers.apply_gelu, attention.apply_softmax):
            apply(tokens)
            yield tokens.copy()
    yield from attended(rng, attention.self_attention)


@case
def byte_attention(rng):
    yield from attended(rng, attention8.self_attention8)


def attended(rng, attend):
    for own, others, width in ((1, 0, 64), (13, 4, 128), (1, 64, 64)):
        yield attend(
            normal(rng, own, 3 * width) / 3, normal(rng, others, 2 * width) / 3, normal(rng, own + others)
        )


def random_convnet(rng, bands, hidden, filters):
    def linear(inputs, outputs):
        return Linear8.of(normal(rng, inputs, outputs) / inputs**0.5, normal(rng, outputs))

    blocks = tuple(
        convnet.ConvBlock(normal(rng, taps, 64), dilation, linear(64, hidden), linear(hidden, 64))
        for taps, dilation in filters
    )
    return convnet.ConvNet(linear(convnet.SPAN * bands, 64), blocks, linear(64, 5))


@case
def convolutional_blocks(rng):
    for frames, hidden, filters in ((1, 64, [(5, 3)]), (27, 128, [(1, 1), (3, 2)]), (387, 64, [(3, 7)])):
        outputs, means = random_convnet(rng, 3, hidden, filters).forward(normal(rng, frames, 3), pooled=[1])
        yield from (outputs, *means)


@case
def speech_detection(rng):
    network = random_convnet(rng, filterbank.BANDS, 64, [(3, 1)])
    learnt = detector.SpeechDetector(network, threshold=0.0, evidence=3.0)
    for frames in (4, 212):
        mel = 4 * normal(rng, frames, filterbank.BANDS)
        yield from (detector.against_local_level(mel), mel)
    for frames in (0, 1, 23, 301):  # runs of 23 frames, loud and soft
        odds, levels = (np.repeat(4 * normal(rng, 14), 23)[:frames] for _ in range(2))
        yield from (learnt.decide(odds, levels), learnt.decide(abs(odds), levels))
    yield learnt.detect(babble(0.4)[:3001])


@case
def cepstra(rng):
    for samples, settings in (
        (200, mfcc.Mfcc()),
        (1531, mfcc.Mfcc(num_ceps=17, frame_length=12.7)),
        (41, mfcc.Mfcc(num_ceps=1, num_mel_bins=3, frame_length=4.2, snip_edges=False)),
        (1361, mfcc.Mfcc(num_ceps=7, frame_length=32, frame_shift=4.7, snip_edges=False)),
    ):
        yield mfcc.compute_mfcc(normal(rng, samples) / 10, settings)


@case
def filters_along_time(rng):
    blocks = dynamics.shifted_deltas(dynamics.difference_taps(1), 3, 2)
    for frames, width in ((1, 1), (2, 17), (19, 7), (5, 33)):
        features = normal(rng, frames, width)
        yield dynamics.rasta(features, 0.94)
        yield dynamics.Stacking.of(blocks, skipped=1, loops=True).apply(features, stride=3)
        yield dynamics.Stacking.of(dynamics.double_deltas()).apply(features)
        dynamics.standardise(features)
        yield features


@case
def end_pointing(rng):
    for samples in (np.r_[tone([941], 0.4, 0.9), noise(0.1, 1e-3), babble(0.6)[:4803]], normal(rng, 201)):
        yield (voiced := endpoint.detect_speech(samples))
        yield speech.select_speech(samples, voiced).samples
    for peak in (0, 99, 100, 259, 260, 359):  # a span that touches both ends moves as far as it can
        samples = normal(rng, 360) + 9 * (np.arange(360) == peak)
        yield speech.select_speech(samples, np.ones(3, bool)).samples


@case
def gaussian_scores(rng):
    for gmms, frames in mixtures():
        yield likelihood.frame_log_likelihoods(gmms.select([0]), frames)
        for count, block in posteriors.Mixtures(gmms).blocks(frames):
            yield block.log_likelihoods[:count, : len(gmms)].copy()


@case
def gaussian_statistics(rng):
    for gmms, frames in mixtures():
        ml, full = accumulate.Accumulator(gmms), hlda.FullAccumulator(gmms)
        discriminative = mmi.MmiAccumulator(gmms, mmi.Criterion(segment_frames=33))
        for accumulator in (ml, full, discriminative):
            accumulator.add(len(gmms) - 1, frames)
        yield from (ml.stats().sums, full.stats().triangles, discriminative.stats().difference.squares)


@case
def ergodic_hmms(rng):
    for gmms, frames in mixtures():
        model = ergodic.Ergodic(gmms, rng.dirichlet(np.ones(gmms.gaussians), gmms.weights.shape))
        yield from (model.log_likelihoods(frames[:5], viterbi=best) for best in (False, True))
        accumulator = ergodic.TransitionAccumulator(model)
        accumulator.add(len(gmms) - 1, frames[:13])
        yield accumulator.stats().counts


@case
def phone_recognisers(rng):
    for phones, gaussians, count in ((1, 1, 3), (5, 3, 49), (17, 1, 13), (7, 9, 49), (21, 2, 11)):
        gmms = random_gmms(3 * phones, gaussians, 3)
        stay, bigram = rng.uniform(0.3, 0.7, 3 * phones), rng.dirichlet(np.ones(phones), phones)
        recogniser, frames = (
            Recogniser(tuple(map(str, range(phones))), gmms, stay, bigram, 1.0),
            normal(rng, count, 3),
        )
        emissions = recogniser.emissions(frames)
        yield from viterbi.decode(emissions, viterbi.phone_loop(stay, np.log(bigram)))
        yield from viterbi.align(emissions, stay, np.array([0, phones - 1, 0][: 2 * phones - 1]))
        yield from expected.posteriors(recogniser, frames)
