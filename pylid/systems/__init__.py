"""One module a kind of system: features in, one score a language out."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np


class System(Protocol):
    """A frozen dataclass that `pylid.data.store` lists."""

    @property
    def languages(self) -> tuple[str, ...]:
        """Sorted."""

    @property
    def streams(self) -> tuple[str, ...]:
        """The features that it reads: data/train/<stream>.scp."""

    def score(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """(views, languages) for a trial with speech: higher is likelier, and length does not scale it.

        Calibration gives each view a weight of its own.
        """
