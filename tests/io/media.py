"""Audio files for tests, written by libsndfile and by PyAV."""

import av
import numpy as np
import soundfile

from pylid.io.audio import Source


def sweep(seconds, rate=16000):
    """A rising tone inside the telephone band, exact in 16 bits."""
    time = np.arange(round(seconds * rate)) / rate
    wave = 0.4 * np.sin(2 * np.pi * (300 + 1000 * time / seconds) * time)
    return (np.round(wave * 2**15) / 2**15).astype(np.float32)


def save(path, samples, rate=16000, container="WAV", subtype="PCM_16"):
    soundfile.write(path, samples, rate, subtype, format=container)
    return Source(str(path))


def similarity(one, other):
    count = min(len(one), len(other))
    return np.corrcoef(one[:count], other[:count])[0, 1]


def mux(path, form, codec, *tracks, rate=48000, default=0, pause=0, **options):
    """Mono tracks. Their clock jumps by `pause` after a second."""
    with av.open(str(path), "w", form, container_options=options) as container:
        outputs = [container.add_stream(codec, rate, layout="mono") for _ in tracks]
        outputs[default].disposition = av.stream.Disposition.default
        for output, samples in zip(outputs, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = rate, 0
            for packet in [*output.encode(frame), *output.encode(None)]:
                if pause and packet.pts * packet.time_base > 1:
                    packet.pts = packet.dts = packet.pts + int(pause / packet.time_base)
                container.mux(packet)
    return Source(str(path))
