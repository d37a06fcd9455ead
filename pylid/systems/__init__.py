"""One module a kind of system: features in, one score a language out."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:  # the recipe reads table.py, and starts without NumPy
    import numpy as np


class System(Protocol):
    """A frozen dataclass that `pylid.data.store` lists."""

    @property
    def languages(self) -> tuple[str, ...]:
        """Sorted."""

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The features that it reads: data/train/<name>.scp."""

    @property
    def dimension(self) -> int:
        """The columns of its features."""

    @property
    def subscores(self) -> int:
        """The rows of its score."""

    def score(self, features: Mapping[str, "np.ndarray"]) -> "np.ndarray":
        """(subscores, languages) for a trial with speech: higher is likelier, and length does not scale it.

        A subscore is one of the system's opinions, such as a bigram's; calibration gives each its own weight.
        """

    def keeping(self, places: Sequence[int]) -> "System":
        """With only the languages at those places, which are in order."""


class Evidence(Protocol):
    """A verifier: it says whether speech is in each language at all, where a system only compares them."""

    @property
    def languages(self) -> tuple[str, ...]: ...

    @property
    def feature_names(self) -> tuple[str, ...]: ...

    @property
    def dimension(self) -> int: ...

    @property
    def kinds(self) -> int:
        """The rows of its score."""

    def score(self, features: Mapping[str, "np.ndarray"]) -> "np.ndarray":
        """(kinds, languages), each higher for a likelier language."""
