"""Files as recorders, exchanges and careless programs write them."""

import io
import os
import struct
import subprocess
import sys

import kaldiio
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from pylid.corpora.reading import find_audio
from pylid.data.datadir import Utterance, read_sources, write_data_dir
from pylid.errors import PylidError
from pylid.io.audio import OpenSource, Source, read_audio, read_many, read_native
from pylid.io.samples import prepare_samples
from tests.io.media import mux, save, similarity, sweep
from tests.signals import babble, noise, tone

MUXED = {
    "m4a": ("mp4", "aac", {"movflags": "faststart"}),
    "webm": ("webm", "libopus", {}),
    "mka": ("matroska", "flac", {}),
    "mp3": ("mp3", "libmp3lame", {}),
    "wma": ("asf", "pcm_s16le", {}),
    "avi": ("avi", "libmp3lame", {}),
    "flv": ("flv", "aac", {}),
}
SAVED = {
    "wav": ("WAV", "PCM_16"),
    "wav24": ("WAVEX", "PCM_24"),
    "wav49": ("WAV", "GSM610"),
    "flac": ("FLAC", "PCM_16"),
    "aiff": ("AIFF", "PCM_16"),
    "au": ("AU", "ULAW"),
    "sph": ("NIST", "PCM_16"),
    "ogg": ("OGG", "VORBIS"),
}


def encoded(folder, kind, seconds=4):
    if kind in SAVED:
        hiss = noise(2 * seconds, 0.01)  # or all of an Ogg file would fit one page
        save(folder / "made", sweep(seconds) + hiss, 16000, *SAVED[kind])
    else:
        form, codec, options = MUXED[kind]
        mux(folder / "made", form, codec, sweep(seconds, 48000), **options)
    return (folder / "made").read_bytes()


def decoded(content):
    return read_audio(OpenSource("clip", file=io.BytesIO(content)), 8000)


@pytest.mark.parametrize("kind", [*MUXED, *SAVED])
def test_a_file_is_read_whole_cut_by_a_byte_tagged_or_joined(tmp_path, monkeypatch, capfd, kind):
    content = encoded(tmp_path, kind)
    monkeypatch.setenv("PATH", "")
    whole = decoded(content)
    assert np.fft.rfftfreq(800, 1 / 8000)[abs(np.fft.rfft(whole[15600:16400])).argmax()] == pytest.approx(
        1300, 0.05
    )
    assert len(whole) / 8000 == pytest.approx(4, abs=0.1)
    assert len(decoded(content + b"TAG" + bytes(125))) / 8000 == pytest.approx(4, abs=0.1)
    assert len(decoded(3 * content)) / 8000 == pytest.approx(12, abs=0.3)
    page = 1.5 if kind == "ogg" else 0.3
    assert len(decoded(content[:-1])) / 8000 == pytest.approx(4, abs=page)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", MUXED)
def test_half_a_file_is_an_error(tmp_path, kind):
    content = encoded(tmp_path, kind)
    with pytest.raises(PylidError, match="truncated"):
        decoded(content[: len(content) // 2])


@pytest.mark.parametrize("rates", [(48000,), (48000, 48000), (44100,), (16000, 48000), (48000, 16000)])
def test_an_mp3_that_states_no_length_is_read_to_its_end(tmp_path, capfd, rates):
    content = b""
    for rate in rates:
        mux(tmp_path / "made", "mp3", "libmp3lame", sweep(3, rate), rate=rate, write_xing="0")
        content += (tmp_path / "made").read_bytes()
    for each in (content, content[:-1]):
        assert len(decoded(each)) / 8000 == pytest.approx(3 * len(rates), abs=0.2)
    assert capfd.readouterr().err == ""


def shortened(samples):
    """16-bit samples in Shorten's version 2, with no prediction."""

    def rice(value, bits):
        return "0" * (value >> bits) + f"{1 << bits | value % (1 << bits):b}"

    # Little-endian samples, one channel, blocks of 256; no LPC, no running mean, no bytes to skip.
    code = "".join(rice(9, 2) + rice(field, 9) for field in (5, 1, 256, 0, 0, 0))
    for block in samples.reshape(-1, 256).tolist():
        code += rice(0, 2) + rice(12, 3) + "".join(rice(2 * x if x >= 0 else -2 * x - 1, 13) for x in block)
    code += rice(4, 2)
    return b"ajkg\2" + np.packbits(list(map(int, code))).tobytes() + bytes(4)


def test_pcm_shorten_needs_no_tool(monkeypatch):
    monkeypatch.setenv("PATH", "")
    samples = sweep(2.048, 8000)
    header = (
        b"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 16384\nsample_rate -i 8000\nsample_n_bytes -i 2\n"
        b"sample_byte_format -s2 01\nsample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    content = header.ljust(1024) + shortened((samples * 2**15).astype(int))
    assert np.array_equal(decoded(content), samples)
    with pytest.raises(PylidError, match="truncated"):
        decoded(content[: len(content) // 2])


def test_a_hole_is_an_error_and_a_pause_is_not(tmp_path):
    content = encoded(tmp_path, "webm", 12)
    middle = len(content) // 2
    with pytest.raises(PylidError, match="damaged"):
        decoded(content[:middle] + bytes(2000) + content[middle + 2000 :])
    paused = mux(tmp_path / "paused.webm", "webm", "libopus", sweep(4, 48000), pause=9)
    assert len(read_audio(paused, 8000)) / 8000 == pytest.approx(4, abs=0.05)


@pytest.mark.parametrize("tail", [b"\xa3", b"\xa3\x41", b"\xa3\x41\x00\x81\x00", b"\x1fC\xb6u\x01"])
def test_a_live_recording_may_end_inside_a_block(tmp_path, tail):
    mux(tmp_path / "live", "webm", "libopus", sweep(3, 48000), live="1")
    assert len(decoded((tmp_path / "live").read_bytes() + tail)) / 8000 == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "ULAW", "FLOAT"])
@pytest.mark.parametrize(
    "misstate", [lambda size: size + 44, lambda size: size + 1000, lambda size: size // 4]
)
def test_a_wav_is_read_whole_though_its_size_is_off(tmp_path, subtype, misstate):
    source = save(tmp_path / "clip.wav", sweep(2), subtype=subtype)
    content = bytearray((tmp_path / "clip.wav").read_bytes())
    at = content.index(b"data") + 4
    size = misstate(len(content) - at - 4)
    content[4:8], content[at : at + 4] = struct.pack("<I", size + at - 4), struct.pack("<I", size)
    assert np.array_equal(decoded(content), read_audio(source, 8000))


@settings(max_examples=15)
@given(st.lists(st.integers(0, 48000), min_size=1, max_size=6), st.floats(0, 2.9), st.booleans())
def test_joined_wavs_are_the_whole_recording(tmp_path_factory, cuts, start, states_lengths):
    path, samples, joined = tmp_path_factory.mktemp("joined") / "a.wav", sweep(3), b""
    for piece in np.split(samples, sorted(cuts)):
        save(path, piece)
        content = path.read_bytes()
        joined += (
            content
            if states_lengths
            else b"RIFF\xff\xff\xff\xff" + content[8:40] + b"\xff" * 4 + content[44:]
        )
    path.write_bytes(joined)
    first = round(start * 16000)
    segment, whole = read_many([Source(str(path), start=first / 16000, end=3), Source(str(path))], 16000)
    assert np.array_equal(whole, samples) and np.array_equal(segment, samples[first:])


@pytest.mark.parametrize(
    "kinds", ["wav flac", "wav mp3", "mp3 wav", "flac wav", "ogg wav webm", "m4a wav au"]
)
def test_joined_files_may_differ_in_format_and_rate(tmp_path, kinds):
    joined = b"".join(encoded(tmp_path, kind, 2) for kind in kinds.split())
    assert len(decoded(joined)) / 8000 == pytest.approx(2 * len(kinds.split()), abs=0.15)


@pytest.mark.parametrize(("form", "codec"), [("matroska", "flac"), ("mp4", "aac")])
@pytest.mark.parametrize("default", [0, 1, 2])
def test_the_default_track_is_read(tmp_path, form, codec, default):
    source = mux(tmp_path / "film", form, codec, *(sweep(n, 48000) for n in (2, 1, 3)), default=default)
    assert len(read_audio(source, 8000)) / 8000 == pytest.approx((2, 1, 3)[default], abs=0.05)


@pytest.mark.parametrize(
    ("ending", "subtype", "rate"),
    [
        ("ulaw", "ULAW", 8000),
        ("UL", "ULAW", 8000),
        ("alaw", "ALAW", 8000),
        ("gsm", "GSM610", 8000),
        ("vox", "VOX_ADPCM", 8000),
        ("sln", "PCM_16", 8000),
        ("sln16", "PCM_16", 16000),
        ("g722", None, 16000),
    ],
)
def test_headerless_files_are_known_by_their_ending(tmp_path, ending, subtype, rate):
    path, samples = tmp_path / f"call.{ending}", sweep(2, rate)
    if subtype:
        save(path, samples, rate, "RAW", subtype)
    else:
        mux(path, "g722", "g722", samples, rate=rate)
    for argument in (path, tmp_path):
        ((_, source),) = find_audio(argument)
        found, native_rate = read_native(source)
        assert (native_rate, len(found)) == (rate, len(samples))
        assert similarity(found[0 if subtype else 22 :], samples) > 0.9  # G.722's filters delay it


@given(
    st.integers(0, 999),
    st.sampled_from(["ULAW", "PCM_16"]),
    st.sampled_from([b"\xfb\x90", b"\xf3\x70", b"\xe3"]),
)
def test_quiet_samples_are_not_taken_for_mp3(seed, subtype, sync):
    raw = io.BytesIO()
    soundfile.write(raw, noise(1, 0.0005, seed=seed), 8000, subtype, format="RAW")
    with pytest.raises(PylidError, match=r"\.ulaw"):
        decoded(b"\xff" + sync + raw.getvalue())


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile {0.name}\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:4,\n{0}\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    other = tmp_path / "other.mp3"
    other.write_bytes(encoded(tmp_path, "mp3"))
    for name in ("list.wav", "list.m3u8", "concat:other.mp3"):
        (tmp_path / name).write_text(text.format(other))
        with pytest.raises(PylidError, match="holds no audio"):
            read_audio(Source(name), 8000)


def test_wav_flac_and_uniform_mp3_do_not_import_pyav(tmp_path):
    for kind in SAVED:
        (tmp_path / f"a.{kind}").write_bytes(encoded(tmp_path, kind, 1))
    mux(tmp_path / "common voice.mp3", "mp3", "libmp3lame", sweep(1, 48000), write_xing="0")
    script = "import sys; from pylid.io.audio import *; [read_audio(Source(f), 8000) for f in sys.argv[1:]]; "
    command = [sys.executable, "-c", script + "print('av' in sys.modules)", *tmp_path.iterdir()]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize("level", [0.001, 0.1])
@pytest.mark.parametrize("pole", [0, 0.9, 0.999])
def test_a_channel_of_steady_noise_is_left_out(level, pole):
    speech, hiss = babble(12), noise(12, level, pole) + tone((50, 150), 12, level)
    for sides in ([speech, hiss], [hiss, speech]):
        assert np.array_equal(prepare_samples(sides, 8000, 8000), speech / 2)


def test_a_side_that_speaks_late_is_mixed_in():
    early, late = babble(20), np.r_[noise(17, 0.001), babble(3, seed=1)]
    assert np.array_equal(prepare_samples([early, late], 8000, 8000), (early + late) / 2)


@pytest.mark.parametrize("form", ["wav", "flac"])
def test_wav_scp_reads_an_archives_entries(tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)
    clips = {key: (16000, (sweep(n) * 2**15).astype(np.int16)) for n, key in enumerate("abc", 1)}
    writer = {"write_function": "soundfile", "write_kwargs": {"format": "flac"}} if form == "flac" else {}
    kaldiio.save_ark("wav.ark", clips, scp="wav.scp", **writer)
    os.chdir("/")
    sources = dict(find_audio(tmp_path / "wav.scp"))
    write_data_dir(tmp_path / "copy", [Utterance(key, each, "de", key, 0) for key, each in sources.items()])
    for each in (sources, read_sources(tmp_path / "copy")):
        for n, key in enumerate("abc", 1):
            assert np.array_equal(read_native(each[key])[0], sweep(n))
    with pytest.raises(PylidError, match="no WAV"):
        read_native(Source(f"{tmp_path}/wav.ark:99", is_archived=True))


def test_wav_scp_gives_the_first_channel_unless_stage_0_wrote_it(tmp_path):
    left, right = sweep(1), sweep(1)[::-1]
    source = save(tmp_path / "call.wav", np.c_[left, right])
    (tmp_path / "wav.scp").write_text(f"a {source.location}\nb cat {source.location} |\n")
    assert all(np.array_equal(read_native(each)[0], left) for each in read_sources(tmp_path).values())
    (tmp_path / "segments").write_text("first a 0 1\nsecond a 0 1 1\n")
    assert np.array_equal([read_native(each)[0] for each in read_sources(tmp_path).values()], [left, right])
    write_data_dir(tmp_path / "ours", [Utterance("a", source, "de", "a", 1)], {"a": "checksum"})
    assert np.array_equal(read_native(read_sources(tmp_path / "ours")["a"])[0], (left + right) / 2)
