"""The trained identifier that exp/final.lid holds."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from pylid.errors import PylidError
from pylid.identifier.decoder import Decoder, DecodingOptions
from pylid.identifier.identification import Identification
from pylid.identifier.inputs import check_layout, check_types, is_buffer, is_file, samples_of, source_of
from pylid.identifier.parts import ModelParts
from pylid.identifier.stream import MAX_SPEECH_SECONDS, THRESHOLD, Patience, Stream
from pylid.io.audio import AudioReader
from pylid.io.formats import KNOWN_HEADER
from pylid.io.samples import as_frames

if TYPE_CHECKING:
    from pylid.identifier.inputs import Audio, File
    from pylid.identifier.timeline import Span


@dataclass(frozen=True)
class Model(ModelParts):
    """A language identifier. It never changes, so threads may share it."""

    def identify(
        self,
        audio: "Audio",
        sample_rate: int | None = None,
        *,
        encoding: str | None = None,
        channels: int = 1,
        channel: int | None = None,
        system: str | None = None,
        languages: Iterable[str] | None = None,
        priors: Mapping[str, float] | None = None,
        unknown: bool = False,
        unknown_prior: float | None = None,
        cascade: float | str | None = None,
    ) -> Identification:
        """Name the language of a file (a path, its bytes or a file object), or of samples at `sample_rate`.

        encoding: of samples that are raw bytes: "s16", "f32" (both little-endian), "ulaw" or "alaw".
        channels: how many those bytes interleave.
        channel: the side of a call, from 0; by default the channels are mixed.
        system: one of `systems`; by default its fusion, or else the best on dev.
        languages: choose among these only.
        priors: relative weights; a language that is left out has 1.
        unknown: allow the answer "unknown", for speech in none of those languages.
        unknown_prior: the share of such speech that you expect; it implies `unknown`.
        cascade: let the quick systems answer when they are at least this sure; "auto" is as sure as dev chose.
        Raises PylidError, or OSError for a file that cannot be opened.
        """
        check_types(sample_rate=sample_rate)
        check_layout(encoding, channels, channel)
        decoder = self._decoder(
            system=system,
            languages=languages,
            priors=priors,
            unknown=unknown,
            unknown_prior=unknown_prior,
            cascade=cascade,
        )
        # Bytes that come with a rate are samples, unless they begin as a file does.
        is_raw = is_buffer(audio) and sample_rate and not KNOWN_HEADER.match(bytes(audio[:12]))  # type: ignore[index, arg-type]
        if is_file(audio) and not (encoding or is_raw):
            with AudioReader() as reader:
                return decoder.answer(self.read_speech(reader, source_of(audio, channel)))
        frames = as_frames(samples_of(audio, encoding, channels))
        sound = self.sound_of("the audio", frames, sample_rate, channel)
        return decoder.answer(sound.speech(self.frontend.endpointer))

    def timeline(
        self, path: "File", *, channel: int | None = None, switch_penalty: float | None = None, **options: Any
    ) -> list["Span"]:
        """Which language is spoken when in a file. Takes `identify`'s options, but for the cascade.

        switch_penalty: the cost of a change of language, in nats; by default it is estimated from the recording.
        """
        from pylid.identifier.timeline import timeline

        check_types(channel=channel, switch_penalty=switch_penalty)
        with AudioReader() as reader:
            decoder = self._decoder(**options | {"cascade": None})
            return timeline(decoder, reader, source_of(path, channel), switch_penalty)

    def stream(
        self,
        sample_rate: int,
        *,
        encoding: str | None = None,
        channels: int = 1,
        channel: int | None = None,
        threshold: float = THRESHOLD,
        min_speech: float | None = None,
        max_speech: float = MAX_SPEECH_SECONDS,
        follow: bool = False,
        **options: Any,
    ) -> Stream:
        """Begin a stream of live audio. Takes `identify`'s options.

        threshold: answer once the answer is this probable,
        min_speech: and there have been this many seconds of speech, 1 by default;
        max_speech: or after this many, sure or not.
        follow: then go on, and answer again at each change of language.
        """
        patience = Patience(threshold, min_speech, max_speech, follow)
        return Stream(self._decoder(**options), patience, sample_rate, encoding, channels, channel)

    def _decoder(self, **options: Any) -> Decoder:
        known = [field.name for field in fields(DecodingOptions)]
        if wrong := [name for name in options if name not in known]:
            raise PylidError(f"there is no option {wrong[0]!r}; choose among {', '.join(known)}")
        if isinstance(options.get("languages"), Iterator):  # checking would use it up
            options["languages"] = list(options["languages"])
        check_types(**options)
        return Decoder(self, DecodingOptions(**options))
