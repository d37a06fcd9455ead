"""How two systems differ on the same clips, with an interval from a paired bootstrap over speakers."""

from typing import NamedTuple

import numpy as np

from pylid.backend.metrics import Measures, limits_of
from pylid.report.results import Result, formatted

MEASURE_NAMES = "error %", "EER %", "Cavg %", "Cllr, bits"
CLEAR = "*"


class Difference(NamedTuple):
    """The second's measures less the first's, and their 95% limits."""

    change: Measures
    low: Measures
    high: Measures

    def cells(self) -> list[str]:
        """A change whose interval leaves out zero is marked."""
        signed = ([text if text[0] == "-" else f"+{text}" for text in formatted(each)] for each in self)
        return [
            f"{change} ({low} to {high})" + CLEAR * bool(least > 0 or most < 0)
            for change, low, high, least, most in zip(*signed, self.low, self.high, strict=True)
        ]


def difference(first: Result, second: Result) -> Difference:
    """Each draw of speakers serves both, so what is hard for both cancels."""
    change = Measures(*np.subtract(second.measures, first.measures).tolist())
    return Difference(change, *limits_of(second.resampled - first.resampled))
