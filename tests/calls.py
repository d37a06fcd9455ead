"""Synthetic calls in the toy languages."""

import io

import numpy as np
import soundfile

from tests import toy
from tests.signals import RATE, noise, silence


def encoded(samples, form="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE, subtype, format=form)
    return file.getvalue()


def talk(language, seed, sentences=3):
    return np.concatenate([toy.clip(language, seed + number, 2.5) for number in range(sentences)])


def with_echo(prompt, caller, decibels=30, delay=0.12):
    """The caller's side, on which the prompt echoes before the caller speaks, and then the prompt's side."""
    far = np.r_[prompt, 0 * caller]
    echo = np.r_[silence(delay), far][: len(far)] * 10 ** (-decibels / 20)
    return np.c_[np.r_[0 * prompt, caller] + echo + noise(len(far) / RATE + 1, 2e-5)[: len(far)], far]
