import numpy as np
import pytest
from scipy.special import expit

from pylid.backend.unknown import RELATIVES, Heard, fit_unknown

LANGUAGES, APART = 4, 2.0


def heard(seed, count, labels=None, apart=APART):
    """The evidence for a trial's own language is `apart` deviations above that for any other."""
    rng = np.random.default_rng(seed)
    own = np.zeros((count, LANGUAGES)) if labels is None else np.eye(LANGUAGES)[labels]
    evidence = rng.normal(size=(count, 2, LANGUAGES))
    evidence[:, 0] += apart * (1 if labels is None and apart != APART else own)
    return Heard(30 * own + 10 * rng.normal(size=own.shape).clip(-1, 1), {"a": evidence}, np.full(count, 5.0))


@pytest.fixture(scope="module")
def dev():
    labels = np.arange(4000) % LANGUAGES
    return heard(0, len(labels), labels), labels, np.ones(len(labels))


def test_its_probability_is_the_share_that_is_out_of_set(dev):
    detector, known = fit_unknown(*dev), heard(1, 4000, dev[1])
    chances = expit(np.r_[detector.log_ratios(known), detector.log_ratios(heard(2, 4000))])
    truth = np.repeat([RELATIVES / (1 + RELATIVES), 1], 4000)
    for low, high in ((0, 0.3), (0.3, 0.7), (0.7, 1)):
        rows = (low <= chances) & (chances < high)
        assert chances[rows].mean() == pytest.approx(truth[rows].mean(), abs=0.06)
    assert detector.weights[1].sum() < 0.05 * detector.weights[0].sum()  # the second kind is noise


def test_real_strangers_that_are_harder_make_it_warier(dev):
    hard = heard(3, 500, apart=1.5)
    played, taught = fit_unknown(*dev), fit_unknown(*dev, hard, 500)
    assert taught.log_ratios(hard).mean() > played.log_ratios(hard).mean() + 0.2
