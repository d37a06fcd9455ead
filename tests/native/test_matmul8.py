import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.native.kernel import kernel
from pylid.native.machine import processor
from pylid.native.matmul8 import (
    ADD,
    RELU,
    STORE,
    matmul8,
    multiply8,
    pack8,
    quantise,
    quantised_room,
)
from tests.native.processes import run_python


def check_exact_sums(rng, count, depth, columns):
    """Rows that span 0 to 255 are their own levels. Half the columns would saturate a 16-bit sum."""
    levels = rng.choice([0, 255, 255, *rng.integers(0, 256, 3)], (count, depth))
    levels[:, 0], levels[:, -1] = 0, 255
    weights = rng.integers(-128, 128, (depth, columns), dtype=np.int8)
    weights[:, ::4], weights[:, 1::4] = 127, -128
    product = matmul8(levels, pack8(weights, np.ones(columns)))
    assert np.array_equal(product, (levels @ weights.astype(int)).astype(np.float32))


@given(st.integers(0, 40), st.integers(4, 320), st.integers(1, 4))
def test_the_sums_are_numpys_integers(count, groups, panels):
    check_exact_sums(np.random.default_rng(count), count, 4 * groups, 64 * panels)


@pytest.mark.parametrize(
    ("name", "feature"),
    [("generic", ""), ("haswell", "avx2"), ("haswell", "avxvnni"), ("skylake-avx512", "avx512f")],
)
def test_other_processors_get_the_same_integers(name, feature):
    if feature and not processor().has(feature):
        pytest.skip(f"this processor has no {feature}")
    code = (
        "from tests.native.test_matmul8 import *; check_exact_sums(np.random.default_rng(0), 13, 1280, 128)"
    )
    run_python(code, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=feature and f"+{feature}")


@given(st.integers(1, 40), st.integers(4, 60), st.sampled_from([STORE, RELU, ADD]))
def test_the_product_is_that_of_the_rounded_rows(count, groups, finish):
    rng = np.random.default_rng(count)
    rows = (rng.normal(size=(count, 4 * groups)) + rng.normal(0, 3, (count, 1))).astype(np.float32)
    rows[count // 2] = rows[count // 2, 0]
    weights = rng.integers(-128, 128, (4 * groups, 128), dtype=np.int8)
    scales, bias = rng.uniform(1e-4, 1e-3, 128), rng.normal(size=128)
    before = rng.normal(size=(count, 128)).astype(np.float32)
    low, extent = rows.min(1, keepdims=True), np.ptp(rows, 1, keepdims=True).clip(1e-30)
    step = extent / np.float32(255)
    low = np.where((low < 0) & (low + extent > 0), np.rint(low / step) * step, low)
    exact = (low + np.rint((rows - low) * (255 / extent)).clip(0, 255) * step) @ (weights * scales) + bias
    product = matmul8(rows, pack8(weights, scales, bias), finish, before.copy())
    np.testing.assert_allclose(
        product, {STORE: exact, RELU: exact.clip(0), ADD: exact + before}[finish], atol=1e-4
    )


def test_the_zeros_of_a_row_stay_zero():
    rows = np.zeros((50, 64), np.float32)
    rows[:, :16] = np.random.default_rng(0).normal(size=(50, 16))
    product = matmul8(rows, pack8(np.eye(64, dtype=np.int8), np.ones(64)))
    np.testing.assert_allclose(product[:, 16:], 0, atol=1e-6)
    assert (abs(product - rows) <= np.ptp(rows, axis=1, keepdims=True) / 509).all()


def test_a_kernel_can_quantise_once_into_a_larger_room():
    @kernel
    def twice(rows, room, matrix, product) -> None:
        quantise(rows, room)
        multiply8(room, matrix, product, STORE)
        multiply8(room, matrix, product, ADD)

    rng = np.random.default_rng(0)
    rows, product = rng.normal(size=(7, 32)).astype(np.float32), np.zeros((7, 128), np.float32)
    matrix = pack8(rng.integers(-128, 128, (32, 64), dtype=np.int8), np.full(64, 0.01))
    twice(rows, quantised_room(20, 100), matrix, product)
    assert np.array_equal(product, np.c_[2 * matmul8(rows, matrix), np.zeros((7, 64))])


@pytest.mark.parametrize(
    "shape, dtype",
    [((12, 64), "i1"), ((18, 64), "i1"), ((16, 65), "i1"), ((65540, 64), "i1"), ((16, 64), "u1")],
)
def test_weights_that_cannot_be_packed_are_refused(shape, dtype):
    with pytest.raises(ValueError, match="cannot pack"):
        pack8(np.zeros(shape, dtype), np.ones(shape[1]))


def test_shapes_that_do_not_fit_are_refused():
    matrix = pack8(np.zeros((16, 64), np.int8), np.ones(64))
    with pytest.raises(ValueError, match="depth 16"):
        matmul8(np.zeros((3, 20)), matrix)
    with pytest.raises(ValueError, match=r"shape \(3, 64\)"):
        matmul8(np.zeros((3, 16)), matrix, ADD, np.zeros((4, 64), np.float32))
