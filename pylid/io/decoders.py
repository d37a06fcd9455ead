"""Decoders of one file: libsndfile where it is right, and FFmpeg, through PyAV, for the rest."""

import io
import os
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import soundfile

from pylid.errors import PylidError
from pylid.io.formats import HEAD_BYTES, KNOWN_HEADER, Part, is_uniform_mp3, stated_size, wav_layout
from pylid.io.samples import BLOCK_FRAMES, Samples, as_floats, full_scale_of

Pieces = Iterator[tuple[int, Samples]]  # a rate, and frames by channels
EXACT_CODINGS = {"PCM_S8", "PCM_U8", "PCM_16", "PCM_24", "PCM_32", "ULAW", "ALAW", "FLOAT", "DOUBLE"}
UNKNOWN_FRAMES = 1 << 62  # libsndfile reports more than this for a FLAC that was written to a pipe
BLOCK_SECONDS = 0.13  # 4 kB of 16 kHz PCM, or a lossy codec's last frame and its delay
FFMPEG_OPTIONS = {  # Only formats that hold their own audio, and no way to open anything else.
    "protocol_whitelist": "none",
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,eac3,flac,flv,g722,ilbc,ircam,loas,matroska,"
    "mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,qcp,rm,shn,sox,tak,tta,voc,w64,wav,wtv,wv",
}
SURE_PROBE = 25  # FFmpeg's score, of 100, for four MP3 frames in a row. Quiet samples look like one.
FRAMING_BYTES = 100  # more than Matroska's headers put between two packets
# libsndfile would look for a resource fork of a file that it does not know.
FOR_SNDFILE = rb"RIF[FX]|RF64|riff|NIST|fLaC|OggS|FORM|\.snd|dns\.|caff|\0...\0\0..\0\x02\0\0"


def damaged(name: str, evidence: str) -> PylidError:
    return PylidError(f"{name}: is truncated or damaged ({evidence}); copy or convert it again")


def check_loss(name: str, stated: float, held: float, block: float = BLOCK_SECONDS) -> None:
    """A file may lack a last block, or a twentieth of its length up to half a second (4 s in an hour)."""
    if stated - held > max(block, min(stated / 20, 0.5 + stated / 1000)):
        raise damaged(name, f"it should last {stated:.2f} s, and holds {held:.2f} s")


class PlainWav:
    """16-bit PCM. libsndfile opens a file with two dozen system calls, which cost as much as a clip's MFCCs."""

    def __init__(self, data: Part, rate: int, channels: int) -> None:
        self.rate, self.channels, self.frames = rate, channels, data.size // (2 * channels)
        self._data, self.close = data, lambda: None

    def read(self, position: int, count: int) -> Samples:
        content = self._data.at(2 * self.channels * position, 2 * self.channels * count)
        return as_floats(np.ndarray((len(content) // (2 * self.channels), self.channels), "<i2", content))

    def pieces(self) -> Pieces:
        return ((self.rate, self.read(first, BLOCK_FRAMES)) for first in range(0, self.frames, BLOCK_FRAMES))


class _SoundFile(soundfile.SoundFile):
    def seekable(self) -> bool:
        return False  # or soundfile would seek after every read, which is slow and resets a lossy decoder


class Sndfile:
    def __init__(self, name: str, file: Part, **layout: Any) -> None:
        self._name, self._file, self._position, self._full_scale = name, file.cut(0, file.size), 0, 1.0
        os.lseek(file.descriptor, 0, os.SEEK_SET)
        # A descriptor is the faster. libsndfile closes it even when it fails, so it gets its own.
        is_whole = file.size == os.fstat(file.descriptor).st_size
        self._sound = sound = _SoundFile(os.dup(file.descriptor) if is_whole else self._file, **layout)
        self._tell = (lambda: os.lseek(file.descriptor, 0, os.SEEK_CUR)) if is_whole else self._file.tell
        self.rate, self.channels, self.is_empty = sound.samplerate, sound.channels, not sound.frames
        self.close, self._coding = sound.close, sound.subtype
        # Lossy decoders give other samples after a seek, so they have no `frames` to seek among.
        self.frames = sound.frames if self._coding in EXACT_CODINGS and sound.frames < UNKNOWN_FRAMES else 0
        if self._coding in ("FLOAT", "DOUBLE"):
            self._full_scale = max(full_scale_of(name, block) for _, block in self.pieces())

    def read(self, position: int, count: int) -> Samples:
        sound, count = self._sound, max(min(count, self._sound.frames - position), 0)
        # libsndfile would convert 16-bit samples 8 kB and one system call at a time.
        block: Any = np.empty((count, self.channels), np.int16 if self._coding == "PCM_16" else np.float32)
        try:
            if count and position != self._position:
                self._position = sound.seek(position)
            block = sound.read(out=block)
        except soundfile.LibsndfileError as error:
            if position != self._position or self._tell() < self._file.size:
                raise damaged(self._name, error.error_string.rstrip(".")) from None
            block = block[: max(sound.tell() - position, 0)]  # the file ends inside a block
        self._position += len(block)
        if len(block) < count and sound.frames < UNKNOWN_FRAMES:
            flac_block = int.from_bytes(self._file.head[10:12]) / self.rate if sound.format == "FLAC" else 0
            stated, held = sound.frames / self.rate, self._position / self.rate
            check_loss(self._name, stated, held, max(min(flac_block, 0.6), BLOCK_SECONDS))
        if self._coding not in EXACT_CODINGS:
            block = block.clip(-1, 1, out=block)
        return as_floats(block) if self._full_scale == 1 else block / np.float32(self._full_scale)

    def pieces(self) -> Pieces:
        for first in range(0, self._sound.frames + 1, BLOCK_FRAMES):
            yield self.rate, (block := self.read(first, BLOCK_FRAMES))
            if len(block) < BLOCK_FRAMES:
                return


class FFmpeg:
    frames = 0

    def __init__(self, name: str, file: Part, form: str | None = None, **options: str) -> None:
        import av

        self._name, is_known, container = name, form or KNOWN_HEADER.match(file.head), None
        with suppress(av.FFmpegError, ValueError):
            container = av.open(file.cut(0, file.size), "r", form, container_options=FFMPEG_OPTIONS | options)
        if not container and is_known:
            raise damaged(name, "its header cannot be read")
        if not container or not (is_known or container.probe_score >= SURE_PROBE):
            remedy = "if it has no header, give it its coding's ending, such as .ulaw or .sln16"
            raise PylidError(f"{name}: holds no audio of a known format; {remedy}")
        # The default track, or else the first. `streams.best` would prefer a later track for its bit rate.
        tracks = sorted(container.streams.audio, key=lambda t: not t.disposition & t.disposition.default)
        if not tracks or not (codec := tracks[0].codec_context) or not codec.channels:
            raise PylidError(f"{name}: has no audio track that can be decoded; check the file, or convert it")
        self._container, self._track, self.close = container, tracks[0], container.close
        self.rate, self.channels = codec.sample_rate, codec.channels

    def pieces(self) -> Pieces:
        import av

        queue = av.AudioFifo()
        try:
            for frame in self._decode():
                try:
                    queue.write(frame)
                except ValueError:  # the rate or the channels change
                    yield from self._as_piece(queue.read())
                    queue = av.AudioFifo()
                    queue.write(frame)
                if queue.samples >= BLOCK_FRAMES:
                    yield from self._as_piece(queue.read(BLOCK_FRAMES))
        except av.FFmpegError as error:
            raise damaged(self._name, str(error.strerror)) from None
        yield from self._as_piece(queue.read())

    def _as_piece(self, frame: Any) -> Pieces:
        if frame is not None:
            values = frame.to_ndarray()
            block = as_floats(values.T if frame.format.is_planar else values.reshape(frame.samples, -1))
            block = block.clip(-1, 1) if full_scale_of(self._name, block) > 1 else block  # which refuses NaN
            yield frame.sample_rate, block.astype(np.float32, copy=False)

    def _decode(self) -> Iterator[Any]:
        """The track's frames. Like a player, it goes on past a bad packet; but it counts what is lost."""
        import av

        container, track, decode = self._container, self._track.index, self._track.codec_context.decode
        hides_damage = "matroska" in container.format.name  # FFmpeg skips to the next sound cluster
        ends, frames, held, lost, offset, skipped = dict[int, int](), 0, 0, 0, 0, 0
        for packet in container.demux():  # the stated length is that of the longest track
            index, pts, ticks = packet.stream_index, packet.pts, packet.duration or 0
            if hides_damage and packet.pos:
                skipped += packet.pos - offset > FRAMING_BYTES
                offset = max(offset, packet.pos) + packet.size
            if index == track:
                if skipped and pts:  # with no bytes skipped, a gap is only a pause in the recording
                    lost += max(pts - ends.get(track, pts), 0)
                skipped = 0
                try:
                    for frame in decode(packet):
                        frame.pts, frames = None, frames + frame.samples  # the queue would refuse a gap
                        yield frame
                    held += ticks
                except av.FFmpegError:
                    lost += ticks
            if pts is not None and pts + ticks > ends.get(index, 0):
                ends[index] = pts + ticks
        tick = float(self._track.time_base)
        if container.format.name == "ogg" and self._track.duration:  # the time of its last page
            lost = self._track.duration - (self._track.start_time or 0) - held
        check_loss(self._name, (held + lost) * tick, held * tick)
        if container.duration and container.duration_estimation_method == "stream":
            reached = [end * float(container.streams[index].time_base) for index, end in ends.items()]
            check_loss(self._name, container.duration / av.time_base, max([frames / self.rate, *reached]))


def open_decoder(name: str, file: Part, headerless: tuple[str, int] | None) -> PlainWav | Sndfile | FFmpeg:
    if headerless:
        coding, rate = headerless
        layout = {"format": "RAW", "subtype": coding, "samplerate": rate, "channels": 1, "endian": "LITTLE"}
        return FFmpeg(name, file, "g722") if coding == "G722" else Sndfile(name, file, **layout)
    if wav := wav_layout(file):
        fields, offset, stated, held = wav
        tag, channels, rate, per_second, frame_bytes, bits = struct.unpack("<HHIIHH", fields.ljust(16, b"\0"))
        is_plain = (tag, bits, frame_bytes) == (1, 16, 2 * channels) and channels
        per_second = (rate * frame_bytes if is_plain else per_second) or 8000  # MP3 may state none
        if stated > held + offset:  # some writers count the header too
            check_loss(name, stated / per_second, held / per_second)
        if is_plain:
            return PlainWav(file.cut(offset, offset + held), rate, channels)
        if held > int.from_bytes(file.at(offset - 4, 4), "little") or tag in (0x50, 0x55):  # MPEG
            return FFmpeg(name, file, ignore_length=str(int(held > stated)))
    elif (stated := stated_size(file.head)) > file.size + HEAD_BYTES:
        raise damaged(name, f"its header states {stated} bytes, and it holds {file.size}")
    if re.match(FOR_SNDFILE, file.head, re.S) or is_uniform_mp3(file):
        with suppress(soundfile.LibsndfileError):
            decoder = Sndfile(name, file)
            if not decoder.is_empty or file.size <= HEAD_BYTES:
                return decoder
    return FFmpeg(name, file)


def is_encoded(head: bytes) -> bool:
    """Whether bytes begin an audio file or a broadcast, and so are no raw samples."""
    import av

    if KNOWN_HEADER.match(head):
        return True
    try:
        with av.open(io.BytesIO(head), "r", container_options=FFMPEG_OPTIONS) as container:
            return container.probe_score >= SURE_PROBE and next(container.decode(audio=0), None) is not None
    except (av.FFmpegError, ValueError, IndexError):
        return False
