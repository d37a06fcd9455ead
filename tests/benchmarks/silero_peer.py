"""Silero VAD at 8 kHz, through ONNX Runtime on one thread. Needs the packages silero-vad and onnxruntime."""

import importlib.metadata

import numpy as np
import onnxruntime

from pylid.frontend.speech import FRAMING, HOP, LEAD
from pylid.rates import RATE

WINDOW, CONTEXT, THRESHOLD = 256, 32, 0.5


class Silero:
    def __init__(self):
        options = onnxruntime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        # Importing the package would import PyTorch.
        model = importlib.metadata.distribution("silero-vad").locate_file("silero_vad/data/silero_vad.onnx")
        self.session = onnxruntime.InferenceSession(str(model), options)

    def detect(self, samples):
        """A flag for each of Kaldi's frames, from the window that holds its centre."""
        padded = np.pad(np.float32(samples), (CONTEXT, -len(samples) % WINDOW))[None]
        state, rate, flags = np.zeros((2, 1, 128), np.float32), np.array(RATE), []
        for start in range(0, len(samples), WINDOW):
            window = padded[:, start : start + CONTEXT + WINDOW]
            probability, state = self.session.run(None, {"input": window, "state": state, "sr": rate})
            flags.append(probability.item() > THRESHOLD)
        centres = np.arange(FRAMING.count_frames(len(samples))) * HOP + LEAD + HOP // 2
        return np.array(flags, bool)[centres // WINDOW]
