import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.backend.linear import VARIANCE_FLOOR
from pylid.backend.whitening import Whitener, mixed, spread_of


def residuals(seed, rows, dimension=12):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(rows, dimension)) @ rng.normal(size=(dimension, dimension))).astype(np.float32)


def covariance(spread):
    factors = spread.factors.astype(float)
    correlations = factors @ factors.T
    np.fill_diagonal(correlations, 1)
    return correlations * np.outer(spread.deviations, spread.deviations)


@given(st.integers(0, 99), st.integers(2, 40), st.floats(0.1, 0.9))
def test_a_full_rank_spread_is_the_covariance_and_they_add(seed, rows, share):
    one, other = residuals(seed, rows), residuals(seed + 100, 30)
    both = mixed([(share, spread_of(one)), (1 - share, spread_of(other))])
    wanted = share * one.T @ one / rows + (1 - share) * other.T @ other / 30
    assert covariance(both) == pytest.approx(wanted, abs=0.003 * float(wanted.max()))


@given(st.integers(0, 99), st.integers(1, 12), st.floats(0.1, 1.0))
def test_whitening_undoes_the_shrunk_covariance(seed, rank, shrinkage):
    spread, vectors = spread_of(residuals(seed, 30), rank), residuals(seed + 1, 4)
    variances = spread.deviations**2
    shrunk = (1 - shrinkage) * covariance(spread) + shrinkage * np.diag(
        variances + VARIANCE_FLOOR * variances.mean()
    )
    whiten, wanted = Whitener.of(spread, shrinkage), vectors @ np.linalg.solve(shrunk, vectors.T)
    assert whiten(vectors) @ whiten(vectors).T == pytest.approx(wanted, abs=0.02 * wanted.max())
    assert whiten.weights_for(whiten(vectors)) @ vectors.T == pytest.approx(wanted, abs=0.02 * wanted.max())
