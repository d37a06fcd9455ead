"""How a back end's weights depend on the length of the speech: as sums of terms that grow with it and level off."""

import numpy as np

HALF_WAY_SECONDS = (0.5, 4.0, 30.0)  # where each term has half of its final value


def duration_terms(seconds: np.ndarray) -> np.ndarray:
    return seconds[:, None] / (seconds[:, None] + HALF_WAY_SECONDS)
