import functools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dct
from scipy.signal import lfilter

from pylid.errors import PylidError
from pylid.frontend import dynamics
from pylid.frontend.cepstral import Cepstral
from pylid.frontend.mfcc import Mfcc, compute_mfcc, mel_weights
from pylid.frontend.spectrum import WINDOWS, Framing, power_spectra
from pylid.frontend.vtln import train_vtln
from tests.signals import babble, extract_speech, noise, silence


@given(
    st.sampled_from([8000, 11025, 16000]),
    st.integers(4, 40),
    st.integers(1, 30),
    st.booleans(),
    st.integers(0, 5000),
)
def test_spectra_match_numpys(rate, length, shift, snip, count):
    framing, samples = Framing(rate, length, shift, snip_edges=snip), noise(1)[:count] + 0.01
    lead = 0 if snip else framing.length // 2 - framing.hop // 2
    ours = [
        each.power.transpose(0, 2, 1).reshape(-1, each.power.shape[1])[: each.frames]
        for each in power_spectra(samples, framing)
    ]
    assert sum(map(len, ours)) == framing.count_frames(count)
    if ours:
        padded = 32768.0 * np.pad(samples, 2000, "symmetric")
        frames = padded[
            2000 - lead + framing.hop * np.arange(len(np.vstack(ours)))[:, None] + np.arange(framing.length)
        ]
        frames -= frames.mean(axis=1, keepdims=True)
        frames -= 0.97 * np.c_[frames[:, 0], frames[:, :-1]]
        twin = abs(np.fft.rfft(frames * WINDOWS["povey"](framing.length), framing.fft_size)) ** 2
        np.testing.assert_allclose(np.vstack(ours), twin, atol=1e-5 * twin.max())


@given(
    st.integers(1, 40),
    st.integers(1, 35),
    st.integers(1, 3),
    st.integers(1, 4),
    st.integers(1, 7),
    st.booleans(),
)
def test_sdc_is_the_papers(length, n, d, p, k, loops):
    cepstra = np.random.default_rng(0).standard_normal((length, n)).astype(np.float32)

    def c(t):
        return cepstra[max(t, 0) % length if loops else np.clip(t, 0, length - 1)]

    twin = [np.r_[c(t), *(c(t + i * p + d) - c(t + i * p - d) for i in range(k))] for t in range(length)]
    stacking = dynamics.Stacking.of(dynamics.shifted_deltas(dynamics.difference_taps(d), p, k), loops=loops)
    np.testing.assert_allclose(stacking.apply(cepstra), twin, atol=1e-6)
    np.testing.assert_allclose(stacking.apply(cepstra, 3), twin[::3], atol=1e-6)


@given(st.integers(1, 40), st.integers(2, 20), st.integers(0, 1))
def test_double_deltas_are_regressions(length, n, skipped):
    cepstra = np.random.default_rng(0).standard_normal((length, n)).astype(np.float32)

    def slope(values):
        return (values[3:-1] - values[1:-3] + 2 * (values[4:] - values[:-4])) / 10

    deltas = slope(np.pad(cepstra, ((4, 4), (0, 0)), "edge"))
    twin = np.c_[cepstra[:, skipped:], deltas[2:-2], slope(deltas)]
    stacking = dynamics.Stacking.of(dynamics.double_deltas(), skipped)
    np.testing.assert_allclose(stacking.apply(cepstra), twin, atol=1e-6)


@pytest.mark.parametrize("width", [3, 16, 23])
def test_rasta_is_the_primed_filter_and_removes_a_channel(width):
    cepstra = np.random.default_rng(0).standard_normal((60, width)).astype(np.float32)
    twin = lfilter(dynamics.RASTA_NUMERATOR, [1, -0.98], cepstra - cepstra.mean(axis=0), axis=0)
    np.testing.assert_allclose(dynamics.rasta(cepstra, 0.98), twin, atol=1e-5)
    np.testing.assert_allclose(dynamics.rasta(cepstra + 80, 0.98), twin, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "dimension"),
    [
        ({}, 56),
        ({"statics": False}, 49),
        ({"sdc": "10-2-4-3"}, 40),
        ({"kind": "mfcc38"}, 38),
        ({"kind": "mfcc39"}, 39),
    ],
)
def test_each_front_end_has_its_size(settings, dimension):
    speech = extract_speech(babble(12))
    features = Cepstral(**settings).extract(speech)
    assert features.shape == (speech.frames, dimension)
    np.testing.assert_allclose(features.std(axis=0), 1, atol=1e-3)
    assert Cepstral(**settings).extract(extract_speech(silence(1))).shape == (0, dimension)


def test_no_feature_is_stuck_at_the_end_of_a_clip():
    assert Cepstral().extract(extract_speech(babble(2)))[-15:].std(axis=0).min() > 0.01


@pytest.mark.parametrize("text", ["7-1-3", "7,1,3,7", "0-1-3-7", "23-1-3-99"])
def test_a_wrong_sdc_set_up_is_refused(text):
    with pytest.raises(PylidError, match="N-d-P-k"):
        Cepstral(sdc=text)


def test_vtln_recovers_a_known_warp():
    extractor = Cepstral()

    def speech(seed, tract):
        return extract_speech(babble(6, seed, tract=tract) + noise(6, 0.002, seed=seed))

    def warped(seed, tract=1.0):
        return functools.partial(
            extractor.from_spectra, list(power_spectra(speech(seed, tract).samples, extractor.mfcc))
        )

    vtln, _ = train_vtln([warped(seed) for seed in range(30)])
    # Formants that are 12% higher need the filters 12% higher: a warp of 1 / 1.12.
    for tract in (0.9, 1.0, 1.12):
        assert np.median([vtln.best_warp(warped(seed, tract)) for seed in range(50, 55)]) == pytest.approx(
            1 / tract, abs=0.03
        )
    expected = warped(50, 1.12)(vtln.best_warp(warped(50, 1.12)))
    dynamics.standardise(expected)
    assert (replace(extractor, vtln=vtln).extract(speech(50, 1.12)) == expected).all()


@given(st.integers(1, 40), st.integers(200, 4000))
def test_cepstra_are_the_dct_of_the_log_mel_energies(count, length):
    settings = Mfcc(num_mel_bins=40, num_ceps=count, use_energy=False, cepstral_lifter=0, mel_floor=5.0)
    (spectra,) = power_spectra(noise(1)[:length], settings)
    power = spectra.power.transpose(0, 2, 1).reshape(-1, 129)[: spectra.frames]
    twin = dct(np.log(power @ mel_weights(settings).T + 5), norm="ortho")[:, :count]
    np.testing.assert_allclose(compute_mfcc(noise(1)[:length], settings), twin, atol=1e-3)
