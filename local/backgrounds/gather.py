"""Encode labelled clips for a background. Each gives three rows: its first window, a short excerpt in the other
bandwidth, and that excerpt through a simulated room or telephone.

Of a list with splits only train is used.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from distil.conditions import at_level, coloured_noise, decibels, through_a_codec
from distil.gather import places

from pylid.corpora.channels import CHANNELS, in_a_room, transmit
from pylid.corpora.clips import speakers_in_turn
from pylid.corpora.excerpts import excerpts
from pylid.corpora.reading import read_corpus
from pylid.data import store
from pylid.data.endpointers import built_in_endpointer
from pylid.files import atomic_write
from pylid.frontend.encoder import EncoderFeatures
from pylid.frontend.frontend import Frontend
from pylid.frontend.speech import SPEECH_RMS, Speech
from pylid.hashing import stable_hash
from pylid.io.audio import read_audio
from pylid.io.resample import Resampler
from pylid.progress import log, progress
from pylid.rates import FRAMES_PER_SECOND, RATE, WIDE_RATE

LONGEST_FRAMES = 10 * FRAMES_PER_SECOND


def by_telephone(speech: Speech, samples: np.ndarray) -> Speech:
    return replace(speech, samples=samples, wide=Resampler(RATE, WIDE_RATE).push(samples, last=True))


def degraded(samples: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if random.random() < 0.5:
        samples = in_a_room(samples, random)
    if random.random() < 0.5:
        samples = transmit(samples, CHANNELS[random.choice(list(CHANNELS))], random, random)
    else:
        noise = at_level(coloured_noise(len(samples), random), SPEECH_RMS * decibels(random.uniform(-30, -8)))
        samples = through_a_codec(samples + noise, random)
    return at_level(samples.astype(np.float32), SPEECH_RMS)


def versions(speech: Speech, random: np.random.Generator) -> list[Speech]:
    whole = speech.cut(0, min(speech.frames, LONGEST_FRAMES))
    (excerpt,) = excerpts(whole, 1)
    if random.random() < 0.5:
        whole = by_telephone(whole, whole.samples)
    else:
        excerpt = by_telephone(excerpt, excerpt.samples)
    return [whole, excerpt, by_telephone(excerpt, degraded(excerpt.samples, random))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", default="1/1", help="I/N")
    parser.add_argument("--clips", type=int, default=24, help="the most of a language")
    parser.add_argument("--hold-out", default="", help="languages to leave out, with commas between")
    parser.add_argument("extractor")
    parser.add_argument("lists", type=places)
    parser.add_argument("rows", type=Path)
    args = parser.parse_args()
    job, jobs = map(int, args.job.split("/"))
    extractor, frontend = store.load(args.extractor, EncoderFeatures), Frontend(built_in_endpointer(), {})
    clips = [clip for place in args.lists for clip in read_corpus(place) if clip.split in ("", "train")]
    clips = [
        clip for clip in speakers_in_turn(clips, args.clips) if clip.language not in args.hold_out.split(",")
    ]
    clips = clips[job - 1 :: jobs]
    found = []
    for clip in progress(clips, "clips", len(clips)):
        speech = frontend.speech(read_audio(clip.source, RATE), read_audio(clip.source, WIDE_RATE))
        if speech.frames >= FRAMES_PER_SECOND:
            three = versions(speech, np.random.default_rng(stable_hash(Path(clip.source.location).name)))
            rows = np.array([extractor.extract(each)[0] for each in three], np.float16)
            found.append((clip.language, clip.origin, [each.seconds for each in three], rows))
    languages, origins, seconds, rows = map(np.array, zip(*found, strict=True))
    with atomic_write(args.rows) as file:
        np.savez(file, languages=languages, origins=origins, seconds=seconds, rows=rows)
    log(f"{len(found)} clips")
