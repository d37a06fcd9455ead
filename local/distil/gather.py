"""Cut the speech to learn from into pieces, at 8 kHz for the network and at 16 kHz for its teacher.

The detector gets the whole clips.

AUDIO is a folder, a list of files or a corpus's list; labels are not read. Of a list with splits only train
is used, and no speaker that any list holds out.
"""

import argparse
import hashlib
from pathlib import Path

import numpy as np

from distil.pool import write_pool
from pylid.corpora.clips import Clip
from pylid.corpora.reading import find_audio, read_corpus
from pylid.errors import PylidError
from pylid.files import write_lines
from pylid.frontend.bottleneck import WINDOW_FRAMES
from pylid.frontend.endpoint import detect_speech
from pylid.frontend.speech import Speech, sample_spans, select_speech
from pylid.hashing import stable_hash
from pylid.io.audio import Source, read_audio
from pylid.progress import log
from pylid.rates import FRAMES_PER_SECOND, RATE, WIDE_RATE

SHARD_CLIPS = 100
SHORTEST_FRAMES = FRAMES_PER_SECOND


def places(text: str) -> list[str]:
    return [place for place in text.split(":") if place]


def clips_of(place: str) -> list[Clip]:
    try:
        return read_corpus(place)
    except PylidError:  # it has no labels, and so no splits or speakers
        return [Clip(source, "") for _, source in find_audio(place)]


def training_sources(places: list[str], held_out: list[str]) -> list[Source]:
    clips = [clip for place in places for clip in clips_of(place)]
    barred = [clip for clip in clips if clip.split not in ("", "train")]
    barred += [clip for place in held_out for clip in clips_of(place)]
    speakers, sources = {clip.speaker for clip in barred if clip.speaker}, {clip.source for clip in barred}
    kept = {clip.source for clip in clips if clip.speaker not in speakers and clip.source not in sources}
    return sorted(kept, key=lambda source: (stable_hash(Path(source.location).name), repr(source)))


def check_unchanged(sources: list[Source], record: Path) -> None:
    """Shards that are done are skipped, so they must come from the same clips."""
    if not sources:
        raise PylidError("no clip is left to learn from; give audio that is not held out")
    digest = hashlib.sha256(repr(sources).encode()).hexdigest()
    if not record.exists():
        write_lines(record, [digest])
    if record.read_text().strip() != digest:
        raise PylidError(f"{record.parent} was begun on other clips; choose another WORK")


def pieces_of(source: Source) -> list[Speech]:
    samples = read_audio(source, RATE)
    speech = select_speech(samples, detect_speech(samples), read_audio(source, WIDE_RATE))
    pieces = speech.divide(-(-speech.frames // WINDOW_FRAMES))
    return [piece for piece in pieces if piece.frames >= SHORTEST_FRAMES]


def label(samples: np.ndarray) -> np.ndarray:
    """(samples, 2): the audio beside its labels, as a pool holds them."""
    both = np.stack([samples / (np.abs(samples).max() + 1e-9), np.zeros(len(samples))], axis=1)
    for start, end in sample_spans(detect_speech(samples)):
        both[start:end, 1] = 1
    return both


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", default="1/1", help="I/N")
    parser.add_argument("--hold-out", type=places, default=[], help="lists that are never used")
    parser.add_argument("audio", type=places)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    job, jobs = map(int, args.job.split("/"))
    sources = training_sources(args.audio, args.hold_out)
    check_unchanged(sources, args.work / "clips.sha256")
    for folder in ("clips", "narrow", "wide"):
        (args.work / folder).mkdir(parents=True, exist_ok=True)
    for first in range(0, len(sources), SHARD_CLIPS)[job - 1 :: jobs]:
        name = f"{first // SHARD_CLIPS:05}.npy"
        if not (args.work / "wide" / name).exists():
            shard = sources[first : first + SHARD_CLIPS]
            write_pool(args.work / "clips" / name, (label(read_audio(source, RATE)) for source in shard))
            pieces = [piece for source in shard for piece in pieces_of(source)]
            write_pool(args.work / "narrow" / name, (piece.samples for piece in pieces))
            write_pool(args.work / "wide" / name, (np.asarray(piece.wide) for piece in pieces))
    log(f"{len(sources)} clips in all")


if __name__ == "__main__":
    main()
