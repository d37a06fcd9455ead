"""End-pointing by a phone recogniser, as Burget does: every phone is speech, and silence is not."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from pylid.frontend.cepstral import Cepstral
from pylid.frontend.endpoint import LONGEST_PAUSE, MARGIN, detect_speech
from pylid.frontend.speech import HOP, SPEECH_RMS, Speech, runs, select_speech
from pylid.hmm.recogniser import Recogniser

REACH = 30  # frames beyond the first guess in which the recogniser may find speech


def _widen(flags: np.ndarray, frames: int) -> np.ndarray:
    wider = flags.copy()
    for start, end in runs(flags).tolist():
        wider[max(start - frames, 0) : end + frames] = True
    return wider


@dataclass(frozen=True)
class PhoneEndpointer:
    """The recogniser was trained on speech and the pauses inside it, normalised over that speech.

    So a first guess by level supplies the normalisation, and keeps away sounds that it was not trained on.
    """

    recogniser: Recogniser
    front_end: Cepstral

    def __post_init__(self) -> None:
        if self.recogniser.gmms.dimension != self.front_end.dimension:
            raise ValueError("the end-pointer's recogniser does not fit its features")

    @functools.cached_property
    def _plain_front_end(self) -> Cepstral:
        return replace(self.front_end, vtln=None, normalise=False)

    def detect(self, samples: np.ndarray) -> np.ndarray:
        guess = detect_speech(samples)
        if not guess.any():
            return guess
        candidates = _widen(guess, REACH)
        path = self.recogniser.recognise(
            self._features(select_speech(samples, candidates), guess[candidates])
        )
        voiced = np.zeros_like(guess)
        voiced[candidates] = path.states % path.phone_count > 0
        for start, end in runs(~voiced).tolist():
            voiced[start:end] = start > 0 and end < len(voiced) and end - start <= LONGEST_PAUSE
        return _widen(voiced, MARGIN)

    def _features(self, sound: Speech, is_speech: np.ndarray) -> np.ndarray:
        power = sound.samples.reshape(-1, HOP)[is_speech].var(axis=1).mean()
        samples = sound.samples * np.float32(SPEECH_RMS / np.sqrt(power + 1e-20))
        frames = self._plain_front_end.extract(replace(sound, samples=samples))
        if not self.front_end.normalise:
            return frames
        return (frames - frames[is_speech].mean(axis=0)) / (frames[is_speech].std(axis=0) + 1e-6)
