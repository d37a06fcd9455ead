"""An open recording: picks a decoder by content, and cuts its frames into blocks."""

import os
import shutil
import stat
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from pylid.errors import PylidError
from pylid.io import containers, mp3
from pylid.io.audio import BLOCK_FRAMES, Source, check_format, check_length, full_scale_of

Frames = NDArray[np.float32]  # frames by channels
LATE_END_SECONDS = 0.5  # Kaldi's extract-segments allows as much
HISTORY_SAMPLES = 1 << 24  # 64 MB of decoded audio, for segments that overlap or go back
INTEGER_CODINGS = {"PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "ULAW", "ALAW"}
FLOAT_CODINGS = {"FLOAT", "DOUBLE"}
# Only formats that hold their own audio: a playlist would make ffmpeg open other files.
FFMPEG_FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,dts,eac3,flac,flv,loas,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,"
    "mxf,ogg,qcp,rm,shn,tta,w64,wav,wv"
)
FFMPEG_INPUT = f"-nostdin -v error -threads 1 -protocol_whitelist file -format_whitelist {FFMPEG_FORMATS}"
# The input is a descriptor, so no file name can be taken for an option or a protocol.
FFMPEG_OUTPUT = "-i file:/dev/stdin -map 0:a:0 -map_metadata -1 -c:a pcm_f32be -f au pipe:1"
UNKNOWN_FRAMES = 1 << 62  # libsndfile reports more than this for a FLAC that was written to a pipe
FFMPEG_TRUNCATION = (b"partial file", b"ended prematurely")  # it says so, and still ends with status 0


class _Sound(soundfile.SoundFile):
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which is slow and resets an MP3 decoder mid-stream.
        return False


class _PlainWav:
    """Stands in for a `_Sound`. libsndfile makes two dozen system calls to open a file, which for short
    clips costs as much as their MFCCs."""

    subtype = "PCM_16"

    def __init__(self, file: IO[bytes], layout: containers.Pcm16) -> None:
        self.samplerate, self.channels, self._offset, self.frames = layout
        self._file = file
        self.seek(0)

    def seek(self, frame: int) -> int:
        self._file.seek(self._offset + 2 * self.channels * frame)
        return frame

    def read(self, count: int, dtype: str, always_2d: bool) -> NDArray[np.int16]:
        block = np.empty((count, self.channels), "<i2")
        return block[: os.readv(self._file.fileno(), [block.data]) // (2 * self.channels)]


class Recording:
    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._files, self._decoder = ExitStack(), ExitStack()
        self._history: deque[Frames] = deque()
        self._ffmpeg: subprocess.Popen[bytes] | None = None
        try:
            self._file = self._plain_file(source)
            self._start_decoder()
            self.rate: int = self._sound.samplerate
            self.channels: int = self._sound.channels
            check_format(self.name, self.rate, self.channels)
            coding = None if self._ffmpeg or self._sound.frames > UNKNOWN_FRAMES else self._sound.subtype
            # Lossy decoders give other samples after a seek, and may only estimate their length.
            self._is_exact = coding in INTEGER_CODINGS or coding in FLOAT_CODINGS
            self._is_pcm16 = coding == "PCM_16"
            self._full_scale = self._measure_full_scale() if coding in FLOAT_CODINGS else 1.0
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._decoder.close()
        self._files.close()

    def blocks(self, start: float, end: float | None, whole_clip: bool) -> Iterator[Frames]:
        """The frames from `start` to `end` seconds, BLOCK_FRAMES at a time."""
        position = first = round(start * self.rate)
        last = None if end is None else round(end * self.rate)
        if whole_clip and (end is not None or self._is_exact):
            check_length(self.name, (self._sound.frames / self.rate if end is None else end) - start)
        while count := BLOCK_FRAMES if last is None else min(BLOCK_FRAMES, max(last - position, 0)):
            if self._is_exact:
                block = self._read_exact(position, count)
            else:
                block = self._read_lossy(position, count, remember=first > 0 or last is not None)
            position += len(block)
            if whole_clip:
                check_length(self.name, (position - first) / self.rate)
            if len(block):
                yield block
            if len(block) < count:
                self._check_segment(start, end)
                return

    def _check_segment(self, start: float, end: float | None) -> None:
        seconds = (self._sound.frames if self._is_exact else self._position) / self.rate
        if 0 < start >= seconds or (end is not None and end > seconds + LATE_END_SECONDS):
            span = f"from {start:g} s" + ("" if end is None else f" to {end:g} s")
            raise PylidError(
                f"{self.name}: lasts {seconds:.2f} s, so it has no segment {span}; fix the times"
            )

    def _read_exact(self, position: int, count: int) -> Frames:
        count = min(count, self._sound.frames - position)
        if count <= 0:
            return np.empty((0, self.channels), np.float32)
        block = self._decode(count, seek_to=None if position == self._position else position)
        if len(block) < count:
            raise containers.truncated(self.name, "it holds less audio than its header states")
        return block if self._full_scale == 1 else block / np.float32(self._full_scale)

    def _read_lossy(self, position: int, count: int, remember: bool) -> Frames:
        if position < self._position - sum(map(len, self._history)):
            self._start_decoder()
        if not remember and position == self._position and not self._ended:
            self._history.clear()
            return self._decode_lossy()
        while self._position < position + count and not self._ended:
            self._history.append(self._decode_lossy())
            if len(self._history) * BLOCK_FRAMES * self.channels > HISTORY_SAMPLES:
                self._history.popleft()
        pieces = [np.empty((0, self.channels), np.float32)]
        offset = position - self._position + sum(map(len, self._history))
        for block in self._history:
            if -count < offset < len(block):
                pieces.append(block[max(offset, 0) : offset + count])
            offset -= len(block)
        return np.concatenate(pieces)

    def _decode_lossy(self) -> Frames:
        block = self._decode(BLOCK_FRAMES)
        if len(block) < BLOCK_FRAMES:
            self._finish_decoder()
        return block.clip(-1, 1, out=block)

    def _decode(self, count: int, seek_to: int | None = None) -> Frames:
        try:
            if seek_to is not None:
                self._position = self._sound.seek(seek_to)
            if self._is_pcm16:  # libsndfile would convert it 8 kB and one system call at a time
                block: Frames = self._sound.read(count, "int16", always_2d=True).astype(np.float32)
                block *= np.float32(2**-15)
            else:
                block = self._sound.read(count, "float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise containers.truncated(self.name, error.error_string.rstrip(".")) from None
        self._position += len(block)
        return block

    def _measure_full_scale(self) -> float:
        full_scale = 1.0
        while len(block := self._decode(BLOCK_FRAMES)):
            full_scale = max(full_scale, full_scale_of(self.name, float(block.min()), float(block.max())))
        return full_scale

    def _plain_file(self, source: Source) -> IO[bytes]:
        """The recording as a file that can be sought in, with a header that was checked."""
        if source.is_command:
            file = self._output_of(["bash", "-o", "pipefail", "-c", source.location], subprocess.DEVNULL)
        else:
            file = self._files.enter_context(open(source.location, "rb", buffering=0))  # noqa: PTH123, SIM115
            mode = os.fstat(file.fileno()).st_mode
            if stat.S_ISFIFO(mode):
                file = self._copy_of(file)
            elif not stat.S_ISREG(mode):
                raise PylidError(f"{self.name}: is a device; give an audio file")
        self._header = containers.inspect(self.name, file.fileno())
        if self._header.is_shorten:
            if not shutil.which("sph2pipe"):
                raise PylidError(
                    f"{self.name}: is shorten-compressed SPHERE; put sph2pipe on PATH to read it"
                )
            file = self._output_of(["sph2pipe", "-p", "-f", "wav", "/dev/stdin"], file)
            self._header = containers.inspect(self.name, file.fileno())
        if self._header.zero_length_at:  # libsndfile would believe it
            file = self._copy_of(file)
            os.pwrite(file.fileno(), b"\xff" * 4, self._header.zero_length_at)
        return file if self._header.mp3_start is None else self._restated_mp3(file, self._header.mp3_start)

    def _restated_mp3(self, file: IO[bytes], start: int) -> IO[bytes]:
        copy = self._temporary_file()
        try:
            if mp3.restate_length(file.fileno(), start, copy):
                return copy
        except mp3.DamagedError as error:
            raise containers.truncated(self.name, str(error)) from None
        self._header = containers.Header(is_chained=True)
        return file

    def _temporary_file(self) -> IO[bytes]:
        return self._files.enter_context(tempfile.TemporaryFile(buffering=0))

    def _copy_of(self, file: IO[bytes]) -> IO[bytes]:
        copy = self._temporary_file()
        if file.seekable():
            file.seek(0)
        with open(copy.fileno(), "wb", closefd=False) as buffered:  # a bare write may stop short
            shutil.copyfileobj(file, buffered)
        copy.seek(0)
        return copy

    def _output_of(self, command: list[str], stdin: IO[bytes] | int) -> IO[bytes]:
        output, messages = self._temporary_file(), self._temporary_file()
        if status := subprocess.run(command, stdin=stdin, stdout=output, stderr=messages).returncode:
            raise PylidError(
                f"{self.name}: the command failed with status {status} ({_last_line(messages)}); "
                "make it work in a shell first"
            )
        return output

    def _start_decoder(self) -> None:
        self._decoder.close()
        self._history.clear()
        self._position, self._ended = 0, False
        if self._header.pcm16:
            self._sound: Any = _PlainWav(self._file, self._header.pcm16)
            return
        self._file.seek(0)
        if self._header.is_chained or self._header.is_overlong:
            self._start_ffmpeg(
                "joins several streams, or is longer than its header can state; install ffmpeg"
            )
            return
        layout = {"format": "RAW", "subtype": "ALAW", "samplerate": 8000, "channels": 1}
        try:
            self._open_sound(self._file, **(layout if self._header.is_raw_alaw else {}))
        except soundfile.LibsndfileError:
            self._start_ffmpeg(
                "is no valid WAV, FLAC, MP3, Ogg or SPHERE; if it is M4A, AAC, AMR or video, install ffmpeg"
            )

    def _open_sound(self, file: IO[bytes], **layout: object) -> None:
        # A descriptor hides the file's ending; libsndfile closes it even when it fails, so it gets its own.
        self._sound = self._decoder.enter_context(_Sound(os.dup(file.fileno()), **layout))

    def _start_ffmpeg(self, need: str) -> None:
        if not shutil.which("ffmpeg"):
            raise PylidError(f"{self.name}: {need} to read it")
        options = "-ignore_length 1" if self._header.is_overlong else ""
        command = f"ffmpeg {FFMPEG_INPUT} {options} {FFMPEG_OUTPUT}".split()
        self._file.seek(0)
        self._messages = self._temporary_file()
        ffmpeg = subprocess.Popen(command, stdin=self._file, stdout=subprocess.PIPE, stderr=self._messages)
        self._ffmpeg = self._decoder.enter_context(ffmpeg)
        self._decoder.callback(ffmpeg.kill)
        assert ffmpeg.stdout is not None
        try:
            self._open_sound(ffmpeg.stdout)
        except soundfile.LibsndfileError:
            raise PylidError(
                f"{self.name}: is damaged or holds no audio that ffmpeg can read; check the file"
            ) from None

    def _finish_decoder(self) -> None:
        self._ended = True
        if self._ffmpeg:
            status = self._ffmpeg.wait()
            if status or any(sign in _tail(self._messages) for sign in FFMPEG_TRUNCATION):
                raise containers.truncated(self.name, f"ffmpeg: {_last_line(self._messages)}")


def _tail(file: IO[bytes]) -> bytes:
    return os.pread(file.fileno(), 4096, max(0, os.fstat(file.fileno()).st_size - 4096))


def _last_line(file: IO[bytes]) -> str:
    lines = _tail(file).decode(errors="replace").strip().splitlines()
    return lines[-1][:300] if lines else "it printed no message"
