"""Row and column sums of kernel matrices, a cache-sized block at a time, so that no matrix is ever held whole."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from .._utils.progress import progress
from .._utils.threads import thread_map
from .distances import distances_from

BLOCK = 256  # rows; fewer are not searched for repeats
SIDE = 320  # of a block of distances: on smaller ones the threads wait for Python's lock, and on larger for memory
MANY_PAIRS = 1e9  # so many take seconds: they get a progress bar

# From a block of distances to that block under each of some kernels, shifted so that k(0) = 0.
Profiles = Callable[[np.ndarray], Iterable[np.ndarray]]


class Points(NamedTuple):
    """Distinct rows, the place of each graph among them, and their counts. Small graphs repeat a lot."""

    rows: np.ndarray
    place: np.ndarray | slice
    counts: np.ndarray

    @property
    def places(self) -> np.ndarray:
        return np.arange(len(self.counts))[self.place]

    @classmethod
    def of(cls, points: np.ndarray) -> "Points":
        if (size := points.shape[0]) <= BLOCK or not isinstance(points, np.ndarray):
            return cls(points, slice(None), np.ones(size))
        as_bytes = np.ascontiguousarray(points).view(f"V{points[0].nbytes}").ravel()
        # `np.unique` would hold three more copies of the rows.
        order = as_bytes.argsort()
        runs = (as_bytes[order[at : at + BLOCK + 1]] for at in range(0, size, BLOCK))
        new = np.concatenate([[True], *(run[1:] != run[:-1] for run in runs)])
        if new.sum() > 0.99 * size:
            return cls(points, slice(None), np.ones(size))
        place = (new.cumsum() - 1)[order.argsort()]
        return cls(points[order[new]], place, np.bincount(place).astype(float))


def kernel_sums(x: Points, y: Points, metric: str, kernels: Profiles) -> tuple[np.ndarray, np.ndarray]:
    """Σ_j k(x_i, y_j) for each i and Σ_i k(x_i, y_j) for each j, a row a kernel. If y is x, half the blocks serve."""
    count = len(list(kernels(np.zeros((1, 1)))))
    long = len(x.counts) * len(y.counts) >= MANY_PAIRS
    # Each block lays out its rows of y anew, so a tall one is faster. Few stripes would leave a thread idle, though.
    height, width = (2 * SIDE, SIDE // 2) if long else (SIDE, SIDE)

    def stripe(i: int) -> tuple[np.ndarray, np.ndarray]:
        distances, weights = distances_from(x.rows[i : i + height], metric), x.counts[i : i + height]
        across, down = np.zeros((count, len(weights))), np.zeros((count, len(y.counts)))
        for j in range(i if y is x else 0, len(y.counts), width):
            for k, block in enumerate(kernels(distances(y.rows[j : j + width]))):
                across[k] += block @ y.counts[j : j + width]
                if y is not x or j >= i + height:
                    down[k, j : j + width] = weights @ block
        return across, down

    stripes, columns = [], np.zeros((count, len(y.counts)))
    starts = range(0, len(x.counts), height)
    found = thread_map(stripe, starts)
    for across, down in progress(found, "Comparing graphs", len(starts)) if long else found:
        stripes.append(across)
        columns += down
    by_row = np.concatenate(stripes, axis=1)
    if y is x:
        by_row = columns = by_row + columns
    return by_row[:, x.place], columns[:, y.place]
