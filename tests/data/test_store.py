import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pylid.data import array_zip, store
from pylid.errors import PylidError
from pylid.gmm.model import Stats
from pylid.systems.gmm import GmmSystem
from tests.damage import damaged
from tests.twins import random_gmms

SYSTEM = GmmSystem(("de", "日本語"), random_gmms(2, 3, 2))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("store") / "final.mdl"


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for each, content in members.items():
            archive.writestr(each, change(content) if each == name else content)


@given(st.data())
def test_a_damaged_file_is_whole_or_named(path, data):
    store.save(path, SYSTEM)
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    try:
        loaded = store.load(path, GmmSystem)
    except PylidError as error:
        assert "final.mdl" in str(error) and "\n" not in str(error)
    else:
        assert loaded.languages == SYSTEM.languages
        assert (loaded.gmms.means == SYSTEM.gmms.means).all()


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"version": 1', b'"version": 99'), (b"GmmSystem", b"Popen"), (b'"transform"', b'"later"')],
)
def test_a_newer_file_asks_for_an_upgrade(path, old, new):
    store.save(path, SYSTEM)
    rewrite(path, store.INDEX, lambda content: content.replace(old, new))
    with pytest.raises(PylidError, match=r"newer pylid.*upgrade"):
        store.load(path, object)


def test_pickles_and_false_sizes_are_refused(path):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}]))
    for change in (
        lambda _: pickled.getvalue(),
        lambda content: content.replace(b"(2, 3), }" + b" " * 9, b"(2, 3000000000), }"),
    ):
        store.save(path, SYSTEM)
        rewrite(path, "0.npy", change)
        with pytest.raises(PylidError, match="wrong header"):
            store.load(path, object)


def test_the_wrong_kind_is_named(path):
    store.save(path, SYSTEM)
    with pytest.raises(PylidError, match="holds a GmmSystem; give a Stats"):
        store.load(path, Stats)


def test_equal_arrays_are_stored_once_and_the_bytes_repeat(path):
    store.save(path, {"a": SYSTEM, "b": GmmSystem(SYSTEM.languages, SYSTEM.gmms.select([0, 1]))})
    first = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        assert len(archive.namelist()) == 4
        assert json.loads(archive.read(store.INDEX))["version"] == store.FORMAT_VERSION
    store.save(path, store.load(path, object))
    assert path.read_bytes() == first


@pytest.mark.parametrize("least_mapped", [1, 1 << 30])
def test_arrays_start_on_cache_lines_and_are_checked(path, monkeypatch, least_mapped):
    monkeypatch.setattr(array_zip, "LEAST_MAPPED_BYTES", least_mapped)
    arrays = tuple(np.arange(size, dtype=np.int32) for size in range(1, 130))
    store.save(path, arrays)
    loaded = store.load(path, tuple)
    assert {(each.ctypes.data % 64, each.flags.writeable) for each in loaded} == {(0, False)}
    store.save(path, arrays[::-1])  # by rename, so what is in use stays
    assert all(map(np.array_equal, loaded, arrays))
    del loaded
    path.write_bytes(path.read_bytes().replace(arrays[-1][-2:].tobytes(), bytes(8)))
    with pytest.raises(PylidError, match=r"damaged.*checksum"):
        store.load(path, tuple)
