"""A histogram for each graph."""

import numpy as np

from .. import compiled


@compiled
def bin_counts(offsets: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """`numpy.histogram` of each graph's values over equal bins, floating-point edges included.

    A value below the first edge counts in the first bin.
    """
    bins, low = len(edges) - 1, edges[0]
    per_unit = bins / (edges[-1] - low)
    out = np.zeros((len(offsets) - 1, bins))
    for g in range(len(out)):
        for value in values[offsets[g] : offsets[g + 1]]:
            if value <= edges[-1]:
                k = min(int(max(value - low, 0.0) * per_unit), bins - 1)
                k += int(k < bins - 1 and value >= edges[k + 1]) - int(k > 0 and value < edges[k])
                out[g, k] += 1
    return out
