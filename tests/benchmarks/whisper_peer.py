"""Whisper's own language detection, by transformers on one thread, on the 8 kHz audio that pylid takes.

Prints each file and its language, and then on standard error the time that it took after loading.

Example:
  python tests/benchmarks/whisper_peer.py --languages de,en,fr openai/whisper-base a.wav b.mp3
"""

import argparse
import sys
import time

import soxr
import torch
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from pylid.io.audio import Source, read_audio


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--languages", required=True, help="Whisper's codes, with commas")
    parser.add_argument("--rate", type=int, default=8000, help="in Hz; 16000 for the wide band")
    parser.add_argument("checkpoint")
    parser.add_argument("files", nargs="+")
    args = parser.parse_args()

    torch.set_num_threads(1)
    model = WhisperForConditionalGeneration.from_pretrained(args.checkpoint).eval()
    to_mel = WhisperFeatureExtractor(model.config.num_mel_bins)
    languages, known = args.languages.split(","), model.generation_config.lang_to_id
    if unknown := [language for language in languages if f"<|{language}|>" not in known]:
        parser.error(f"Whisper does not know {', '.join(unknown)}")
    tokens = [known[f"<|{language}|>"] for language in languages]
    start = torch.tensor([[model.config.decoder_start_token_id]])

    seconds, began = 0.0, time.process_time()
    for file in args.files:
        samples = read_audio(Source(file), args.rate)
        seconds += len(samples) / args.rate
        mel = to_mel(soxr.resample(samples, args.rate, 16000), sampling_rate=16000, return_tensors="pt")
        with torch.inference_mode():
            logits = model(**mel, decoder_input_ids=start, use_cache=False).logits[0, 0, tokens]
        print(file, languages[logits.argmax()], sep="\t")
    print(f"{seconds:.1f} s of audio in {time.process_time() - began:.1f} s of CPU time", file=sys.stderr)


if __name__ == "__main__":
    main()
