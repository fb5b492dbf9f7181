"""Row and column sums of kernel matrices, a cache-sized block at a time, so that no matrix is ever held whole."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .._utils.progress import progress
from .._utils.threads import thread_map
from . import compiled
from .distances import MANHATTAN, distances_from, filled_bins, lay_out, row_totals, to_tile
from .exponential import WIDTH, decay, decayed, exponent
from .lanes import aligned_zeros, filled, load, store

BLOCK = 256  # rows; fewer are not searched for repeats
SIDE = 320  # of a block of distances: on smaller ones the threads wait for Python's lock, and on larger for memory
MANY_PAIRS = 1e9  # so many take seconds: they get a progress bar
AT_ONCE_FROM = 2e8  # pairs; fewer do not pay for compiling that loop
ROUNDING = 1e-13  # of a row's total; a distance below it is what rounding leaves between equal rows

# From a block of distances to that block under each of some kernels, shifted so that k(0) = 0.
Profiles = Callable[[np.ndarray], Iterable[np.ndarray]]


@dataclass(frozen=True)
class Decay:
    """The `Profiles` of one kernel, which is a `decay` at this slope and curvature."""

    rates: tuple[float, float]

    def __call__(self, distance: np.ndarray) -> list[np.ndarray]:
        return [decay(np.ravel(distance).astype(float, copy=False), *self.rates).reshape(distance.shape)]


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


@compiled
def _at_once(
    x_bins: tuple[np.ndarray, ...],
    x_counts: np.ndarray,
    rates: tuple[float, float],
    y: np.ndarray,
    y_counts: np.ndarray,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Both sums of one block under a Manhattan distance. No distance is stored, which halves the time."""
    bounds, bins, values, x_sums = x_bins
    tile, across = aligned_zeros(y.shape[1] * WIDTH), aligned_zeros(len(x_counts) * WIDTH)
    y_sums, weights, down = row_totals(y), np.append(y_counts, np.zeros(WIDTH)), np.empty(len(y) + WIDTH)
    for t in range(-(-len(y) // WIDTH)):
        lay_out(y, t, tile)
        column = filled(0, WIDTH)
        for i in range(len(x_counts)):
            both = filled(x_sums[i], WIDTH) + load(y_sums, t, WIDTH)
            d = to_tile(bins, values, bounds[i], bounds[i + 1], tile, both)
            d = d * (filled(ROUNDING * x_sums[i], WIDTH) < d)
            value = decayed(exponent(d, rates[0], rates[1]))
            column = column + value * filled(x_counts[i], WIDTH)
            store(across, i, load(across, i, WIDTH) + value * load(weights, t, WIDTH))
        store(down, t, column)
    return [(across.reshape(-1, WIDTH).sum(axis=1), down[: len(y)])]


def kernel_sums(x: Points, y: Points, metric: str, kernels: Profiles) -> tuple[np.ndarray, np.ndarray]:
    """Σ_j k(x_i, y_j) for each i and Σ_i k(x_i, y_j) for each j, a row a kernel. If y is x, half the blocks serve."""
    count = len(list(kernels(np.zeros((1, 1)))))
    pairs = len(x.counts) * len(y.counts)
    rates = kernels.rates if isinstance(kernels, Decay) and metric in MANHATTAN and pairs >= AT_ONCE_FROM else None
    height = 8 * SIDE if rates else SIDE  # each block lays out its rows of y anew, so a large one is faster

    def sums_from(rows: np.ndarray, weights: np.ndarray) -> Callable[..., Iterable[tuple[np.ndarray, np.ndarray]]]:
        if rates:
            return partial(_at_once, filled_bins(rows), weights, rates)
        distances = distances_from(rows, metric)
        return lambda others, counts: ((block @ counts, weights @ block) for block in kernels(distances(others)))

    def stripe(i: int) -> tuple[np.ndarray, np.ndarray]:
        sums = sums_from(x.rows[i : i + height], weights := x.counts[i : i + height])
        across, down = np.zeros((count, len(weights))), np.zeros((count, len(y.counts)))
        for j in range(i if y is x else 0, len(y.counts), height):
            for k, (by_row, by_column) in enumerate(sums(y.rows[j : j + height], y.counts[j : j + height])):
                across[k] += by_row
                if y is not x or j > i:
                    down[k, j : j + height] = by_column
        return across, down

    stripes, columns = [], np.zeros((count, len(y.counts)))
    starts = range(0, len(x.counts), height)
    found = thread_map(stripe, starts)
    for across, down in progress(found, "Comparing graphs", len(starts)) if pairs >= MANY_PAIRS else found:
        stripes.append(across)
        columns += down
    by_row = np.concatenate(stripes, axis=1)
    if y is x:
        by_row = columns = by_row + columns
    return by_row[:, x.place], columns[:, y.place]
