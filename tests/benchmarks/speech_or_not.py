"""What each end-pointer calls speech: the learnt one, the level-based one and, if it is installed, Silero.

python -m tests.benchmarks.speech_or_not sounds FOLDER...    the share of each folder's time
python -m tests.benchmarks.speech_or_not speech LIST MUSIC   what is kept of the list's test clips
python -m tests.benchmarks.speech_or_not after LIST MUSIC    what 30 s of music before each of them changes
python -m tests.benchmarks.speech_or_not errors LIST MUSIC MODEL   the model's error on them, after music too
python -m tests.benchmarks.speech_or_not speed AUDIO         processor time on audio that is in memory
"""

import argparse
import importlib.util
import time
from dataclasses import replace

import numpy as np

import pylid
from pylid.corpora.reading import find_audio, read_corpus
from pylid.data.endpointers import KINDS, built_in_endpointer
from pylid.frontend.endpoint import detect_speech
from pylid.frontend.speech import HOP
from pylid.io.audio import gsm_round_trip, read_audio
from pylid.rates import RATE

MUSIC_SECONDS = 30


def endpointers():
    found = {kind: built_in_endpointer(kind) for kind in KINDS}
    if importlib.util.find_spec("silero_vad"):
        from tests.benchmarks.silero_peer import Silero

        found["Silero"] = Silero()
    return found


def read_all(place):
    return [read_audio(source, RATE) for _, source in find_audio(str(place))]


def read_test_clips(corpus, step=1):
    clips = [clip for clip in read_corpus(str(corpus)) if clip.split == "test"][::step]
    return [read_audio(clip.source, RATE) for clip in clips], [clip.language for clip in clips]


def share_called_speech(endpointer, sounds):
    return np.concatenate([endpointer.detect(sound) for sound in sounds]).mean()


def excerpt(sound, length, random):
    return sound[random.integers(len(sound) - length) :][:length]


def conditions(clips, music):
    """By name, pairs of a clip and its speech: what the level-based end-pointer finds there and in the clean clip."""
    random, made = np.random.default_rng(0), {}
    for clip in clips:
        voiced = detect_speech(clip)
        if not voiced.any():
            continue
        level = clip[: len(voiced) * HOP].reshape(-1, HOP)[voiced].std()
        hiss, tune = random.standard_normal(len(clip), np.float32), excerpt(music, len(clip), random)
        versions = {
            "as it is": clip,
            "40 dB down, in 16 bits": np.round(clip * 0.01 * 2**15) / 2**15,
            "through GSM": gsm_round_trip(clip)[: len(clip)],
            "white noise 10 dB under": clip + hiss * level / 10**0.5,
            "white noise as loud": clip + hiss * level,
            "music 10 dB under": clip + tune / tune.std() * level / 10**0.5,
            "music as loud": clip + tune / tune.std() * level,
        }
        for name, version in versions.items():
            made.setdefault(name, []).append((version, voiced & detect_speech(version)))
        half = clip[max(abs(clip).argmax() - RATE // 4, 0) :][: RATE // 2]
        made.setdefault("the loudest half second", []).append((half, detect_speech(half)))
    return {name: [pair for pair in pairs if pair[1].any()] for name, pairs in made.items()}


def kept(endpointer, pairs):
    """The share of the speech's frames that are found, and how many clips have none found."""
    found = [endpointer.detect(clip)[voiced] for clip, voiced in pairs]
    return np.concatenate(found).mean(), sum(not each.any() for each in found)


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def sounds(*folders):
    peers = endpointers()
    print_row("sounds", "minutes", *peers)
    for folder in folders:
        audio = read_all(folder)
        shares = (f"{share_called_speech(each, audio):.1%}" for each in peers.values())
        print_row(folder, f"{sum(map(len, audio)) / RATE / 60:.0f}", *shares)


def speech(corpus, music):
    peers = {name: each for name, each in endpointers().items() if name != "level"}
    print_row(
        "speech", "clips", *(f"{name}: {what}" for name in peers for what in ("frames kept", "clips lost"))
    )
    for name, pairs in conditions(read_test_clips(corpus, 2)[0], np.concatenate(read_all(music))).items():
        results = [kept(each, pairs) for each in peers.values()]
        print_row(name, len(pairs), *(cell for share, lost in results for cell in (f"{share:.1%}", lost)))


def after(corpus, music):
    clips, tunes = read_test_clips(corpus, 2)[0], np.concatenate(read_all(music))
    print_row("end-pointer", "music taken, ms a clip", "clips with over 0.2 s of it", "frames changed")
    for kind in KINDS:
        endpointer, random, taken, changed, found = (
            built_in_endpointer(kind),
            np.random.default_rng(0),
            [],
            0,
            0,
        )
        for clip in clips:
            alone = endpointer.detect(clip)
            held = endpointer.detect(np.r_[excerpt(tunes, MUSIC_SECONDS * RATE, random), clip])
            taken.append(held[: -len(alone)].sum() * HOP / RATE)
            changed, found = changed + (held[-len(alone) :] != alone).sum(), found + alone.sum()
        shares = np.mean(np.array(taken) > 0.2), changed / found
        print_row(kind, f"{1000 * np.mean(taken):.0f}", *(f"{share:.1%}" for share in shares))


def errors(corpus, music, path):
    (clips, languages), tunes = read_test_clips(corpus), np.concatenate(read_all(music))
    model = pylid.load(path)
    print_row("end-pointer", "error", f"after {MUSIC_SECONDS} s of music")
    for kind in KINDS:
        changed = replace(model, frontend=replace(model.frontend, endpointer=built_in_endpointer(kind)))
        random = np.random.default_rng(0)
        held = (np.r_[excerpt(tunes, MUSIC_SECONDS * RATE, random), clip] for clip in clips)
        answers = ([changed.identify(clip, RATE).language for clip in each] for each in (clips, held))
        print_row(kind, *(f"{np.mean(np.array(each) != languages):.1%}" for each in answers))


def speed(audio):
    """They take turns, and each one's best of three counts."""
    clips, peers, best = read_all(audio), endpointers(), {}
    for name, endpointer in [*peers.items()] * 3:
        began = time.process_time()
        share_called_speech(endpointer, clips)
        best[name] = min(time.process_time() - began, best.get(name, np.inf))
    print_row("end-pointer", "ms a second of audio", "time over the learnt one's")
    for name, seconds in best.items():
        print_row(
            name, f"{1000 * seconds * RATE / sum(map(len, clips)):.3f}", f"{seconds / best['learnt']:.1f}"
        )


if __name__ == "__main__":
    modes = {mode.__name__: mode for mode in (sounds, speech, after, errors, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=modes)
    parser.add_argument("paths", nargs="+")
    args = parser.parse_args()
    modes[args.mode](*args.paths)
