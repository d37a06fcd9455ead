"""End-pointing by a small network that has learnt to tell speech from music and other sounds.

It sees each moment against the loudest sound within a second of it, so a clip's level does not matter, and
what lies outside the clip counts as silence.
"""

from dataclasses import dataclass

import numpy as np

from pylid.frontend.anchoring import judge_from_peak, next_stretch
from pylid.frontend.endpoint import detect_speech
from pylid.frontend.filterbank import BANDS, log_mel
from pylid.frontend.speech import FRAMING, HOP, LEAD, anchoring_shift
from pylid.native import simd
from pylid.native.kernel import kernel
from pylid.native.simd import LANES, load, store
from pylid.nets.convnet import STRIDE, ConvNet

LEVEL_REACH = 25  # of the network's frames, to each side
RANGE = 12.0  # nats under the level; 52 dB
SILENCE = -4.0  # the lowest level, well under 16-bit rounding
CHUNK = 3000  # of the network's frames at a time: two minutes
LONGEST_PAUSE, SHORTEST_SOUND, SHORTEST_SPEECH = 20, 4, 20  # in frames of 10 ms
ECHO_RANGE = 7.0  # nats; a segment this far (30 dB) under the clip's speech is an echo or another room
WORD, SENTENCE = 60, 300  # frames of sound in a clip: no evidence is asked of one, and all of it of the other
BRIEF_CLIP = (
    80  # frames. So little cannot tell a syllable from a note, and the level-based end-pointer has a say
)


@dataclass(frozen=True)
class SpeechDetector:
    network: ConvNet  # its first STRIDE outputs are the log odds of speech in each of its input frames
    threshold: float  # the log odds above which a frame may be speech
    evidence: float  # what a segment's log odds must add up to, over its frames that are above 0

    def __post_init__(self) -> None:
        if self.network.bands != BANDS:
            raise ValueError("the detector's network takes other features")

    def detect(self, samples: np.ndarray) -> np.ndarray:
        voiced = judge_from_peak(self._judge, samples)
        return detect_speech(samples) if len(voiced) < BRIEF_CLIP and not voiced.any() else voiced

    def _judge(self, samples: np.ndarray, anchor: int) -> np.ndarray:
        return self.decide(*self.log_odds(samples, anchor))

    def log_odds(self, samples: np.ndarray, anchor: int) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's log odds of speech, and the log energy of its loudest band."""
        shift, frames = anchoring_shift(anchor - LEAD), FRAMING.count_frames(len(samples))
        phase = (anchor - LEAD - shift) // HOP % STRIDE  # so the network's frames follow the anchor too
        margin = (self.network.reach + LEVEL_REACH) * STRIDE
        odds, levels = np.empty((2, frames), np.float32)
        for first in range(phase - STRIDE, frames, CHUNK * STRIDE):
            start, end = max(first, 0), min(first + CHUNK * STRIDE, frames)
            known = max(start - margin, 0), min(end + margin, frames)
            # The network looks `reach` frames past the clip's ends, and finds silence there.
            origin = first - (margin if start else self.network.reach * STRIDE)
            length = simd.round_up(max(known[1], end + self.network.reach * STRIDE) - origin, STRIDE)
            mel = np.full((length, BANDS), SILENCE - RANGE, np.float32)
            mel[known[0] - origin : known[1] - origin] = log_mel(samples, 0.0, FRAMING, shift, *known)
            levels[start:end] = against_local_level(mel)[start - origin : end - origin]
            odds[start:end] = self.network.forward(mel)[0][:, :STRIDE].ravel()[start - origin : end - origin]
        return odds, levels

    def decide(self, odds: np.ndarray, levels: np.ndarray) -> np.ndarray:
        voiced = np.zeros(len(odds), bool)
        sound = np.count_nonzero(levels > levels.max(initial=SILENCE) - ECHO_RANGE)
        evidence = self.evidence * min((sound - WORD) / (SENTENCE - WORD), 1.0)
        _mark_segments(odds > self.threshold, odds, float(evidence), voiced)
        if len(loud := np.sort(levels[voiced])):
            _drop_echoes(levels, float(loud[len(loud) * 9 // 10]) - ECHO_RANGE, voiced)
        return voiced if np.count_nonzero(voiced) >= SHORTEST_SPEECH else np.zeros_like(voiced)


def against_local_level(mel: np.ndarray) -> np.ndarray:
    """Make the network's input of whole groups of STRIDE log-mel frames, in place. Returns their levels."""
    levels = np.empty(len(mel), np.float32)
    _subtract_level(mel, levels, np.empty(len(mel) // STRIDE, np.float32))
    return levels


@kernel
def _subtract_level(mel: np.ndarray, levels: np.ndarray, peaks: np.ndarray) -> None:
    for group in range(len(peaks)):
        peaks[group] = SILENCE
        for t in range(group * STRIDE, (group + 1) * STRIDE):
            loudest = load(mel[t], 0)
            for band in range(LANES, BANDS, LANES):
                loudest = simd.maximum(loudest, load(mel[t], band))
            levels[t] = simd.max_lanes(loudest)
            peaks[group] = max(peaks[group], levels[t])
    for group in range(len(peaks)):
        level = peaks[group]
        for near in range(max(group - LEVEL_REACH, 0), min(group + LEVEL_REACH + 1, len(peaks))):
            level = max(level, peaks[near])
        for at in range(group * STRIDE * BANDS, (group + 1) * STRIDE * BANDS, LANES):
            store(mel, at, simd.maximum(load(mel, at) - level, -RANGE) + RANGE / 2)


@kernel
def _mark_segments(active: np.ndarray, odds: np.ndarray, evidence: float, voiced: np.ndarray) -> None:
    """Join likely frames over short pauses, and keep the stretches that the network is sure of."""
    end = 0
    while end < len(active):
        start, end = next_stretch(active, end, SHORTEST_SOUND, LONGEST_PAUSE)
        total = 0.0
        for t in range(start, end):
            total += max(odds[t], 0.0)
        if total >= evidence:
            voiced[start:end] = True


@kernel
def _drop_echoes(levels: np.ndarray, quietest: float, voiced: np.ndarray) -> None:
    end = 0
    while end < len(voiced):
        start, end = next_stretch(voiced, end, 1, 0)
        is_loud = False
        for t in range(start, end):
            is_loud |= levels[t] > quietest
        voiced[start:end] = is_loud
