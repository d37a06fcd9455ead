"""An open recording: any span of its frames, whether its decoder can seek or not."""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

import numpy as np

from pylid.errors import PylidError, TooLongError
from pylid.io.decoders import FFmpeg, Pieces, open_decoder
from pylid.io.formats import HEADERLESS, KNOWN_HEADER, Part, ending_of, split_joined
from pylid.io.resample import Resampler, check_format, check_length
from pylid.io.samples import BLOCK_FRAMES, Samples, join

LATE_END_SECONDS = 0.5  # Kaldi's extract-segments allows as much
HISTORY_SAMPLES = 1 << 24  # 64 MB of decoded audio, for segments that overlap and clips that are read twice


class Recording:
    """Joined files take the rate and the channels of the first."""

    def __init__(self, name: str, file: Part) -> None:
        if not file.size:
            raise PylidError(f"{name}: has 0 bytes; copy or convert it again")
        self.name, self._file = name, file
        self._headerless = None if KNOWN_HEADER.match(file.head) else HEADERLESS.get(ending_of(name))
        # A FLAC that states its length ends there, so a segment of it needs no search of the whole file.
        self._first = file if file.head[:4] == b"fLaC" and any(file.head[22:26]) else self._parts[0]
        self._start()
        self.rate, self.channels = self._decoder.rate, self._decoder.channels
        self._frames = self._decoder.frames  # or 0, if it cannot seek
        check_format(name, self.rate, self.channels)

    def close(self) -> None:
        self._pieces: Iterator[Samples] = iter(())
        self._decoder.close()

    @property
    def seconds(self) -> float:
        """Its length, once it has been read to the end."""
        return (self._position or self._frames) / self.rate

    @cached_property
    def _parts(self) -> list[Part]:
        return list(split_joined(self._file))

    def _start(self) -> None:
        self._decoder = open_decoder(self.name, self._first, self._headerless)
        self._pieces, self._history = self._decode(), deque[Samples]()
        self._kept_from = self._position = 0  # the frames that the history spans

    def blocks(
        self, start: float, end: float | None, whole_clip: bool, most_seconds: float
    ) -> Iterator[Samples]:
        """Frames by channels from `start` to `end` seconds, BLOCK_FRAMES at a time."""
        position = first = round(start * self.rate)
        last = None if end is None else round(end * self.rate)
        in_first = self._frames and ((last is not None and last <= self._frames) or len(self._parts) == 1)

        def check(seconds: float) -> None:
            if seconds > most_seconds:
                raise TooLongError(f"{self.name}: lasts over {most_seconds / 60:g} minutes; cut it")
            if whole_clip:
                check_length(self.name, seconds)

        check((self._frames / self.rate if end is None else end) - start)
        while count := BLOCK_FRAMES if last is None else min(BLOCK_FRAMES, max(last - position, 0)):
            if in_first and not self._position and not isinstance(self._decoder, FFmpeg):
                block = self._decoder.read(position, count)
            else:
                block = self._read_on(position, count, remember=whole_clip or last is not None)
            position += len(block)
            check((position - first) / self.rate)
            if len(block):
                yield block
            if len(block) < count:
                self._check_segment(start, end)
                return

    def _check_segment(self, start: float, end: float | None) -> None:
        if 0 < start >= self.seconds or (end or 0) > self.seconds + LATE_END_SECONDS:
            span = f"no segment from {start:g} s" + ("" if end is None else f" to {end:g} s")
            raise PylidError(f"{self.name}: lasts {self.seconds:.2f} s, so it has {span}; fix the times")

    def _read_on(self, position: int, count: int, remember: bool) -> Samples:
        if position < self._kept_from:
            self.close()
            self._start()
        oldest = position - remember * HISTORY_SAMPLES // self.channels
        while self._position < position + count and (piece := next(self._pieces, None)) is not None:
            self._history.append(piece)
            self._position += len(piece)
            while self._history and self._kept_from + len(self._history[0]) <= min(oldest, self._position):
                self._kept_from += len(self._history.popleft())
        pieces, offset = [], position - self._position
        for piece in reversed(self._history):
            offset += len(piece)
            if -count < offset < len(piece):
                pieces.append(piece[max(offset, 0) : offset + count])
            if offset >= 0:
                break
        return join(reversed(pieces))

    def _decode(self) -> Iterator[Samples]:
        for (rate, channels), pieces in groupby(self._all_pieces(), lambda each: (each[0], each[1].shape[1])):
            check_format(self.name, rate, channels)
            resampler = Resampler(rate, self.rate, self.channels)
            for _, piece in pieces:
                if channels != self.channels:
                    piece = piece.mean(axis=1, keepdims=True).repeat(self.channels, axis=1)
                yield resampler.push(piece)
            yield resampler.push(np.empty((0, self.channels)), last=True)

    def _all_pieces(self) -> Pieces:
        yield from self._decoder.pieces()
        for part in self._parts[1:]:
            self._decoder.close()
            self._decoder = open_decoder(self.name, part, None)
            yield from self._decoder.pieces()
