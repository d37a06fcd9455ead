"""The parts of real_world.py that feed streams."""

import time
import tracemalloc

import numpy as np
from scipy.signal import butter, sosfilt

from pylid.corpora.channels import in_a_room
from pylid.io.audio import gsm_round_trip
from tests.benchmarks.speech_or_not import excerpt, read_all
from tests.signals import RATE, noise, silence

THRESHOLDS = 0.7, 0.9, 0.99
CALLS, LONGEST_SECONDS = 20, 30


def levelled(clip):
    return (0.04 * clip / clip.std()).astype(np.float32)


def first_answer(stream, samples):
    """The first final look at audio that comes in chunks of a second, or None."""
    looks = (
        look for at in range(0, len(samples), RATE) for look in stream.looks(samples[at : at + RATE], False)
    )
    return next(looks, None)


def stopping(trial):
    """A stream has all of a speaker's clips. One that never answers serves for every threshold."""
    outcomes, at_end = {threshold: [] for threshold in THRESHOLDS}, []
    speakers = dict.fromkeys(zip(trial.labels, trial.speakers, strict=True))
    for label, speaker in speakers:
        own = np.flatnonzero((trial.labels == label) & (trial.speakers == speaker))
        clip = np.concatenate([trial.clips[at] for at in own])[: LONGEST_SECONDS * RATE]
        stream = trial.model.stream(RATE, min_speech=60, max_speech=60, **trial.options)
        looks = [look for look in stream.looks(clip) if look.answer.speech_seconds >= 1]
        for threshold, rows in outcomes.items():
            sure = [look for look in looks if look.answer.probability >= threshold]
            rows += [(look.seconds, look.answer.language == label) for look in sure[:1]]
        at_end.append(stream.answer().language != label)
    print(
        "| threshold | answered before the audio ends | after, median s | right, of those |\n|---|--:|--:|--:|"
    )
    for threshold, rows in outcomes.items():
        seconds, right = np.transpose(rows or [(np.nan, np.nan)])
        share = len(rows) / len(speakers)
        print(f"| {threshold} | {share:.1%} | {np.median(seconds):.1f} | {right.mean():.1%} |")
    print(f"error at the end: {np.mean(at_end):.1%} of {len(at_end)}")


def hold(trial):
    """The same callers after five minutes on hold; and what one stream costs over an hour of it."""
    music, random = np.concatenate(read_all(trial.args.music)), np.random.default_rng(0)
    chosen = random.choice(len(trial.clips), CALLS, replace=False)
    waits = {
        "nothing": lambda: silence(0),
        "5 minutes of a quiet line": lambda: noise(300, 0.0005),
        "5 minutes of music": lambda: levelled(excerpt(music, 300 * RATE, random)),
    }
    print("| before the caller | answered during it | answered after | right | median s after the wait |")
    print("|---|--:|--:|--:|--:|")
    for name, make in waits.items():
        delays, right = [], 0
        for at in chosen:
            wait, stream = make(), trial.model.stream(RATE, **trial.options)
            if look := first_answer(stream, np.r_[wait, levelled(trial.clips[at])]):
                delays.append(look.seconds - len(wait) / RATE)
                right += look.answer.language == trial.labels[at]
        later = [each for each in delays if each > 0]
        print(f"| {name} | {len(delays) - len(later)} | {len(later)} | {right} | {np.median(later):.1f} |")
    stream, began, held = trial.model.stream(RATE, **trial.options), time.process_time(), []
    tracemalloc.start()
    for _ in range(60):
        stream.feed(excerpt(music, 60 * RATE, random))
        stream.feed(silence(0.5))
        held.append(tracemalloc.get_traced_memory()[0] / 1e6)
    tracemalloc.stop()
    print(
        f"an hour of music: {time.process_time() - began:.0f} processor seconds under tracemalloc, "
        f"{held[0]:.1f} MB after a minute and {held[-1]:.1f} at the end, "
        f"{stream.answer().speech_seconds:.1f} s taken for speech"
    )


def echo_of(prompt, decibels, is_rough, random):
    """20 to 400 ms late. A rough path has a narrow band and a room."""
    heard = prompt
    if is_rough:
        heard = in_a_room(sosfilt(butter(2, [500, 2600], "band", fs=RATE, output="sos"), prompt), random)
    late = np.r_[silence(random.uniform(0.02, 0.4)), heard][: len(prompt)]
    return late * prompt.std() / late.std() * 10 ** (-decibels / 20)


def echo(trial):
    """A prompt of two clips in another language plays, and then the caller speaks."""
    print(
        "| echo | sides given | answered before the caller | right | `identify` right |\n|---|---|--:|--:|--:|"
    )
    for name, decibels, is_rough in (("none", 200, 0), ("30 dB down", 30, 0), ("15 dB, a room, GSM", 15, 1)):
        random, counts = np.random.default_rng(0), np.zeros((2, 3), int)
        for at in random.choice(len(trial.clips), 3 * CALLS, replace=False):
            others = random.choice(np.flatnonzero(trial.labels != trial.labels[at]), 2)
            prompt = np.concatenate([levelled(trial.clips[each]) for each in others])
            far = np.r_[prompt, 0 * trial.clips[at]]
            near = np.r_[0 * prompt, levelled(trial.clips[at])] + echo_of(far, decibels, is_rough, random)
            near = np.float32(near + 0.0002 * random.standard_normal(len(near)))
            near = gsm_round_trip(near) if is_rough else near
            for row, audio in zip(counts, (near[:, None], np.c_[near, far]), strict=True):
                stream = trial.model.stream(RATE, channel=0, **trial.options)
                look = first_answer(stream, audio) or stream.end()
                whole = trial.model.identify(audio, RATE, channel=0, **trial.options)
                answers = look.answer.language, whole.language
                row += [look.seconds <= len(prompt) / RATE, *(each == trial.labels[at] for each in answers)]
        for sides, row in zip(("one", "both"), counts, strict=True):
            print(f"| {name} | {sides} |", " | ".join(map(str, row)), f"| of {3 * CALLS}")


def following(trial):
    """Calls whose language changes after every third clip, and calls in one language."""
    order = np.argsort(trial.labels, kind="stable")
    turns = [turn for turn in order[: len(order) // 3 * 3].reshape(-1, 3) if len({*trial.labels[turn]}) == 1]
    shuffled = np.random.default_rng(0).permutation(turns)
    kinds = {
        "a turn every three clips": [
            each.ravel() for each in np.array_split(shuffled, max(len(turns) // 8, 1))
        ],
        "one language": [np.flatnonzero(trial.labels == label) for label in np.unique(trial.labels)],
    }
    print("| calls | minutes | changes | found | after, median s | changes reported | right |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, calls in kinds.items():
        minutes, changes, delays, right = 0, 0, [], []
        for call in calls:
            stream, labels = trial.model.stream(RATE, follow=True, **trial.options), trial.labels[call]
            looks = [look for at in call for look in stream.looks(levelled(trial.clips[at]), False)]
            starts = np.cumsum([0, *(len(trial.clips[at]) / RATE for at in call)])
            firsts = [0, *np.flatnonzero(labels[1:] != labels[:-1]) + 1]
            minutes, changes = minutes + starts[-1] / 60, changes + len(firsts) - 1
            found = {}
            for look in looks[1:]:  # each is judged by what was spoken in the second before it
                turn = firsts[np.searchsorted(starts[firsts], look.seconds - 1, "right") - 1]
                right.append(look.answer.language == labels[turn])
                if right[-1] and turn:
                    found.setdefault(turn, look.seconds - starts[turn])
            delays += found.values()
        cells = (
            f"{minutes:.0f}",
            changes,
            len(delays),
            f"{np.median(delays or [np.nan]):.1f}",
            len(right),
            sum(right),
        )
        print(f"| {name} |", " | ".join(map(str, cells)), "|")
