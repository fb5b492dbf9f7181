"""All distances between two blocks of rows. Equal rows come out at exactly 0."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from . import REORDER, compiled
from .exponential import WIDTH
from .lanes import aligned_zeros, filled, load, store

MANHATTAN = "tv", "emd"


@compiled
def cumulate(rows: np.ndarray) -> None:
    """Cumulative sums in place, rounded so that equal masses end in equal numbers."""
    for row in rows:
        total = 0.0
        for k in range(len(row)):
            total += row[k]
            row[k] = np.rint(total * 1e14) / 1e14


@compiled
def moved(rows: np.ndarray, centred_on: int, scale: float) -> np.ndarray:
    """The columns that vary, from a new origin: the mean of the first `centred_on` rows, or else the least values.

    The result takes the place of `rows`, which may be large.
    """
    low, high, total = rows[0].copy(), rows[0].copy(), np.zeros(rows.shape[1])
    for i in range(len(rows)):
        for k in range(rows.shape[1]):
            low[k], high[k] = min(low[k], rows[i, k]), max(high[k], rows[i, k])
            total[k] += rows[i, k] if i < centred_on else 0.0
    kept, width = np.zeros(rows.shape[1], np.int64), 1
    for k in range(1, rows.shape[1]):
        kept[width] = k
        width += low[k] < high[k]
    out = rows.reshape(-1)[: len(rows) * width].reshape(len(rows), width)
    origin = total / centred_on if centred_on else low
    for i in range(len(rows)):
        for k in range(width):
            out[i, k] = (rows[i, kept[k]] - origin[kept[k]]) * scale
    return out


@compiled(fastmath=REORDER)
def _redo_cancelled(row: np.ndarray, least: float, x: np.ndarray, y: np.ndarray, squared: bool) -> None:
    """Compute directly those distances from the point x to the rows of y that lost digits by cancelling."""
    cancelled = 0
    for j in range(len(row)):
        cancelled += row[j] <= least
    for j in range(len(row) if cancelled else 0):
        if row[j] <= least:
            total = 0.0
            for k in range(len(x)):
                total += (x[k] - y[j, k]) ** 2 if squared else abs(x[k] - y[j, k])
            row[j] = total


@compiled(fastmath=REORDER)
def row_totals(rows: np.ndarray) -> np.ndarray:
    """Filled up with zeros, so that the last vector is whole."""
    totals = np.zeros(len(rows) + WIDTH)
    for i in range(len(rows)):
        total = 0.0
        for k in range(rows.shape[1]):
            total += rows[i, k]
        totals[i] = total
    return totals


@compiled
def filled_bins(x: np.ndarray) -> tuple[np.ndarray, ...]:
    """Where each row's entries above 0 start, the columns and the values of all those, and each row's sum."""
    bounds, bins, values = np.zeros(len(x) + 1, np.uint64), np.empty(x.size + 1, np.int32), np.empty(x.size + 1)
    count = 0
    for i in range(len(x)):
        for k in range(x.shape[1]):
            bins[np.uint64(count)], values[np.uint64(count)] = k, x[i, k]  # unsigned, an index needs no check
            count += x[i, k] > 0  # a branch here could not be predicted
        bounds[i + 1] = count
    return bounds, bins, values, row_totals(x)


@compiled(inline="always")
def lay_out(y: np.ndarray, t: int, tile: np.ndarray) -> None:
    """Tile number t of the rows of y, with a vector for each column."""
    for j in range(t * WIDTH, min((t + 1) * WIDTH, len(y))):
        for k in range(y.shape[1]):
            tile[np.uint64(k * WIDTH + j % WIDTH)] = y[np.uint64(j), k]


@compiled(inline="always")
def to_tile(bins: np.ndarray, values: np.ndarray, start: int, stop: int, tile: np.ndarray, total: Any) -> Any:
    """Σx + Σy − 2 Σ min(x, y), for values that are not negative: a histogram's empty bins then cost nothing.

    `total` is Σx + Σy, and x has the `filled_bins` from `start` to `stop`.
    """
    for entry in range(start, stop):
        total = total + filled(-2, WIDTH) * min(filled(values[entry], WIDTH), load(tile, bins[entry], WIDTH))
    return total


@compiled(fastmath=REORDER)
def _manhattan(x: np.ndarray, x_bins: tuple[np.ndarray, ...], y: np.ndarray, below: bool) -> np.ndarray:
    """The rows of the result are filled up to whole vectors. With `below`, it holds only below the diagonal."""
    bounds, bins, values, x_sums = x_bins
    tiles, y_sums = -(-len(y) // WIDTH), row_totals(y)
    tile, out = aligned_zeros(x.shape[1] * WIDTH), np.empty((len(x), tiles * WIDTH))
    for t in range(tiles):
        lay_out(y, t, tile)
        for i in range(t * WIDTH if below else 0, len(x)):
            both = filled(x_sums[i], WIDTH) + load(y_sums, t, WIDTH)
            store(out, i * tiles + t, to_tile(bins, values, bounds[i], bounds[i + 1], tile, both))
    for i in range(len(x)):
        _redo_cancelled(out[i, : i if below else len(y)], 1e-3 * x_sums[i], x[i], y, False)
    return out


@compiled(fastmath=REORDER)
def _euclidean(x: np.ndarray, y: np.ndarray, out: np.ndarray, below: bool) -> np.ndarray:
    """Turn the products x·y in `out` into distances: all, or those `below` the diagonal."""
    y_norms = np.zeros(len(y))
    for j in range(len(y)):
        norm = 0.0
        for k in range(y.shape[1]):
            norm += y[j, k] ** 2
        y_norms[j] = norm
    for i in range(len(x)):
        row, x_norm = out[i, : i if below else len(y)], 0.0
        for k in range(x.shape[1]):
            x_norm += x[i, k] ** 2
        for j in range(len(row)):
            row[j] = x_norm + y_norms[j] - 2 * row[j]
        _redo_cancelled(row, 1e-4 * x_norm, x[i], y, True)
        for j in range(len(row)):
            row[j] = np.sqrt(row[j])
    return out


def _sparse_euclidean(x: Any, y: Any) -> np.ndarray:
    norms = (x * x).sum(axis=1)[:, None] + (y * y).sum(axis=1)
    squares = norms - 2 * (x @ y.T).toarray()
    return np.sqrt(np.where(squares > 1e-14 * norms, squares, 0))


def distances_from(x: np.ndarray, metric: str) -> Callable[[np.ndarray], np.ndarray]:
    """`block_distances` as a function of y, for which the rows of x are laid out once."""
    if sparse.issparse(x):
        return partial(_sparse_euclidean, x)
    if metric in MANHATTAN:
        bins = filled_bins(x)
        return lambda y: np.ascontiguousarray(_manhattan(x, bins, y, False)[:, : len(y)])
    return lambda y: _euclidean(x, y, x @ y.T, False)


def block_distances(x: np.ndarray, y: np.ndarray, metric: str) -> np.ndarray:
    """All distances between two sets of `kernels.coordinates`: Σ|x − y| for "tv" and "emd", and otherwise ‖x − y‖."""
    return distances_from(x, metric)(y)


@compiled
def pairs_of(matrix: np.ndarray) -> np.ndarray:
    """The entries of a matrix below its diagonal: that of i > j is at i(i − 1)/2 + j."""
    pairs = np.empty(len(matrix) * (len(matrix) - 1) // 2, matrix.dtype)
    for i in range(len(matrix)):
        row = pairs[i * (i - 1) // 2 :]
        for j in range(i):
            row[np.uint64(j)] = matrix[i, np.uint64(j)]
    return pairs


def pair_distances(x: np.ndarray, metric: str) -> np.ndarray:
    """The `pairs_of` the `block_distances` among the rows of x, for half the work."""
    if sparse.issparse(x):
        return pairs_of(_sparse_euclidean(x, x))
    manhattan = metric in MANHATTAN
    return pairs_of(_manhattan(x, filled_bins(x), x, True) if manhattan else _euclidean(x, x, x @ x.T, True))
