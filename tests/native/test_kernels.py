import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.native import simd
from pylid.native.kernel import kernel
from pylid.native.matmul import matmul, pack


@kernel
def exp_and_log(values: np.ndarray, exps: np.ndarray, logs: np.ndarray) -> None:
    for start in range(0, len(values), simd.LANES):
        simd.store(exps, start, simd.exp(simd.load(values, start)))
        simd.store(logs, start, simd.log(simd.load(exps, start)))


def test_exp_and_log_keep_their_stated_accuracy():
    values = np.linspace(-69, 80, 16000, dtype=np.float32)
    values[:16] = [-71, -1e4, -1e30, -np.inf] * 4
    exps, logs = np.empty((2, len(values)), np.float32)
    exp_and_log(values, exps, logs)
    assert not exps[:16].any()
    assert (abs(exps / np.exp(values.clip(-70), dtype=float) - 1) < 3e-7 + 1e-7 * abs(values))[16:].all()
    np.testing.assert_allclose(logs[16:], np.log(exps[16:], dtype=float), rtol=3e-7, atol=3e-7)


@given(st.integers(0, 200), st.integers(1, 70), st.integers(1, 150))
def test_matmul_is_numpys(count, depth, columns):
    rng = np.random.default_rng(count)
    rows, matrix, bias = (
        rng.normal(size=(count, depth)),
        rng.normal(size=(depth, columns)),
        rng.normal(size=columns),
    )
    product = matmul(rows, pack(matrix, bias))
    np.testing.assert_allclose(product, rows @ matrix + bias, atol=1e-4)
    assert (matmul(rows[5:9], pack(matrix, bias)) == product[5:9]).all()


def test_a_kernel_that_could_raise_is_refused():
    @kernel
    def checks(values: np.ndarray) -> None:
        if values[0] < 0:
            raise ValueError

    with pytest.raises(TypeError, match="may raise or allocate"):
        checks(np.ones(1))


@pytest.fixture(params=["0", "1"], ids=["compiled", "python"])
def either_way(request, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", request.param)


def test_a_result_comes_back_whatever_the_annotation(either_way):
    @kernel
    def first(values):
        return values[0]

    @kernel
    def clear(values):
        values[0] = 0

    values = np.array([2.5])
    assert [first(values), clear(values), first(values), clear(values)] == [2.5, None, 0.0, None]


@pytest.mark.parametrize(
    "access",
    [
        lambda rows: simd.load(rows, 25),
        lambda rows: simd.load(rows[1], 5),
        lambda rows: simd.load(rows[1], -1),
        lambda rows: simd.load(rows[2:], 0),
        lambda rows: simd.load_wide(rows, 0),
        lambda rows: simd.store(rows[1, 4:], 1, simd.splat(0.0)),
        lambda rows: simd.store(rows, -16, simd.splat(0.0)),
        lambda rows: simd.gather(rows[1], np.arange(16, dtype=np.uint32) + 5, 0),
        lambda rows: rows[-1],
        lambda rows: rows[0][20],
        lambda rows: rows[0].__setitem__(np.int32(-1), 0),
        lambda rows: rows[1, -1],
    ],
)
def test_plain_python_keeps_a_kernel_within_its_arguments(access, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    rows = np.arange(200, dtype=np.float32).reshape(10, 20)[3:5]  # with memory on both sides
    assert kernel(lambda rows: simd.max_lanes(simd.load(rows[0], 24)))(rows) == 99
    with pytest.raises(IndexError):
        kernel(access)(rows)
