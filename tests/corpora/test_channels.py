from dataclasses import replace

import numpy as np
import pytest
from numpy.random import default_rng

from pylid.corpora.channels import CHANNELS, RATE, transmit

WHITE = default_rng(0).standard_normal(4 * RATE).astype(np.float32)


def band_db(samples, low, high):
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE)
    return 10 * np.log10(np.mean(np.abs(np.fft.rfft(samples))[(low < hertz) & (hertz < high)] ** 2))


@pytest.mark.parametrize("name", CHANNELS)
def test_the_response_is_the_stated_one(name):
    channel = replace(CHANNELS[name], ripple_db=0, snr_db=(90, 90), gsm=False)
    received = transmit(WHITE, channel, default_rng(1), default_rng(2))
    for hertz in (400, 1000, 3000):
        stated = np.interp([hertz, 2000], list(channel.response_db), list(channel.response_db.values()))
        measured = band_db(received, hertz - 50, hertz + 50) - band_db(received, 1950, 2050)
        assert measured == pytest.approx(stated[0] - stated[1], abs=1.5)


def test_noise_has_the_stated_level():
    channel = replace(CHANNELS["landline"], snr_db=(20, 20), swell_db=0)
    received = transmit(np.pad(WHITE, (len(WHITE), 0)), channel, default_rng(1), default_rng(2))
    noise = received[: 3 * RATE].var()
    assert 10 * np.log10(received.var() / noise - 1) == pytest.approx(20, abs=0.5)


def test_the_input_level_leaves_no_trace():
    loud, quiet = (
        transmit(WHITE * gain, CHANNELS["landline"], default_rng(1), default_rng(2)) for gain in (1, 0.01)
    )
    np.testing.assert_allclose(loud, quiet, atol=1e-5)


def test_the_mobile_channel_is_coded():
    coded, plain = (
        transmit(WHITE, replace(CHANNELS["mobile"], gsm=gsm), default_rng(1), default_rng(2))
        for gsm in (True, False)
    )
    assert 0.3 < np.corrcoef(coded, plain)[0, 1] < 0.95
