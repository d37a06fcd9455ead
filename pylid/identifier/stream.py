"""An answer for live audio as soon as it is sure enough, and then at each change of language.

A stream looks at fixed times of the audio, so its answers do not depend on how that was cut into chunks. Speech is
gathered into a window, which is scored afresh as it grows, since every encoder takes in a window as a whole. After a
few seconds the window is settled: its scores are kept, and its audio is let go.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pylid.answers import UNKNOWN
from pylid.errors import PylidError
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
LOOK_SECONDS, LONGEST_LOOK_SECONDS = (
    0.5,
    2.0,
)  # of audio between two looks. A call that is followed has the second
SPEECH_A_STEP = 3.0  # seconds that make looks one step rarer, since a moment then adds little
# The speech in a window, which bounds the time of a look: in a quick model's first, in later ones, and when following.
FIRST_WINDOW_SECONDS, WINDOW_SECONDS, FOLLOWING_WINDOW_SECONDS = 3.5, 2.0, 1.0
SILENT_FRAMES, LONGEST_FRAMES = 200, 800  # a window is settled too after so long a pause, or so long a time
UNJUDGED_FRAMES = 100  # the last sound may yet turn out to begin speech
REMEMBERED_SECONDS = 60  # of speech
STEADY_SECONDS = (
    10  # of speech in a turn, after which a quick model leaves out looks too. A greeting is shorter
)
ECHO_POWER = 1e-3  # a window this far under the loudest is an echo or another room, as it would be in a clip
CHANGE_PRIOR = 0.1  # that the language changes after a window
RECENT_WINDOWS = 6  # among which a change is sought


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
    level: float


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
        self._followed: str | None = None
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

    def feed(self, chunk: "ArrayLike | Buffer") -> Identification | None:
        """Add samples. Returns the answer once there is one; when following, the latest change in this chunk."""
        found = self.looks(chunk, interim=False)
        return found[-1].answer if found else None

    def looks(self, chunk: "ArrayLike | Buffer", interim: bool = True) -> list[Look]:
        """Add samples. Returns the looks that they bring, up to the first final one unless it follows."""
        self._chunks.add(chunk)
        found, is_wanted = [], True
        while self.frames_wanted <= 0:
            self._listener.add(self._chunks.take())
            look = self._look(is_wanted, interim)
            if look and (look.final or interim):
                found.append(look)
                is_wanted = self._patience.follow or not look.final
        return found

    def answer(self) -> Identification:
        """The answer now, sure or not."""
        return self.conclude().answer

    def conclude(self) -> Look:
        """`answer`, as a final look."""
        self._listener.add(self._chunks.take())
        return self._weigh(self._with(self._listener.hear(self._chunks.frames)), self.seconds, final=True)

    def _look(self, is_wanted: bool, interim: bool) -> Look | None:
        now, fresh = self._next_look, self._listener.hear(round(self._next_look * self._rate))
        if self._followed is None:
            look = self._first_answer(fresh, now, interim) if is_wanted else None
            enough = WINDOW_SECONDS if self._turn or self._decoder.is_slow else FIRST_WINDOW_SECONDS
            if self._is_due(fresh, enough if self._followed is None else 0):
                self._keep(fresh)
        else:
            look = self._follow(fresh, now) or (
                self._weigh(self._turn, now, final=False) if interim else None
            )
        gap = LOOK_SECONDS * (1 + self._speech_seconds // SPEECH_A_STEP)
        self._next_look += min(gap, LONGEST_LOOK_SECONDS) if self._followed is None else LONGEST_LOOK_SECONDS
        return look

    def _first_answer(self, fresh: Fresh, now: float, interim: bool) -> Look | None:
        if (
            not interim
            and round(self._speech_seconds + fresh.speech.seconds, 2) < self._patience.least_speech
        ):
            return None
        look = self._weigh(self._with(fresh), now, final=False)
        look = look._replace(final=self._is_final(look.answer))
        if look.final and self._patience.follow:
            self._followed = look.answer.language
        return look

    def _follow(self, fresh: Fresh, now: float) -> Look | None:
        """While the language stays, every other look is left out, and its audio with it."""
        if not self._is_due(fresh, FOLLOWING_WINDOW_SECONDS):
            return None
        self._keep(fresh)
        recent = self._recent_runs()
        latest = list(islice(recent, 1))
        if latest and latest[0][1].language == self._followed:  # as it nearly always is
            if self._decoder.is_slow or self._speech_seconds >= STEADY_SECONDS:
                self._next_look += LONGEST_LOOK_SECONDS
                self._listener.settle(fresh.now + round(LONGEST_LOOK_SECONDS * FRAMES_PER_SECOND))
            return None
        return self._change([*latest, *islice(recent, RECENT_WINDOWS - 1)], now) if latest else None

    def _with(self, fresh: Fresh) -> list[_Heard]:
        """The turn's windows with the open one, without those that the loudest shows to be echoes."""
        loudest = max([fresh.level, *(each.level for each in self._turn)])
        kept = [each for each in self._turn if each.level >= ECHO_POWER * loudest]
        if not fresh.speech.frames or fresh.level < ECHO_POWER * loudest:
            return kept
        if not (self._scored and np.array_equal(self._scored[0], fresh.speech.samples)):
            self._scored = fresh.speech.samples, self._decoder.window(fresh.speech)
        return [*kept, _Heard(self._scored[1], fresh.start / FRAMES_PER_SECOND, fresh.level)]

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

    def _weigh(self, heard: list[_Heard], now: float, final: bool) -> Look:
        found = self._decoder.weigh_together([each.window for each in heard]).answer
        found = replace(found, speech_seconds=round(found.speech_seconds + self._uncounted, 2))
        return Look(now, found, final, heard[0].start if heard else now)

    def _is_calibrated(self, found: Identification) -> bool:
        return found.language != UNKNOWN or self._decoder.calibration.unknown is not None

    def _is_final(self, found: Identification) -> bool:
        patience = self._patience
        is_sure = self._is_calibrated(found) and found.probability >= patience.threshold
        return found.speech_seconds >= (patience.least_speech if is_sure else patience.max_speech)

    def _change(self, runs: list[tuple[int, Identification]], now: float) -> Look | None:
        """If the odds that a new language began with one of the recent windows reach the threshold's."""
        answers = self._decoder.decider.answers
        chances = np.array([[found.probabilities[name] for name in answers] for _, found in runs]).clip(
            1e-300
        )
        is_old = np.array(answers) == self._followed
        odds = chances / chances[:, is_old].sum(axis=1, keepdims=True).clip(1e-300) * ~is_old
        odds *= CHANGE_PRIOR / max(len(answers) - 1, 1)
        likeliest = int(odds.sum(axis=0).argmax())
        count, found = runs[int(odds[:, likeliest].argmax())]
        if odds[:, likeliest].sum() < self._patience.threshold * (1 + odds.sum()):
            return None
        if found.language == self._followed or not self._is_calibrated(found):
            return None
        self._turn, self._uncounted, self._followed = self._turn[-count:], 0.0, found.language
        return Look(now, found, True, self._turn[0].start)

    def _recent_runs(self) -> Iterator[tuple[int, Identification]]:
        """The answer for the last window, the last two, and so on, once they have enough speech."""
        seconds = 0.0
        for count in range(1, len(self._turn) + 1):
            seconds += self._turn[-count].window.seconds
            if seconds >= self._patience.least_speech:
                yield (
                    count,
                    self._decoder.weigh_together([each.window for each in self._turn[-count:]]).answer,
                )
