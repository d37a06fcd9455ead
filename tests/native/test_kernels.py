import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.native import cache, simd
from pylid.native.kernel import kernel
from pylid.native.matmul import matmul, pack

SCORING = """
import sys
from pylid.gmm.likelihood import frame_log_likelihoods
from tests.twins import *
gmms = random_gmms(2, 70, 19)
frames = draw(gmms, 0, 50)
assert abs(frame_log_likelihoods(gmms, frames) - log_likelihoods(gmms, frames)).max() < 1e-3
print("compiled" if "numba" in sys.modules else "cached")
"""


def start_python(code, **environment):
    command = [sys.executable, "-B", "-c", code]
    return subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


def output_of(process):
    output = process.communicate()[0].strip()
    assert process.returncode == 0
    return output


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


def test_cold_jobs_share_a_cache_that_heals_itself(tmp_path):
    cold = [start_python(SCORING, PYLID_CACHE=str(tmp_path)) for _ in range(3)]
    assert "compiled" in [output_of(job) for job in cold]
    assert output_of(start_python(SCORING, PYLID_CACHE=str(tmp_path))) == "cached"
    (stored,) = tmp_path.iterdir()
    stored.write_bytes(stored.read_bytes()[:-100])
    assert output_of(start_python(SCORING, PYLID_CACHE=str(tmp_path))) == "compiled"


@pytest.mark.parametrize("processor", ["haswell" if os.uname().machine == "x86_64" else "generic", "generic"])
def test_kernels_are_right_on_older_processors_and_with_nowhere_to_write(processor):
    assert (
        output_of(start_python(SCORING, NUMBA_CPU_NAME=processor, PYLID_CACHE="/dev/null/none")) == "compiled"
    )


def test_an_edit_to_a_callee_in_another_file_is_noticed(tmp_path):
    (tmp_path / "caller.py").write_text(
        "from callee import value\nfrom pylid.native.kernel import kernel\n"
        "@kernel\ndef call() -> float:\n    return value()\n"
    )
    for value in ("1.5", "2.5"):
        (tmp_path / "callee.py").write_text(f"def value():\n    return {value}\n")
        job = start_python(
            "import caller; print(caller.call())", PYTHONPATH=str(tmp_path), PYLID_CACHE=str(tmp_path)
        )
        assert output_of(job) == value


def test_without_a_home_the_cache_is_a_private_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("PYLID_CACHE", raising=False)
    monkeypatch.setattr(cache, "__file__", "/dev/null/read-only/cache.py")
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/no-home")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert cache.fetch("name", lambda: b"first") == cache.fetch("name", lambda: b"second") == b"first"
    (private,) = tmp_path.iterdir()
    private.chmod(0o777)  # anyone could have written it now
    assert cache.fetch("name", lambda: b"second") == b"second"
