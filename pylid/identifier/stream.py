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
# Seconds of audio between two looks, and of speech in a settled window: until the first answer, and when following.
ANSWERING, FOLLOWING = (0.5, 3.5), (2.0, 1.0)
SILENT_FRAMES, LONGEST_FRAMES = 200, 800  # a window is settled too after so long a pause, or so long a time
UNJUDGED_FRAMES = 100  # the last sound may yet turn out to begin speech
REMEMBERED_SECONDS = 60  # of speech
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
        self._forgotten = 0.0  # seconds of that turn's speech that are too old to count
        self._scored: tuple[np.ndarray, Window] | None = None  # the open window at the last look
        self._followed: str | None = None
        self._next_look = ANSWERING[0]

    @property
    def seconds(self) -> float:
        """The audio so far."""
        return self._chunks.frames / self._rate

    @property
    def frames_wanted(self) -> int:
        """How many more samples of each channel bring the next look. Until then a chunk is only stored."""
        return round(self._next_look * self._rate) - self._chunks.frames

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
        speech = self._forgotten + sum(each.window.seconds for each in self._turn) + fresh.speech.seconds
        look = None
        if self._followed is not None:
            if self._settle_if_due(fresh, FOLLOWING[1]):
                look = self._change(now)
            if interim and not look:
                look = self._weigh(self._turn, now, final=False)
        else:
            if is_wanted and (interim or speech >= self._patience.least_speech):
                look = self._weigh(self._with(fresh), now, final=False)
                look = look._replace(final=self._is_final(look.answer))
            if look and look.final and self._patience.follow:
                self._followed = look.answer.language
            self._settle_if_due(fresh, ANSWERING[1] if self._followed is None else 0)
        self._next_look += (ANSWERING if self._followed is None else FOLLOWING)[0]
        return look

    def _with(self, fresh: Fresh) -> list[_Heard]:
        """The turn's windows with the open one, without those that the loudest shows to be echoes."""
        loudest = max([fresh.level, *(each.level for each in self._turn)])
        kept = [each for each in self._turn if each.level >= ECHO_POWER * loudest]
        if not fresh.speech.frames or fresh.level < ECHO_POWER * loudest:
            return kept
        if not (self._scored and np.array_equal(self._scored[0], fresh.speech.samples)):
            self._scored = fresh.speech.samples, self._decoder.window(fresh.speech)
        return [*kept, _Heard(self._scored[1], fresh.start / FRAMES_PER_SECOND, fresh.level)]

    def _settle_if_due(self, fresh: Fresh, enough: float) -> bool:
        if not fresh.speech.frames:
            self._listener.settle(fresh.now - UNJUDGED_FRAMES)
            return False
        is_old = fresh.now - fresh.end >= SILENT_FRAMES or fresh.now - fresh.start >= LONGEST_FRAMES
        if fresh.speech.seconds < enough and not is_old:
            return False
        self._turn, self._scored = self._with(fresh), None
        self._listener.settle(fresh.end)
        while sum(each.window.seconds for each in self._turn) > REMEMBERED_SECONDS:
            self._forgotten += self._turn.pop(0).window.seconds
        return True

    def _weigh(self, heard: list[_Heard], now: float, final: bool) -> Look:
        found = self._decoder.weigh_together([each.window for each in heard]).answer
        found = replace(found, speech_seconds=round(found.speech_seconds + self._forgotten, 2))
        return Look(now, found, final, heard[0].start if heard else now)

    def _is_calibrated(self, found: Identification) -> bool:
        return found.language != UNKNOWN or self._decoder.calibration.unknown is not None

    def _is_final(self, found: Identification) -> bool:
        patience = self._patience
        is_sure = self._is_calibrated(found) and found.probability >= patience.threshold
        return found.speech_seconds >= (patience.least_speech if is_sure else patience.max_speech)

    def _change(self, now: float) -> Look | None:
        """If the odds that a new language began with one of the recent windows reach the threshold's."""
        runs = list(self._recent_runs())
        if not runs:
            return None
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
        self._turn, self._forgotten, self._followed = self._turn[-count:], 0.0, found.language
        return Look(now, found, True, self._turn[0].start)

    def _recent_runs(self) -> Iterator[tuple[int, Identification]]:
        """The answer for the last window, the last two, and so on, once they have enough speech."""
        enough, seconds, tried = self._patience.least_speech, 0.0, 0
        for count in range(1, len(self._turn) + 1):
            seconds += self._turn[-count].window.seconds
            if seconds >= enough and (tried := tried + 1) <= RECENT_WINDOWS:
                yield (
                    count,
                    self._decoder.weigh_together([each.window for each in self._turn[-count:]]).answer,
                )
