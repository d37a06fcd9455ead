"""The speech of a data directory's trials, from its audio and stage 1's decisions."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pylid.backend.trials import Trial
from pylid.data.datadir import read_sources
from pylid.errors import PylidError
from pylid.frontend.speech import FRAMING, Speech, join, select_speech
from pylid.io.audio import AudioReader
from pylid.io.tables import Script
from pylid.rates import RATE, WIDE_RATE


def read_speech(data: Path, trials: Iterable[Trial], wide: bool = False) -> Iterator[tuple[Trial, Speech]]:
    """Clips and cuts, reordered so that each clip is decoded once and soon forgotten."""
    sources, held = read_sources(data), dict[str, Speech]()
    with Script(str(data / "vad.scp")) as decisions, AudioReader() as reader, AudioReader() as wide_reader:

        def speech_of(key: str) -> Speech:
            if key not in held:
                samples, voiced = reader.read(sources[key], RATE), decisions[key] > 0
                if len(voiced) != FRAMING.count_frames(len(samples)):
                    raise PylidError(
                        f"{sources[key].name}: has changed since end-pointing; run again from stage 0"
                    )
                held[key] = select_speech(
                    samples, voiced, wide_reader.read(sources[key], WIDE_RATE) if wide else None
                )
            return held[key]

        for trial in sorted(trials, key=lambda trial: trial.clip):
            for key in [key for key in held if key < trial.clip]:
                del held[key]
            parts = [speech_of(key).cut(start, end) for key, start, end in trial.pieces]
            yield trial, join(parts) if parts else speech_of(trial.key)
