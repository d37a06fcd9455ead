import os
import shlex
import struct
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from pylid.errors import PylidError
from pylid.io import recording, resample
from pylid.io.audio import (
    AudioReader,
    Source,
    gsm_round_trip,
    read_audio,
    read_many,
    read_native,
    write_audio,
)
from pylid.io.resample import Resampler
from pylid.io.samples import BLOCK_FRAMES, prepare_samples
from tests.io.media import save, similarity, sweep

LOSSLESS = ["WAV", "WAVEX", "RF64", "W64", "FLAC", "NIST", "AIFF", "AU", "CAF"]
CODED = [("MP3", "MPEG_LAYER_III"), ("OGG", "VORBIS"), ("OGG", "OPUS")]
FORMATS = [*((container, "PCM_16") for container in LOSSLESS), *CODED]
SHORTEN = b"NIST_1A\n   1024\nsample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"


@pytest.mark.parametrize(("container", "subtype"), FORMATS)
def test_format_is_told_by_content(tmp_path, container, subtype):
    samples = sweep(5)
    source = save(tmp_path / "clip.raw", samples, 16000, container, subtype)
    native, rate = read_native(source)
    assert (rate, len(native), native.dtype) == (16000, len(samples), np.float32)
    assert np.array_equal(native, samples) if subtype == "PCM_16" else similarity(native, samples) > 0.99
    resampled = read_audio(source, 8000)
    np.testing.assert_allclose(resampled, soxr.resample(native, 16000, 8000), atol=1e-6)
    with AudioReader() as reader:
        assert np.array_equal(resampled, np.concatenate(list(reader.blocks(source, 8000))))
    assert np.array_equal(resampled, prepare_samples(native, 16000, 8000))


@pytest.mark.parametrize(("container", "subtype"), [each for each in FORMATS if each[0] != "OGG"])
def test_truncation_is_an_error_and_makes_no_noise(tmp_path, capfd, container, subtype):
    path = tmp_path / "clip"
    source = save(path, sweep(8), 16000, container, subtype)
    os.truncate(path, path.stat().st_size * 4 // 5 + 1)
    with pytest.raises(PylidError, match=f"{path}: is truncated"):
        read_audio(source, 8000)
    assert capfd.readouterr().err == ""


@given(
    st.sampled_from(FORMATS),
    st.lists(st.tuples(st.integers(0, 120), st.integers(0, 255)), max_size=4),
    st.floats(0, 1.5),
)
def test_damaged_headers_give_samples_or_a_message(tmp_path_factory, kind, changes, kept):
    path = tmp_path_factory.mktemp("damage") / "clip"
    source = save(path, sweep(0.3), 16000, *kind)
    content = bytearray(path.read_bytes())
    for offset, byte in changes:
        content[offset] = byte
    path.write_bytes(content[: round(len(content) * kept)])
    try:
        assert np.isfinite(read_audio(source, 8000)).all()
    except PylidError as error:
        assert str(error).startswith(f"{path}: ")


@pytest.mark.parametrize("length", [0, 0xFFFFFFFF, 0x7FFFF000])
def test_piped_wav_of_unknown_length(tmp_path, length):
    path = tmp_path / "clip.wav"
    source = save(path, sweep(1))
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", length)
    path.write_bytes(content)
    assert np.array_equal(read_native(source)[0], sweep(1))
    assert np.array_equal(read_native(Source(f"cat {path}", is_command=True))[0], sweep(1))
    os.truncate(path, 5 << 30)  # sparse
    last = Source(str(path), start=((5 << 30) - 44) / 32000 - 1)
    assert len(read_native(last)[0]) == 16000


def test_empty_audio_is_readable_but_an_empty_file_is_not(tmp_path):
    assert read_audio(save(tmp_path / "empty.wav", sweep(1)[:0]), 8000).shape == (0,)
    (tmp_path / "nothing.wav").touch()
    with pytest.raises(PylidError, match="0 bytes"):
        read_audio(Source(str(tmp_path / "nothing.wav")), 8000)


def test_mp3_without_a_true_length_loses_nothing(tmp_path, capfd):
    loud_then_quiet = np.r_[np.random.default_rng(0).uniform(-0.5, 0.5, 16000), sweep(6)]
    path = tmp_path / "clip.mp3"
    source = save(path, loud_then_quiet, 16000, "MP3", "MPEG_LAYER_III")
    whole = path.read_bytes()
    path.write_bytes(whole[whole.index(whole[:2], 100) :])  # without its Xing frame
    assert len(read_audio(source, 8000)) / 8000 == pytest.approx(7, abs=0.15)
    path.write_bytes(b"ID3\3\0\0\0\0\0\5tag.." + whole + b"TAG" + bytes(125) + whole + b"junk" * 300)
    assert len(read_audio(source, 8000)) / 8000 == pytest.approx(14, abs=0.3)
    assert capfd.readouterr().err == ""


def test_channels(tmp_path):
    left = sweep(1)
    source = save(tmp_path / "two.wav", np.c_[left, left[::-1]])
    assert np.array_equal(read_native(Source(source.location, channel=1))[0], left[::-1])
    assert np.array_equal(read_native(source)[0], (left + left[::-1]) / 2)
    assert np.array_equal(read_native(save(tmp_path / "opposed.wav", np.c_[left, -left]))[0], left)
    with pytest.raises(PylidError, match="no channel 2"):
        read_native(Source(source.location, channel=2))


def test_floats_past_full_scale_are_turned_down_and_nan_is_refused(tmp_path):
    samples = sweep(1)
    loud, _ = read_native(save(tmp_path / "loud.wav", samples * 2**15, subtype="FLOAT"))
    np.testing.assert_allclose(loud, samples / np.abs(samples).max(), atol=1e-6)
    with pytest.raises(PylidError, match="NaN"):
        read_native(save(tmp_path / "nan.wav", np.r_[samples, np.nan], subtype="FLOAT"))


@pytest.mark.parametrize(("container", "subtype"), [("WAV", "PCM_16"), ("FLAC", "PCM_16"), *CODED])
def test_segments_are_slices_in_any_order(tmp_path, monkeypatch, container, subtype):
    monkeypatch.setattr(recording, "HISTORY_SAMPLES", 2 * BLOCK_FRAMES)
    whole = save(tmp_path / "call", sweep(20), 16000, container, subtype)
    samples, _ = read_native(whole)
    spans = [(1, 2), (1.5, 11), (19, 20.4), (0, None), (0, None), (0, 3), (12, None)]
    segments = read_many([Source(whole.location, start=start, end=end) for start, end in spans], 16000)
    for (start, end), segment in zip(spans, segments, strict=True):
        assert np.array_equal(segment, samples[round(start * 16000) : end and round(end * 16000)])
    for start, end in [(19, 20.6), (20.1, 20.2), (30, None)]:
        with pytest.raises(PylidError, match=r"lasts 20\.00 s"):
            read_native(Source(whole.location, start=start, end=end))


def test_segments_of_a_command_run_it_once(tmp_path):
    save(tmp_path / "call.wav", sweep(4))
    command = f"cd {shlex.quote(str(tmp_path))} && echo ran >> runs && cat call.wav"
    segments = read_many([Source(command, True, second, second + 1) for second in range(4)], 16000)
    assert np.array_equal(np.concatenate(list(segments)), sweep(4))
    assert (tmp_path / "runs").read_text() == "ran\n"


def test_a_failing_command_is_quoted():
    with pytest.raises(PylidError, match=r"status 3 \(the disk is gone\)"):
        read_audio(Source("(echo the disk is gone >&2; exit 3) | cat", is_command=True), 8000)


def test_standard_input_may_be_a_pipe(tmp_path):
    save(tmp_path / "clip.flac", sweep(1), container="FLAC")
    script = "from pylid.io.audio import *; print(len(read_audio(Source('/dev/stdin'), 8000)))"
    content = (tmp_path / "clip.flac").read_bytes()
    assert (
        subprocess.run([sys.executable, "-c", script], input=content, capture_output=True).stdout == b"8000\n"
    )


def test_headerless_alaw_only_without_a_header(tmp_path):
    samples = sweep(1, 8000)
    raw, rate = read_native(save(tmp_path / "A10001S1.DEA", samples, 8000, "RAW", "ALAW"))
    assert rate == 8000
    np.testing.assert_allclose(raw, samples, atol=0.01)
    assert np.array_equal(read_native(save(tmp_path / "really_wav.ENA", sweep(1)))[0], sweep(1))


def test_a_missing_sph2pipe_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (tmp_path / "call.al").write_bytes(SHORTEN.ljust(1024) + b"ajkg" * 999)
    with pytest.raises(PylidError, match="sph2pipe"):
        read_audio(Source(str(tmp_path / "call.al")), 8000)


def test_shorten_is_piped_through_the_sph2pipe_on_path(tmp_path, monkeypatch):
    """With a mock of the tool, whose "compression" is a WAV file after the header."""
    (tmp_path / "sph2pipe").write_text('#!/bin/sh\n[ "$1 $2 $3" = "-p -f wav" ] && tail -c +1025 "$4"\n')
    (tmp_path / "sph2pipe").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    path = tmp_path / "call.sph"
    source = save(path, sweep(1))
    path.write_bytes(SHORTEN.ljust(1024) + path.read_bytes())
    assert np.array_equal(read_native(source)[0], sweep(1))


def test_long_audio_is_read_in_little_memory_and_is_no_clip(tmp_path, monkeypatch):
    source = save(tmp_path / "long.wav", np.zeros(48000 * 120, np.int16), 48000)
    monkeypatch.setattr(resample, "MAX_CLIP_HOURS", 0.01)
    tracemalloc.start()
    with AudioReader() as reader:
        count = sum(map(len, reader.blocks(source, 8000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 8000 * 120
    assert peak < 3e6
    with pytest.raises(PylidError, match="longer than"):
        read_audio(source, 8000)


def test_threads_read_the_same_samples(tmp_path):
    source = save(tmp_path / "clip", sweep(2, 44100), 44100, "MP3", "MPEG_LAYER_III")
    with ThreadPoolExecutor(4) as pool:
        assert len({samples.tobytes() for samples in pool.map(read_audio, [source] * 16, [8000] * 16)}) == 1


def test_arrays_of_every_type_and_shape_agree():
    samples = sweep(1)
    whole = (samples * 2**15).astype(np.int16)
    expected = prepare_samples(samples, 16000, 8000)
    stereo = np.c_[samples, samples]
    unsigned = (whole.astype(int) + 2**15).astype(np.uint16)
    for array in (
        whole,
        whole.tolist(),
        whole.astype(np.int32) << 16,
        unsigned,
        stereo,
        stereo.T,
        samples[None],
    ):
        assert np.array_equal(prepare_samples(array, 16000, 8000), expected)
    assert np.array_equal(prepare_samples(np.c_[0 * samples, samples], 16000, 8000, channel=1), expected)


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        ([0.0, np.nan], 8000, "NaN"),
        ([0.0, -np.inf], 8000, "infinite"),
        ([0.0], 4000, "4000 Hz"),
        ([0.0], None, "sample_rate"),
        (["a"], 8000, "type"),
        ([[0.0], [0.0, 1.0]], 8000, "no array"),
        (np.zeros((2, 2, 2)), 8000, "shape"),
        (np.zeros((80, 300)), 8000, "80 channels"),
    ],
)
def test_bad_arrays(array, rate, cause):
    with pytest.raises(PylidError, match=cause):
        prepare_samples(array, rate, 8000)


@given(st.lists(st.integers(0, 22050), max_size=8), st.sampled_from([8000, 11025, 44100]))
def test_resampler_does_not_depend_on_chunks(cuts, rate):
    samples = sweep(0.5, 44100)
    resampler = Resampler(rate, 8000)
    chunks = [*map(resampler.push, np.split(samples, sorted(cuts))), resampler.push(samples[:0], last=True)]
    assert np.array_equal(np.concatenate(chunks), prepare_samples(samples, rate, 8000))


def test_writing_clips_and_gsm_keeps_the_sound(tmp_path):
    write_audio(tmp_path / "loud.wav", np.float32([2, -2, 0.5]), 8000)
    np.testing.assert_allclose(soundfile.read(tmp_path / "loud.wav")[0], [1, -1, 0.5], atol=1e-4)
    samples = sweep(1.01, 8000)
    coded = gsm_round_trip(samples)
    assert len(coded) == len(samples)
    assert 0.8 < similarity(coded, samples) < 0.9999


def test_data_directories_import_no_decoder():
    script = "import sys, pylid.data.datadir; print({'numpy', 'soundfile', 'soxr'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@given(st.integers(1, 5), st.integers(1, 70_000), st.integers(0, 5000), st.floats(0, 0.9))
def test_plain_wav_is_read_as_libsndfile_reads_it(tmp_path_factory, channels, frames, junk, start):
    path = tmp_path_factory.mktemp("wav") / "a.wav"
    soundfile.write(
        path, np.random.default_rng(0).integers(-32768, 32768, (frames, channels), np.int16), 8000
    )
    chunk = b"JUNK" + junk.to_bytes(4, "little") + bytes(junk + junk % 2)
    plain = path.read_bytes()
    body = plain[8:36] + chunk + plain[36:] + chunk
    path.write_bytes(b"RIFF" + len(body).to_bytes(4, "little") + body)
    first = int(start * frames)
    ours = read_audio(Source(str(path), start=first / 8000, channel=channels - 1), 8000)
    np.testing.assert_array_equal(ours, soundfile.read(path, dtype="float32", always_2d=True)[0][first:, -1])
