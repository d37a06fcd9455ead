"""An answer for live audio as soon as it is sure enough, and then at each change of language.

A stream looks at fixed times of the audio, so its answers do not depend on how that was cut into chunks. Speech is
gathered into a window, which is scored afresh as it grows, since every encoder takes in a window as a whole. After a
few seconds the window is settled: its scores are kept, and its audio is let go.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pylid.answers import UNKNOWN
from pylid.errors import PylidError
from pylid.identifier.changes import Run, new_turn, recent_runs
from pylid.identifier.decoder import Decoder, Window
from pylid.identifier.identification import Identification
from pylid.identifier.inputs import Chunks, check_layout, check_types
from pylid.identifier.listener import Fresh, Listener
from pylid.io.resample import check_channel, check_format
from pylid.rates import FRAMES_PER_SECOND

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pylid.identifier.inputs import Buffer

NAME = "the stream"
THRESHOLD, MIN_SPEECH_SECONDS, MAX_SPEECH_SECONDS = 0.9, 1.0, 30.0
# The audio between two looks. A call that is followed has the longest.
LOOK_SECONDS, LONGEST_LOOK_SECONDS = 0.5, 2.0
SPEECH_A_STEP = 3.0  # seconds that make looks one step rarer, since a moment then adds little
# The speech in a window, which bounds the time of a look: in a quick model's first, in later ones, and when following.
FIRST_WINDOW_SECONDS, WINDOW_SECONDS, FOLLOWING_WINDOW_SECONDS = 3.5, 2.0, 1.0
SILENT_FRAMES, LONGEST_FRAMES = 200, 800  # a window is settled too after so long a pause, or so long a time
UNJUDGED_FRAMES = 100  # the last sound may yet turn out to begin speech
REMEMBERED_SECONDS = 60  # of speech
STEADY_SECONDS = 10  # of speech, after which a quick model leaves out looks too. A greeting is shorter


@dataclass(frozen=True)
class Patience:
    """When a stream answers. `Model.stream` describes the fields."""

    threshold: float = THRESHOLD
    min_speech: float | None = None
    max_speech: float = MAX_SPEECH_SECONDS
    follow: bool = False

    def __post_init__(self) -> None:
        check_types(**vars(self))
        if not (0 <= self.threshold <= 1 and self.max_speech >= 0):
            raise PylidError(f"{NAME}: give a threshold from 0 to 1, and a max_speech that is not negative")
        if not 0 <= self.least_speech <= self.max_speech:
            raise PylidError(f"{NAME}: give a min_speech from 0 to max_speech, which is {self.max_speech:g}")

    @property
    def least_speech(self) -> float:
        return min(MIN_SPEECH_SECONDS, self.max_speech) if self.min_speech is None else self.min_speech


class Look(NamedTuple):
    """What a stream made of its audio at one time."""

    seconds: float  # of audio until then
    answer: Identification
    final: bool  # whether to act on it
    start: float  # where the speech that it rests on began, in seconds

    def fields(self) -> dict[str, object]:
        """As the command and the service give it."""
        return {"seconds": self.seconds, **vars(self.answer), "final": self.final, "start": self.start}


class _Heard(NamedTuple):
    window: Window
    start: float


class Stream:
    """One call's audio, in chunks. Make one with `Model.stream`, and use it from one thread at a time."""

    def __init__(
        self,
        decoder: Decoder,
        patience: Patience,
        sample_rate: int,
        encoding: str | None = None,
        channels: int = 1,
        channel: int | None = None,
    ) -> None:
        check_types(sample_rate=sample_rate)
        check_layout(encoding, channels, channel)
        check_format(NAME, sample_rate, channels)
        if encoding:
            check_channel(NAME, channel, channels)
        self._decoder, self._patience, self._rate = decoder, patience, int(sample_rate)
        self._encoding, self._channels, self._channel = encoding, channels, channel
        self.reset()

    def reset(self) -> None:
        """Forget all the audio, as a new stream would have."""
        self._chunks = Chunks(NAME, self._encoding, self._channels)
        self._listener = Listener(NAME, self._decoder.model, self._rate, self._channel)
        self._turn = list[_Heard]()  # the settled windows since the last change of language
        self._uncounted = 0.0  # seconds of that turn's speech that are too old to count
        self._scored: tuple[np.ndarray, Window] | None = None  # the open window at the last look
        self._said: Identification | None = None  # the latest final answer
        self._next_look = LOOK_SECONDS

    @property
    def seconds(self) -> float:
        """The audio so far."""
        return self._chunks.frames / self._rate

    @property
    def frames_wanted(self) -> int:
        """How many more samples of each channel bring the next look. Until then a chunk is only stored."""
        return round(self._next_look * self._rate) - self._chunks.frames

    @property
    def _speech_seconds(self) -> float:
        return self._uncounted + sum(each.window.seconds for each in self._turn)

    @property
    def is_done(self) -> bool:
        """Whether it has given the only answer that it will."""
        return self._said is not None and not self._patience.follow

    def feed(self, chunk: "ArrayLike | Buffer") -> Identification | None:
        """Add samples. Returns the answer once there is one; when following, only a new one."""
        return self._said if self.looks(chunk, interim=False) or self.is_done else None

    def looks(self, chunk: "ArrayLike | Buffer", interim: bool = True) -> list[Look]:
        """Add samples. Returns the looks that they bring. Unless it follows, a final one is the last of all."""
        self._chunks.add(chunk)
        found = []
        while self.frames_wanted <= 0:
            self._listener.add(self._chunks.take())
            if (look := self._look(interim)) and (look.final or interim):
                found.append(look)
        return found

    def answer(self) -> Identification:
        """The answer now, sure or not."""
        return self._weigh(self._with(self._rest()), self.seconds).answer

    def end(self) -> Look | None:
        """The audio is over. Returns the answer if there has been none, or else a change in its last seconds."""
        if self.is_done:
            return None
        self._keep(fresh := self._rest())
        self._listener.settle(fresh.end)
        if self._said:
            return self._change([*self._recent_runs()], self.seconds)
        return self._say(self._weigh(self._turn, self.seconds))

    def _rest(self) -> Fresh:
        self._listener.add(self._chunks.take())
        return self._listener.hear(self._chunks.frames)

    def _look(self, interim: bool) -> Look | None:
        now, fresh = self._next_look, self._listener.hear(round(self._next_look * self._rate))
        if self._said and self._patience.follow:
            look = self._follow(fresh, now) or (self._weigh(self._turn, now) if interim else None)
        else:
            look = None if self._said else self._first_answer(fresh, now, interim)
            enough = WINDOW_SECONDS if self._turn or self._decoder.is_slow else FIRST_WINDOW_SECONDS
            if self._is_due(fresh, 0 if self._said and self._patience.follow else enough):
                self._keep(fresh)
        gap = LOOK_SECONDS * (1 + self._speech_seconds // SPEECH_A_STEP)
        self._next_look += LONGEST_LOOK_SECONDS if self._said else min(gap, LONGEST_LOOK_SECONDS)
        return look

    def _first_answer(self, fresh: Fresh, now: float, interim: bool) -> Look | None:
        patience, speech = self._patience, round(self._speech_seconds + fresh.speech.seconds, 2)
        if speech < patience.least_speech and not interim:
            return None
        look = self._weigh(self._with(fresh), now)
        is_sure = self._is_calibrated(look.answer) and look.answer.probability >= patience.threshold
        is_final = speech and speech >= (patience.least_speech if is_sure else patience.max_speech)
        return self._say(look) if is_final else look

    def _follow(self, fresh: Fresh, now: float) -> Look | None:
        """While the language stays, every other look is left out, and its audio with it."""
        if not self._is_due(fresh, FOLLOWING_WINDOW_SECONDS):
            return None
        self._keep(fresh)
        runs = self._recent_runs()
        if not (latest := next(runs, None)):
            return None
        if latest.answer.language != self._language:
            return self._change([latest, *runs], now)
        if self._decoder.is_slow or self._speech_seconds >= STEADY_SECONDS:
            self._next_look += LONGEST_LOOK_SECONDS
            self._listener.settle(fresh.now + round(LONGEST_LOOK_SECONDS * FRAMES_PER_SECOND))
        return None

    @property
    def _language(self) -> str:
        assert self._said
        return self._said.language

    def _recent_runs(self) -> Iterator[Run]:
        return recent_runs(self._decoder, [each.window for each in self._turn], self._patience.least_speech)

    def _change(self, runs: list[Run], now: float) -> Look | None:
        run = new_turn(runs, self._language, self._patience.threshold) if runs else None
        if not run or not self._is_calibrated(run.answer):
            return None
        self._turn, self._uncounted = self._turn[-run.windows :], 0.0
        return self._say(Look(now, run.answer, False, self._turn[0].start))

    def _say(self, look: Look) -> Look:
        self._said = look.answer
        return look._replace(final=True)

    def _with(self, fresh: Fresh) -> list[_Heard]:
        """The turn's windows, and the open one."""
        if not fresh.speech.frames:
            return self._turn
        if not (self._scored and np.array_equal(self._scored[0], fresh.speech.samples)):
            self._scored = fresh.speech.samples, self._decoder.window(fresh.speech)
        return [*self._turn, _Heard(self._scored[1], fresh.start / FRAMES_PER_SECOND)]

    def _is_due(self, fresh: Fresh, enough: float) -> bool:
        """Whether the open window has that much speech, or is old. If so, the listener lets it go."""
        if not fresh.speech.frames:
            self._listener.settle(fresh.now - UNJUDGED_FRAMES)
            return False
        is_old = fresh.now - fresh.end >= SILENT_FRAMES or fresh.now - fresh.start >= LONGEST_FRAMES
        if is_due := is_old or fresh.speech.seconds >= enough:
            self._listener.settle(fresh.end)
        return is_due

    def _keep(self, fresh: Fresh) -> None:
        self._turn, self._scored = self._with(fresh), None
        while sum(each.window.seconds for each in self._turn) > REMEMBERED_SECONDS:
            self._uncounted += self._turn.pop(0).window.seconds

    def _weigh(self, heard: list[_Heard], now: float) -> Look:
        found = self._decoder.weigh_together([each.window for each in heard]).answer
        found = replace(found, speech_seconds=round(found.speech_seconds + self._uncounted, 2))
        return Look(now, found, False, heard[0].start if heard else now)

    def _is_calibrated(self, found: Identification) -> bool:
        return found.language != UNKNOWN or self._decoder.calibration.unknown is not None
