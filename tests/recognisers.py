"""Random phone recognisers, and speech that follows them."""

import numpy as np

from pylid.hmm.recogniser import Recogniser
from tests.twins import draw, random_gmms


def random_recogniser(phones, gaussians=2, dimension=5, seed=0, spread=1.0):
    rng = np.random.default_rng(seed)
    return Recogniser(
        ("sil", "spn", *(f"p{number}" for number in range(2, phones)))[:phones],
        random_gmms(3 * phones, gaussians, dimension, seed, spread),
        rng.uniform(0.2, 0.8, 3 * phones),
        rng.dirichlet(np.ones(phones), phones) + 1e-6,
        2.0,
    )


def speak(recogniser, phones, seed=0):
    """Frames, and the state of each."""
    rng, count = np.random.default_rng(seed), len(recogniser.phones)
    chain = [position * count + phone for phone in phones for position in range(3)]
    lengths = rng.integers(2, 5, len(chain))
    parts = [draw(recogniser.gmms, *pair, rng.integers(2**31)) for pair in zip(chain, lengths, strict=True)]
    return np.concatenate(parts), np.repeat(chain, lengths)
