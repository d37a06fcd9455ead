"""Train the speech detector on scenes that join and mix speech with music and other sounds.

A clip's labels are the level-based end-pointer's decisions on the clip alone.
"""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from distil import conditions, synthetic
from distil.conditions import Backgrounds, at_level, decibels
from distil.gather import label
from distil.pool import read_pools, shards, write_pool
from distil.student import Student, train
from pylid.corpora.channels import in_a_room
from pylid.data import store
from pylid.frontend.detector import SpeechDetector, against_local_level
from pylid.frontend.filterbank import BANDS, log_mel
from pylid.frontend.speech import HOP
from pylid.nets.convnet import STRIDE
from pylid.rates import RATE

WIDTH, HIDDEN = 128, 192
DILATIONS = 1, 1, 2, 2, 3
ROWS, ROW_FRAMES = 16, 1024
LEARNING_RATE = 4e-3
THRESHOLD, EVIDENCE = -1.0, 60.0  # chosen on dev speech, and on sounds that training never used
SYNTHETIC_SOUNDS = 800  # of each kind

Labelled = tuple[np.ndarray, np.ndarray]  # samples, and for each of them whether it is speech


class Scenes:
    def __init__(self, work: Path) -> None:
        self.backgrounds, self.clips = Backgrounds(work), read_pools(shards(work / "clips"))
        pieces = read_pools(shards(work / "narrow"))

        def piece(random: Generator) -> np.ndarray:
            return pieces[random.integers(len(pieces))].astype(np.float32)

        def pool(
            name: str, make: Callable[[Generator], np.ndarray], is_speech: bool = False
        ) -> list[np.ndarray]:
            if not (work / f"{name}.npy").exists():
                sounds: Iterator[np.ndarray] = (
                    make(np.random.default_rng(n)) for n in range(SYNTHETIC_SOUNDS)
                )
                write_pool(
                    work / name, (label(each) if is_speech else at_level(each, 0.1) for each in sounds)
                )
            return read_pools([work / name])

        self.synthetic_speech = [
            *pool("espeak", synthetic.synthesiser_speech, True),
            *pool("formants", synthetic.formant_speech, True),
            *pool("whispers", lambda random: synthetic.whispering(piece(random), random), True)[::3],
            *pool("revoiced", lambda random: synthetic.revoiced_speech(piece(random), random), True),
        ]
        self.words = pool("words", lambda random: synthetic.word(piece(random), random), True)
        self.singing = pool("singing", lambda random: synthetic.singing(piece(random), random))
        self.songs, self.calls, self.knocks = (
            read_pools([work / name]) for name in ("songs", "calls", "noise")
        )
        self.cries = pool("cries", synthetic.cries)
        self.others = [
            *pool("solos", synthetic.solo),
            *pool("tones", synthetic.tones),
            *pool("machines", synthetic.machine),
            *pool("textures", synthetic.texture),
        ]

    def batch(self, random: Generator) -> tuple[np.ndarray, np.ndarray]:
        mel, labels = zip(*(self._row(random) for _ in range(ROWS)), strict=True)
        return np.stack(mel), np.stack(labels).reshape(ROWS, -1, STRIDE)

    def _row(self, random: Generator) -> tuple[np.ndarray, np.ndarray]:
        parts, length = list[Labelled](), ROW_FRAMES * HOP
        is_brief = random.random() < 0.2  # short clips have few frames, so they get rows of their own
        while sum(len(samples) for samples, _ in parts) < length:
            seconds = random.uniform(0.35, 1) if is_brief or random.random() < 0.2 else random.uniform(1, 5.5)
            other = self._call if random.random() < (0.8 if is_brief else 0.1) else self._other
            make = self._speech if random.random() < (0.55 if is_brief else 0.47) else other
            samples, labels = make(random, int(seconds * RATE))
            is_alone = is_brief or random.random() < 0.2  # as a clip is
            pauses = random.integers(RATE, size=2) if is_alone else (0, random.choice([0, 0, RATE // 5]))
            gain = np.float32(decibels(random.uniform(-12, 12)))
            parts.append((np.pad(samples * gain, pauses), np.pad(labels, pauses)))
        samples, labels = (np.concatenate(part)[:length] for part in zip(*parts, strict=True))
        if random.random() < 0.3:
            samples = samples + at_level(
                conditions.coloured_noise(length, random), decibels(random.uniform(-55, -20))
            )
        mel = log_mel(conditions.through_a_codec(samples, random, 0.05) * np.float32(0.02), 0.0)
        mel += conditions.handset_log_gains(random)
        against_local_level(mel)
        return mel, labels[HOP // 2 :: HOP]

    def _speech(self, random: Generator, length: int) -> Labelled:
        clips = self.synthetic_speech if random.random() < 0.15 else self.clips
        if length < RATE and random.random() < 0.2:
            clips = self.words
        both = clips[random.integers(len(clips))]
        start = random.integers(max(len(both) - length, 0) + 1)
        samples, labels = both[start : start + length].T.astype(np.float32)
        if random.random() < 0.4:
            factor = random.uniform(0.85, 1.35)  # up to a child's voice
            samples, labels = _faster(samples, factor), _faster(labels, factor)
        samples = samples / np.float32(both[::7, 0].astype(np.float32).std() + 1e-6)
        if random.random() < 0.2:
            samples = in_a_room(samples, random)
        draw = random.random()
        if draw < 0.55:  # the background may begin before the speech, and go on after it
            edges = (random.random(2) < 0.5) * random.integers(RATE * 3 // 2, size=2)
            samples, labels = np.pad(samples, edges), np.pad(labels, edges)
            if draw < 0.25:
                behind, snr = self.backgrounds.music(len(samples), random), random.uniform(0, 20)
            elif draw < 0.4:
                behind, snr = self._other(random, len(samples))[0], random.uniform(2, 22)
            else:
                behind, snr = conditions.coloured_noise(len(samples), random), random.uniform(-4, 20)
            samples = samples + at_level(behind, decibels(-snr))
        return samples, labels

    def _call(self, random: Generator, length: int) -> Labelled:
        """A cry or a knock from its start, which is what a single word is most easily taken for."""
        sounds = [self.calls, self.calls, self.cries, self.knocks][random.integers(4)] or self.cries
        factor = np.exp(random.uniform(-0.7, 0.4))
        sound = sounds[random.integers(len(sounds))][: int(length * factor)].astype(np.float32)
        sound = np.pad(_faster(sound, factor), (0, RATE // 5))
        if random.random() < 0.5:
            sound = in_a_room(sound, random)
        hiss = at_level(conditions.coloured_noise(len(sound), random), decibels(random.uniform(-60, -15)))
        return at_level(sound, 1) + hiss, np.zeros(len(sound), np.float32)

    def _other(self, random: Generator, length: int) -> Labelled:
        factor, draw = np.exp(random.uniform(-0.45, 0.45)) if random.random() < 0.6 else 1.0, random.random()
        needed = int(length * factor) + 2
        if draw < 0.22:
            sound = self.backgrounds.music(needed, random)
        elif draw < 0.29:
            sound = conditions.draw_sound(self.songs, needed, random)
        elif draw < 0.44:
            sound = self.backgrounds.noise(needed, random)
        elif draw < 0.6:
            sound = conditions.draw_sound(self.calls, needed, random)
        elif draw < 0.7:
            sound = conditions.draw_sound(self.cries, needed, random)
        elif draw < 0.85:
            sound = conditions.draw_sound(self.others, needed, random)
        else:
            sound, factor = at_level(conditions.draw_sound(self.singing, length, random), 1), 1.0
            if random.random() < 0.7:
                sound += at_level(self.backgrounds.music(length, random), decibels(random.uniform(-12, 4)))
        sound = _faster(sound, factor)[:length]
        if random.random() < 0.25:
            sound = in_a_room(sound, random)
        return at_level(sound, 1), np.zeros(length, np.float32)


def _faster(samples: np.ndarray, factor: float) -> np.ndarray:
    if factor == 1:
        return samples
    places = np.arange(0, len(samples), factor)
    return np.interp(places, np.arange(len(samples)), samples).astype(np.float32)


def make_student() -> Student:
    torch.manual_seed(0)
    return Student(BANDS, WIDTH, HIDDEN, DILATIONS, {len(DILATIONS): STRIDE})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("work", type=Path)
    args = parser.parse_args()
    student, loss = make_student(), torch.nn.functional.binary_cross_entropy_with_logits
    train(student, Scenes(args.work).batch, loss, args.steps, LEARNING_RATE, args.work / "detector.pt")
    detector = SpeechDetector(student.rounded(*student.last_head()), THRESHOLD, EVIDENCE)
    store.save(args.work / "detector.mdl", detector)


if __name__ == "__main__":
    main()
