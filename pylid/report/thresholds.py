"""What is gained by acting only on the answers that are sure enough."""

import numpy as np

from pylid.report.results import percent

THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def threshold_table(sureness: np.ndarray, wrong: np.ndarray, in_set: np.ndarray) -> list[list[str]]:
    """A header and its rows. `sureness` is each answer's probability, and 0 where no language was named."""

    def share(flags: np.ndarray) -> str:
        return percent(flags.mean()) if len(flags) else "nan"

    rows = [["threshold", "answered %", "error %", "out of set, answered %"]]
    for threshold in THRESHOLDS:
        answered = (sureness > 0) & (sureness >= threshold)
        groups = answered[in_set], wrong[answered & in_set], answered[~in_set]
        rows.append([f"{threshold:.2f}", *map(share, groups)])
    return [row[:-1] for row in rows] if in_set.all() else rows
