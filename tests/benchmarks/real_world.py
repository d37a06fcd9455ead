"""How a model holds up in use: calibration, out-of-set clips, streams, timelines and other recordings.

python -m tests.benchmarks.real_world [--system NAME] [--corpora rare6] [--split dev] [--every N] MODEL [PART...]
"""

import argparse
import itertools
import os
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

import pylid
from pylid.backend.metrics import calibration_error
from pylid.backend.posteriors import log_posteriors
from pylid.corpora.reading import read_corpus
from pylid.frontend.endpoint import detect_speech
from pylid.frontend.speech import HOP
from pylid.io.audio import gsm_round_trip, read_audio
from tests.benchmarks import live, timelines
from tests.benchmarks.speech_or_not import excerpt, read_all
from tests.signals import NOT_SPEECH, RATE, noise, silence


class Trial:
    def __init__(self, args):
        self.model, self.args = pylid.load(args.model), args
        self.options = {"system": args.system, "languages": args.languages, "cascade": args.cascade}
        labels, clips, speakers = zip(*map(self.read, args.corpora.split(",")), strict=True)
        labels, clips = np.concatenate(labels), list(itertools.chain(*clips))
        kept = np.isin(labels, self.model.languages) | args.unknown
        self.clips = list(itertools.compress(clips, kept))
        self.speakers = np.concatenate(speakers)[kept]
        self.labels = np.where(np.isin(labels, self.model.languages), labels, "unknown")[kept]
        self.options |= {"unknown": True} if args.unknown else {}

    def read(self, name):
        is_path = name.endswith(".tsv")
        corpus = read_corpus(name if is_path else Path(os.environ["PYLID_SHARED"], f"speech/{name}.tsv"))
        chosen = [clip for clip in corpus if clip.split == self.args.split][:: self.args.every]
        audio = [read_audio(clip.source, RATE) for clip in chosen]
        return np.array([clip.language for clip in chosen]), audio, [clip.speaker for clip in chosen]

    def ask(self, clips, **options):
        return [self.model.identify(clip, RATE, **self.options | options) for clip in clips]


def languages(answers):
    return np.array([answer.language for answer in answers])


def calibration(trial):
    print("| audio | no speech yet | error | calibration error | the same if perfect, 95% limit |")
    print("|---|--:|--:|--:|--:|")
    rng, known = np.random.default_rng(0), trial.model.languages
    for seconds in (1, 2, 3, 5, None):
        answers = trial.ask(clip[: seconds and seconds * RATE] for clip in trial.clips)
        spoken = languages(answers) != "none"
        scores = np.log([[max(each.probabilities[name], 1e-300) for name in known] for each in answers])[
            spoken
        ]
        truth = np.array([known.index(label) for label in trial.labels[spoken]])
        drawn = [
            calibration_error(scores, (log_posteriors(scores) + rng.gumbel(size=scores.shape)).argmax(axis=1))
            for _ in range(200)
        ]
        shares = (
            1 - spoken.mean(),
            np.mean(languages(answers) != trial.labels),
            calibration_error(scores, truth),
            np.quantile(drawn, 0.95),
        )
        print(
            f"| {f'first {seconds} s' if seconds else 'whole clip'} |",
            *(f"{100 * share:.1f} |" for share in shares),
        )


def out_of_set(trial):
    own, others = (
        languages(trial.ask(clips, unknown=True)) for clips in (trial.clips, trial.read("rare6")[1])
    )
    named = own != "unknown"
    print(
        f"unknown: {np.mean(others == 'unknown'):.1%} of rare6's clips and {1 - named.mean():.1%} of open12's;",
        end=" ",
    )
    print(f"error among those named {np.mean(own[named] != trial.labels[named]):.1%}")


def resaved(clip, rate, form, subtype, gain=1.0):
    with tempfile.NamedTemporaryFile() as file:
        soundfile.write(
            file.name,
            gain * soxr.resample(clip / max(abs(clip).max(), 1e-9) / 2, RATE, rate),
            rate,
            subtype,
            format=form,
        )
        return read_audio(pylid.io.audio.Source(file.name), RATE)


def saving(trial):
    def around(other):
        return lambda clip: np.concatenate([other, silence(0.2137), clip, silence(0.2), other])

    music, rng = np.concatenate(read_all(trial.args.music)), np.random.default_rng(0)

    def over_music(clip):
        tune, speech = excerpt(music, len(clip), rng), np.repeat(detect_speech(clip), HOP)
        level = clip[: len(speech)][speech].std() if speech.any() else clip.std()
        return clip + tune * level / max(tune.std(), 1e-9) / 10**0.5

    changes = {
        "44.1 kHz FLAC, 40 dB quieter": lambda clip: resaved(clip, 44100, "FLAC", "PCM_24", 0.01),
        "mu-law": lambda clip: resaved(clip, RATE, "WAV", "ULAW"),
        "MP3": lambda clip: resaved(clip, 22050, "MP3", None),
        "GSM": lambda clip: gsm_round_trip(clip / max(abs(clip).max(), 1e-9) / 2),
        "music 10 dB under the speech": over_music,
        "after 30 s of music": lambda clip: np.concatenate([excerpt(music, 30 * RATE, rng), clip]),
        "silence around": around(silence(3)),
        "noise around": around(noise(3)),
        "ringing around": around(NOT_SPEECH["British ringing"]),
        "keys around": around(NOT_SPEECH["keys"]),
    }
    plain = trial.ask(trial.clips)
    sure = np.array([each.probability > 0.7 for each in plain])
    print("| change | error | same answer | same, if over 0.7 before |\n|---|--:|--:|--:|")
    print(f"| none | {np.mean(languages(plain) != trial.labels):.1%} | | |")
    for name, change in changes.items():
        answers = languages(trial.ask(map(change, trial.clips)))
        same = answers == languages(plain)
        print(
            f"| {name} | {np.mean(answers != trial.labels):.1%} | {same.mean():.1%} | {same[sure].mean():.1%} |",
            flush=True,
        )


PARTS = {
    part.__name__: part
    for part in (
        calibration,
        out_of_set,
        live.stopping,
        live.hold,
        live.echo,
        live.following,
        timelines.timelines,
        saving,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--system")
    parser.add_argument("--languages")
    parser.add_argument("--cascade", choices=["auto"])
    parser.add_argument(
        "--unknown", action="store_true", help="keep the clips in languages that the model lacks"
    )
    parser.add_argument("--corpora", default="open12", help="such as open12,rare6, or the path of a .tsv")
    parser.add_argument("--split", default="test")
    parser.add_argument("--every", type=int, default=1, help="use one clip in this many")
    parser.add_argument("--music", default="/usr/share/asterisk/moh", help="a folder of it")
    parser.add_argument("model")
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    arguments = parser.parse_intermixed_args()
    shared_trial = Trial(arguments)
    for part in arguments.parts or PARTS:
        PARTS[part](shared_trial)
        print(flush=True)
