import os
from importlib.util import find_spec
from pathlib import Path

import numba
import numpy as np
import pytest

from pylid.native import cache, key
from pylid.native.kernel import kernel
from tests.native.processes import output_of, run_python, start_python

SCORING = """
import sys
from pylid.gmm.likelihood import frame_log_likelihoods
from tests.twins import *
gmms = random_gmms(2, 70, 19)
frames = draw(gmms, 0, 50)
assert abs(frame_log_likelihoods(gmms, frames) - log_likelihoods(gmms, frames)).max() < 1e-3
print("compiled" if "numba" in sys.modules else "cached")
"""


def test_cold_jobs_share_a_cache_that_heals_itself(tmp_path):
    cold = [start_python(SCORING, PYLID_CACHE=tmp_path) for _ in range(3)]
    assert "compiled" in [output_of(job) for job in cold]
    assert run_python(SCORING, PYLID_CACHE=tmp_path) == "cached"
    (stored,) = tmp_path.iterdir()
    stored.write_bytes(stored.read_bytes()[:-100])
    assert run_python(SCORING, PYLID_CACHE=tmp_path) == "compiled"


def test_kernels_are_right_on_the_plainest_processor_and_with_nowhere_to_write(capfd):
    assert run_python(SCORING, NUMBA_CPU_NAME="generic", PYLID_CACHE="/dev/null/none") == "compiled"
    assert "set PYLID_CACHE to a folder that only you can write" in capfd.readouterr().err


# Each defines f, which gives the number that stands in the place of @.
SOURCES = {
    "literal": "def f(): return @",
    "numpy scalar": "C = np.float32(@)\ndef f(): return C",
    "long array": "C = np.zeros(5000); C[2500] = @\ndef f(): return C[2500]",
    "array in a tuple": "C = (1, np.array([@]))\ndef f(): return C[1][0]",
    "closure": "f = (lambda c: lambda: c)(@)",
    "two closures of one name": "def of(c): return lambda: c\na, b = of(0), of(@)\ndef f(): return a() + b()",
    "default": "def g(c=np.int8(@)): return c\ndef f(): return g()",
    "nested code": "C = @\ndef f():\n def g(): return C\n return g()",
    "alias of a function": "def a(): return 1\ndef b(): return 2\ng = (0, a, b)[@]\ndef f(): return g()",
    "alias of a ufunc": "g = (0, np.floor, np.ceil)[@]\ndef f(): return g(1.5)",
    "dtype": "T = (0, np.int8, np.int16)[@]\ndef f(): return 1 + T(256) // 256",
    "module": "m = types.ModuleType('m'); m.n = types.ModuleType('n'); m.n.m = m; m.n.C = @\ndef f(): return m.n.m.n.C",
    "callee elsewhere": "s = {}; exec('C = @\\ndef g(): return C', s); g = s['g']\ndef f(): return g()",
    "enum": "E = enum.IntEnum('E', {'A': @})\ndef f(): return E.A.value",
    "named tuple's order": "T = collections.namedtuple('T', (0, 'a b', 'b a')[@]); C = T(1, 2)\ndef f(): return C.a",
}


def defined(source, number):
    scope = {"__name__": "example"}
    exec("import collections, enum, types, numpy as np\n" + source.replace("@", str(number)), scope)
    return scope["f"]


@pytest.mark.parametrize("name", SOURCES)
def test_a_change_is_noticed(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PYLID_CACHE", str(tmp_path))
    assert [kernel(defined(SOURCES[name], number))() for number in (1, 2, 1)] == [1, 2, 1]
    assert len(list(tmp_path.iterdir())) == 2


def test_keys_are_the_same_in_every_process():
    code = """
from pylid.native.key import Key
from tests.native.test_cache import SOURCES, defined
print([Key(defined(source, 1), ()).digest for source in [*SOURCES.values(), "def f(x): return x in {'a', 'b', 'c'}"]])
"""
    assert run_python(code, PYTHONHASHSEED=1) == run_python(code, PYTHONHASHSEED=2)


def test_numbas_version_is_in_the_key(tmp_path):
    assert numba.__version__ in Path(find_spec("numba").origin).with_name("_version.py").read_text()
    (tmp_path / "numba").mkdir()
    (tmp_path / "numba/__init__.py").write_text("raise SystemExit('imported')")
    digests = set()
    for version in ("1", "2"):
        (tmp_path / "numba/_version.py").write_text(version)
        digests.add(
            run_python(
                f"from {key.__name__} import Key; print(Key(lambda: 0, ()).digest)", PYTHONPATH=tmp_path
            )
        )
    assert len(digests) == 2


def test_constants_that_cached_code_cannot_hold_are_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("PYLID_CACHE", str(tmp_path))
    large, small = np.ones(200_000), np.ones(1)
    with pytest.raises(TypeError, match="pass it as an argument"):
        kernel(lambda index: large[index])(3)

    def first():
        return small[0]

    assert kernel(first)() == 1
    small[0] = 2
    with pytest.raises(TypeError, match="changed after it was compiled"):
        kernel(first)()


def fetch(code, name="name"):
    return cache.fetch(name, lambda: code)


def give_away(path):
    if os.geteuid():
        pytest.skip("only root can give a file away")
    os.chown(path, 54321, -1)


@pytest.mark.parametrize("part", [".", "name"])
@pytest.mark.parametrize(
    "expose", [lambda path: path.chmod(0o775), lambda path: path.chmod(0o1757), give_away]
)
def test_what_others_may_write_is_not_run(part, expose, tmp_path, monkeypatch):
    monkeypatch.setenv("PYLID_CACHE", str(tmp_path))
    assert fetch(b"theirs") == fetch(b"ours") == b"theirs"
    expose(tmp_path / part)
    assert fetch(b"ours") == fetch(b"again") == b"ours"


def test_an_entry_under_another_name_is_not_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYLID_CACHE", str(tmp_path))
    fetch(b"other", "other")
    (tmp_path / "other").rename(tmp_path / "name")
    assert fetch(b"ours") == b"ours"


def test_a_lax_umask_leaves_the_cache_usable(tmp_path, monkeypatch):
    monkeypatch.setenv("PYLID_CACHE", str(tmp_path / "new/cache"))
    before = os.umask(0)
    try:
        assert fetch(b"first") == fetch(b"second") == b"first"
    finally:
        os.umask(before)


def test_without_a_home_the_cache_is_a_private_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("PYLID_CACHE", raising=False)
    monkeypatch.setattr(cache, "__file__", "/dev/null/read-only/cache.py")
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null/no-home")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert fetch(b"first") == fetch(b"second") == b"first"
    (private,) = tmp_path.iterdir()
    private.chmod(0o777)  # anyone could have written it now
    assert fetch(b"second") == b"second"
