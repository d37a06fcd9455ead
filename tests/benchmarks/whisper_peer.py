"""Whisper's own language detection by faster-whisper, in 8 bits on one thread: the fastest peer.

Prints each file and its language. FOLDER is made from the checkpoint the first time.

Example:
  python tests/benchmarks/whisper_peer.py --languages de,en,fr openai/whisper-tiny FOLDER a.wav b.wav
"""

import argparse
from pathlib import Path

import soundfile
import soxr
from faster_whisper import WhisperModel


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--languages", required=True, help="Whisper's codes, with commas")
    parser.add_argument("checkpoint")
    parser.add_argument("folder")
    parser.add_argument("files", nargs="*")
    args = parser.parse_args()

    if not Path(args.folder, "model.bin").exists():
        from ctranslate2.converters import TransformersConverter

        converter = TransformersConverter(args.checkpoint, copy_files=["tokenizer.json"])
        converter.convert(args.folder, quantization="int8", force=True)
    model = WhisperModel(args.folder, device="cpu", compute_type="int8", cpu_threads=1)
    for file in args.files:
        samples = soxr.resample(
            *soundfile.read(file, dtype="float32"), 16000
        )  # its own reader fails on new PyAV
        probabilities = dict(model.detect_language(samples)[2])
        print(file, max(args.languages.split(","), key=probabilities.__getitem__), sep="\t")


if __name__ == "__main__":
    main()
