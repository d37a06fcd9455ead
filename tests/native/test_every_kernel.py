"""Each of cases.py's calls gives the same results however its kernels run."""

import json
import platform

import numpy as np
import pytest

from tests.native.cases import CASES
from tests.native.processes import run_python

WAYS = {
    "avx2": {"NUMBA_CPU_NAME": "haswell" if platform.machine() == "x86_64" else "generic"},
    "python": {"NUMBA_DISABLE_JIT": "1", "NUMBA_CPU_FEATURES": ""},
    "python, wide": {"NUMBA_DISABLE_JIT": "1", "NUMBA_CPU_FEATURES": "+avx512f"},
}
# A value that differs in its last bit may be rounded to the next of 256 levels.
TOLERANCES = {"byte_attention": 1e-2, "convolutional_blocks": 1e-2}
RUN_CASE = """
import json, sys, numpy
from tests.native.cases import CASES
print(json.dumps([numpy.ravel(result).tolist() for result in CASES[sys.argv[1]](numpy.random.default_rng(0))]))
"""
LIST_UNCALLED = """
import importlib, pathlib, numpy
import pylid.native.kernel
compiled, uncalled = pylid.native.kernel.kernel, set()

def watched(function):
    name, call = f"{function.__module__}.{function.__qualname__}", compiled(function)
    uncalled.add(name)
    return lambda *arguments: uncalled.discard(name) or call(*arguments)

pylid.native.kernel.kernel = watched
for path in pathlib.Path("pylid").rglob("*.py"):
    if "pylid.native" in path.read_text() and "kernel" in path.read_text():
        importlib.import_module(".".join(path.with_suffix("").parts))
assert len(uncalled) > 30
from tests.native.cases import CASES
for case in CASES.values():
    list(case(numpy.random.default_rng(0)))
print(*sorted(uncalled))
"""


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", CASES)
def test_the_results_are_the_same(name, way):
    results = json.loads(run_python(RUN_CASE, name, **WAYS[way]))
    assert results
    for result, wanted in zip(results, CASES[name](np.random.default_rng(0)), strict=True):
        wanted = np.ravel(wanted).astype(float)
        tolerance = TOLERANCES.get(name, 1e-4) * abs(wanted).max(initial=1)
        np.testing.assert_allclose(result, wanted, rtol=0, atol=tolerance, equal_nan=False)


def test_every_kernel_has_a_case():
    assert not run_python(LIST_UNCALLED).split(), "add a case for these to tests/native/cases.py"
