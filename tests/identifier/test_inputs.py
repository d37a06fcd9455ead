"""However audio is handed to the Python API, the answer is the same, or the error says why."""

import io
import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pylid
from tests import toy
from tests.calls import encoded
from tests.signals import RATE

PCM = (toy.clip("de", 920, 1.5) * 2**15).astype(np.int16)
STEREO = np.c_[PCM, (toy.clip("en", 921, 1.5) * 2**15).astype(np.int16)]
ARRAYS = {
    "int16": PCM,
    "big-endian": PCM.astype(">i2"),
    "int32": PCM.astype(np.int32) << 16,
    "int64": PCM.astype(np.int64),
    "int64 past 16 bits": PCM.astype(np.int64) << 8,
    "uint8": ((PCM >> 8) + 128).astype(np.uint8),
    "float16": (PCM / 2**15).astype(np.float16),
    "float32 at 16-bit scale": PCM.astype(np.float32),
    "float64 a little past full scale": 1.3 * PCM / abs(PCM).max(),
    "stereo": STEREO.astype(np.float32),
}
SUBTYPES = {"s16": "PCM_16", "f32": "FLOAT", "ulaw": "ULAW", "alaw": "ALAW"}
CUTS = st.lists(st.integers(0, len(PCM)), max_size=4).map(sorted)


@pytest.fixture(scope="module")
def model():
    return pylid.load(toy.ROOT / "tests/released/format1.lid")


def streamed(model, chunks, **layout):
    stream = model.stream(RATE, **layout)
    for chunk in chunks:
        stream.feed(chunk)
    return stream.answer()


@pytest.mark.parametrize("kind", ARRAYS)
@settings(max_examples=4)
@given(cuts=CUTS)
def test_any_type_and_any_chunks_give_the_batch_answer(model, kind, cuts):
    expected = model.identify(ARRAYS[kind], RATE)
    assert streamed(model, np.split(ARRAYS[kind], cuts)) == expected
    assert expected.speech_seconds > 1


@pytest.mark.parametrize("cuts", [[1, 2, 4], [2, 3], [9000, 9001]])
def test_a_short_chunk_does_not_turn_the_channels_round(model, cuts):
    chunks = np.split(STEREO, cuts)
    assert streamed(model, chunks, channel=1) == model.identify(STEREO[:, 1], RATE)
    assert streamed(model, [chunk.T for chunk in chunks]) == model.identify(STEREO, RATE)


@pytest.mark.parametrize("encoding", SUBTYPES)
@settings(max_examples=3)
@given(cuts=CUTS)
def test_raw_bytes_may_be_cut_anywhere(model, encoding, cuts):
    raw = encoded(STEREO / 2**15, "RAW", SUBTYPES[encoding])
    expected = model.identify(encoded(STEREO / 2**15, "WAV", SUBTYPES[encoding]), channel=1)
    layout = {"encoding": encoding, "channels": 2, "channel": 1}
    chunks = [bytearray(raw[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert streamed(model, chunks, **layout) == model.identify(raw, RATE, **layout) == expected


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_raw_bytes_need_an_encoding(model, kind):
    with pytest.raises(pylid.PylidError, match="give encoding"):
        model.identify(kind(PCM.tobytes()), RATE)
    with pytest.raises(pylid.PylidError, match="give encoding"):
        model.stream(RATE).feed(kind(PCM.tobytes()))


@pytest.mark.parametrize("form", ["WAV", "AIFF", "AU", "MP3", "FLAC", "OGG", "NIST"])
@pytest.mark.parametrize("encoding", ["s16", "f32", "ulaw"])
def test_a_file_is_not_taken_for_raw_samples(model, form, encoding):
    content = encoded(PCM, form)
    with pytest.raises(pylid.PylidError, match="is an audio file"):
        streamed(model, [content[at : at + 1600] for at in range(0, len(content), 1600)], encoding=encoding)


def test_a_file_may_be_bytes_or_a_file_object(model, tmp_path):
    content, expected = encoded(PCM, "FLAC"), model.identify(PCM, RATE)
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        for audio in (content, bytearray(content), memoryview(content), io.BytesIO(content), pipe):
            assert model.identify(audio) == expected
    path = tmp_path / "call.sln"
    path.write_bytes(PCM.tobytes())
    with path.open("rb") as file:
        assert model.identify(file) == expected
    assert model.timeline(content) == model.timeline(path) != []


@pytest.mark.parametrize(
    "wrong",
    [
        {"audio": None},
        {"audio": 3},
        {"audio": {"array": PCM}},
        {"audio": ["a.wav"]},
        {"audio": PCM.astype(complex)},
        {"audio": io.StringIO("RIFF")},
        {"audio": "a\0.wav"},
        {"sample_rate": "8000"},
        {"sample_rate": float("nan")},
        {"channel": "left"},
        {"channel": 0.5},
        {"channels": 0},
        {"encoding": "mp3"},
        {"encoding": "s16"},
        {"system": ["mmi"]},
        {"languages": 3},
        {"languages": [None]},
        {"priors": ["de"]},
        {"priors": {"de": "3"}},
        {"unknown": "no"},
        {"cascade": "0.5"},
    ],
    ids=lambda wrong: f"{wrong!r:.30}",
)
def test_a_wrong_type_raises_our_error(model, wrong):
    with pytest.raises(pylid.PylidError):
        model.identify(**{"audio": PCM, "sample_rate": RATE} | wrong)


def test_wrong_types_elsewhere_raise_our_error(model):
    for call in (
        lambda: pylid.load(None),
        lambda: model.timeline(PCM),
        lambda: model.timeline("a.wav", language="de"),
        lambda: model.stream(None),
        lambda: model.stream(RATE, threshold="high"),
        lambda: model.stream(RATE).feed("a.wav"),
        lambda: model.stream(RATE).feed(None),
    ):
        with pytest.raises(pylid.PylidError):
            call()
