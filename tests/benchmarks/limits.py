"""The methods that have no peer, against their arithmetic limit: their multiplications and additions at the
machine's peak. Each takes less than a process does to start, so they are timed inside one.

  python -m tests.benchmarks.limits WORK PEAK
"""

import functools
import sys
import timeit
from pathlib import Path

import numpy as np

from pylid.data import store
from pylid.data.featuredir import FeatureDir
from pylid.data.speechreader import read_speech
from pylid.frontend.spectrum import power_spectra
from pylid.frontend.vtln import FRAME_STRIDE
from pylid.gmm import hlda
from pylid.hmm.ergodic import TransitionAccumulator
from pylid.hmm.mllr import estimate_mllr
from pylid.hmm.training import PathAccumulator


def dense_product(gmms):
    """The operations for one frame and one mixture."""
    return 4 * gmms.dimension * gmms.gaussians


def labelled(model, data, name):
    return [(language, frames) for _, language, frames in data.labelled((1, 1), model.languages, name)]


def gathered(accumulator, clips):
    for language, frames in clips:
        accumulator.add(language, frames)
    return accumulator.stats()


def gaussian_methods(model, data):
    """A title, the work, and its operations."""
    clips, gmms = labelled(model, data, "feats"), model.scorers["map"].gmms
    frames, dimension = sum(len(each) for _, each in clips), gmms.dimension
    triangle = dimension * (dimension + 3) // 2
    full_stats = lambda: gathered(hlda.FullAccumulator(gmms), clips)  # noqa: E731
    yield "HLDA statistics, at one class a frame", full_stats, frames * (dense_product(gmms) + 3 * triangle)

    covariances, kept = hlda.Covariances(full_stats(), 100), dimension * 3 // 4
    operations = hlda.ITERATIONS * (2 * dimension + 3 * kept) * 2 * covariances.classes.size
    yield "HLDA's sweeps, in float64", lambda: list(hlda.estimate_hlda(covariances, kept)), 2 * operations

    hmms, moves = model.scorers["ehmm"].hmms, 2 * gmms.gaussians**2
    each_frame = dense_product(gmms) + 3 * moves
    yield "EHMM statistics", lambda: gathered(TransitionAccumulator(hmms), clips), frames * each_frame
    each_frame = len(gmms) * (dense_product(gmms) + moves)
    yield "EHMM Viterbi", lambda: [hmms.log_likelihoods(each, True) for _, each in clips], frames * each_frame


def vtln(model, data):
    extractor = model.frontend.extractors["feats"]
    spoken = (speech for _, speech in read_speech(data.path, data.clips) if speech.frames)
    openings = [[next(power_spectra(speech.samples, extractor.mfcc))] for speech in spoken]
    tried = []

    def counted(opening, warp, stride):
        tried.append(opening[0].frames)
        return extractor.from_spectra(opening, warp, stride)

    def search():
        tried.clear()
        return [extractor.vtln.best_warp(functools.partial(counted, opening)) for opening in openings]

    search()
    mfcc = extractor.mfcc
    filters = 2 * (mfcc.fft_size + mfcc.num_mel_bins * mfcc.num_ceps)  # a bin lies in two filters
    yield "VTLN's search", search, sum(tried) * (filters + dense_product(extractor.vtln.gmm) / FRAME_STRIDE)


def phone_methods(model, data):
    clips, tokeniser = labelled(model, data, "mfcc"), model.scorers["pprlm"].tokenisers[0]
    recogniser, accumulator = tokeniser.recogniser, PathAccumulator(tokeniser.recogniser)
    paths, gmms = [recogniser.recognise(frames) for _, frames in clips], recogniser.gmms
    for (_, frames), path in zip(clips, paths, strict=True):
        accumulator.add(frames, path)
    stats = accumulator.stats().gaussians
    operations = 2 * gmms.dimension * gmms.weights.size * (gmms.dimension + 1) ** 2
    yield "one MLLR matrix, in float64", lambda: estimate_mllr(gmms, stats, 1000), 2 * operations

    frames, strings = sum(len(each) for _, each in clips), [path.phones for path in paths]
    operations = frames * (len(gmms) * dense_product(gmms) + 2 * recogniser.bigram.size)
    yield "tokenising", lambda: [recogniser.recognise(each) for _, each in clips], operations
    operations = 10 * len(tokeniser.ngrams.orders) * len(model.languages) * len(np.concatenate(strings))
    yield (
        "n-grams of those tokens",
        lambda: list(map(tokeniser.ngrams.log_probabilities, strings)),
        operations,
    )


def main(work, peak):
    model, data = store.load(work / "exp/final.lid", object), FeatureDir(work / "data/dev")
    print("\n| work | ms | limit, ms | limit over time |\n|---|--:|--:|--:|")
    for group in (gaussian_methods, vtln, phone_methods):
        for title, task, operations in group(model, data):
            seconds, limit = min(timeit.repeat(task, number=1, repeat=4)), operations / peak
            print(f"| {title} | {1e3 * seconds:.0f} | {1e3 * limit:.3g} | {limit / seconds:.1%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
