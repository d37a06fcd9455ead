"""The trained identifier that exp/final.lid holds."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pylid.identifier.decoder import Decoder, DecodingOptions
from pylid.identifier.identification import Identification
from pylid.identifier.parts import ModelParts
from pylid.identifier.stream import MAX_SPEECH_SECONDS, THRESHOLD, Stream
from pylid.io.audio import Source

if TYPE_CHECKING:
    from pylid.identifier.parts import Audio
    from pylid.identifier.timeline import Span


@dataclass(frozen=True)
class Model(ModelParts):
    """A language identifier. It never changes, so threads may share it."""

    def identify(
        self,
        audio: "Audio",
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        system: str | None = None,
        languages: Iterable[str] | None = None,
        priors: Mapping[str, float] | None = None,
        unknown: bool = False,
        cascade: float | None = None,
    ) -> Identification:
        """Name the language of a file, or of an array of samples at `sample_rate`.

        channel: the side of a call, from 0; by default the channels are mixed.
        system: one of `systems`; by default the best on dev.
        languages: choose among these only.
        priors: relative weights; a language that is left out has 1.
        unknown: answer "unknown" when less sure than a threshold that was set on dev.
        cascade: let the fast GMM answer when it is at least this sure.
        Raises PylidError, or OSError for a file that cannot be opened.
        """
        decoder = Decoder(self, DecodingOptions(system, languages, priors, unknown, cascade))
        return decoder.answer(self.find_speech(audio, sample_rate, channel))

    def timeline(
        self, path: str | os.PathLike[str], *, channel: int | None = None, **options: Any
    ) -> list["Span"]:
        """Which language is spoken when. Takes `identify`'s system, languages, priors and unknown."""
        from pylid.identifier.timeline import timeline

        return timeline(Decoder(self, DecodingOptions(**options)), Source(os.fspath(path), channel=channel))

    def stream(
        self,
        sample_rate: int,
        *,
        threshold: float = THRESHOLD,
        max_speech: float = MAX_SPEECH_SECONDS,
        **options: Any,
    ) -> Stream:
        """Begin listening to live audio. Takes `identify`'s options, but for the channel."""
        return Stream(Decoder(self, DecodingOptions(**options)), sample_rate, threshold, max_speech)
