import pickle
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from pylid.data import kaldi_gmm
from pylid.errors import PylidError
from pylid.io.tables import Script, TableWriter, read_entries
from tests.damage import damaged
from tests.twins import random_gmms

MATRIX = np.random.default_rng(0).standard_normal((12, 3)).astype(np.float32)
ENTRIES = st.one_of(
    arrays(np.float32, array_shapes(max_dims=2), elements=st.floats(-1e6, 1e6, width=32)),
    arrays(np.int32, st.integers(0, 5)),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("with space")


def write(specifier, entries, **options):
    with TableWriter(specifier, **options) as table:
        for key, array in entries.items():
            table.write(key, array)


@given(st.dictionaries(st.text("abcé語-_.:", min_size=1), ENTRIES, max_size=4), st.sampled_from(["", ",t"]))
def test_what_is_written_is_read_back(folder, entries, form):
    write(f"ark,scp{form}:{folder}/a.ark,{folder}/a.scp", entries)
    for specifier in (f"ark:{folder}/a.ark", f"scp,s,cs:{folder}/a.scp"):
        read = dict(read_entries(specifier))
        assert list(read) == list(entries)
        for key, array in entries.items():
            np.testing.assert_array_equal(read[key], array, strict=True)


@pytest.mark.parametrize(("form", "compress"), [("", False), (",t", False), ("", True)])
@given(data=st.data())
def test_a_damaged_archive_is_read_or_named(folder, form, compress, data):
    write(
        f"ark{form}:{folder}/b.ark",
        {"a": MATRIX, "b": MATRIX[:2], "c": np.arange(3), "d": MATRIX[0]},
        compress=compress,
    )
    (folder / "b.ark").write_bytes(data.draw(damaged((folder / "b.ark").read_bytes())))
    try:
        assert all(np.isfinite(array).all() for _, array in read_entries(f"ark:{folder}/b.ark"))
    except PylidError as error:
        assert "b.ark" in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a PKL" + pickle.dumps([1]), "other than"),
        (b"a \0BPKL" + pickle.dumps([1]), "other than"),
        (b"a \0BFM " + struct.pack("<bibi", 4, 2**31 - 1, 4, 2**31 - 1), "cut short"),
        (b"a \0BFV " + struct.pack("<bif", 4, 2, 1.0), "cut short"),
        (b"a \0BFV " + struct.pack("<bif", 4, 1, np.nan), "NaN"),
        (b"a [ 1 2\n 3 ]", "one length"),
        (b"RIFF\0\0\0\0WAVE", "not in Kaldi's format"),
    ],
)
@pytest.mark.parametrize("place", ["{}", "cat '{}' |"])
def test_bad_entries_name_their_cause(tmp_path, content, cause, place):
    (tmp_path / "bad.ark").write_bytes(content)
    with pytest.raises(PylidError, match=f"bad.ark.*{cause}"):
        list(read_entries("ark:" + place.format(tmp_path / "bad.ark")))


def test_a_failed_pipe_is_an_error(tmp_path):
    with pytest.raises(PylidError, match="status 1"):
        list(read_entries("ark:false | cat |"))
    with pytest.raises(PylidError, match="status 3"):
        write("ark:| exit 3", {"a": MATRIX})


def test_scripts_take_ranges_and_pass_over_only_when_told(tmp_path):
    write(f"ark:{tmp_path}/a.ark", {"a": MATRIX})
    (tmp_path / "a.scp").write_text(
        f"x {tmp_path}/a.ark:2[1:2,0:1]\ny {tmp_path}/gone.ark:2\nz {tmp_path}/a.ark:2[10:13]\n"
    )
    read = dict(read_entries(f"scp,p:{tmp_path}/a.scp"))
    assert (read["x"] == MATRIX[1:3, :2]).all() and (read["z"] == MATRIX[10:]).all() and "y" not in read
    with pytest.raises(PylidError, match=r"gone\.ark"):
        list(read_entries(f"scp:{tmp_path}/a.scp"))
    (tmp_path / "a.scp").write_text("x a\nx b\n")
    with pytest.raises(PylidError, match="twice"):
        Script(f"{tmp_path}/a.scp")


def test_an_interrupted_writer_leaves_the_old_table(tmp_path):
    specifier = f"ark,scp:{tmp_path}/a.ark,{tmp_path}/a.scp"
    write(specifier, {"old": MATRIX})
    with pytest.raises(KeyboardInterrupt), TableWriter(specifier) as table:
        table.write("new", MATRIX)
        raise KeyboardInterrupt
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.ark", "a.scp"]
    assert list(dict(read_entries(f"scp:{tmp_path}/a.scp"))) == ["old"]


@pytest.mark.parametrize("specifier", ["a.ark", "ark,x:a", "ark,scp:a,b", "t:a"])
def test_a_wrong_specifier_shows_the_forms(specifier):
    with pytest.raises(PylidError, match="ark:FILE"):
        list(read_entries(specifier))


@pytest.mark.parametrize("binary", [True, False])
@given(data=st.data())
def test_a_gmm_survives_and_damage_to_it_is_named(folder, binary, data):
    gmm, path = random_gmms(1, 3, 2), folder / "a.gmm"
    kaldi_gmm.write_gmm(str(path), gmm, binary)
    np.testing.assert_allclose(kaldi_gmm.read_gmm(str(path)).means, gmm.means, rtol=1e-6)
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    try:
        assert (kaldi_gmm.read_gmm(str(path)).variances > 0).all()
    except PylidError as error:
        assert "a.gmm" in str(error)
