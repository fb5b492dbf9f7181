"""The loop behind `tanimoto.py`."""

import numpy as np

from ...._compiled import REORDER, compiled

TILE = 256  # fingerprints that are compared with each query before going on, few enough to stay in the cache


@compiled(fastmath=REORDER)
def search(
    first: int,
    last: int,
    bounds: np.ndarray,
    bits: np.ndarray,
    tiles: np.ndarray,
    sizes: np.ndarray,
    itself: np.ndarray,
    sums: bool,
    found: np.ndarray,
) -> None:
    """Query q has the `bits[bounds[q]:bounds[q + 1]]`. A tile has a row for each bit, and a last one of zeros.

    Few bits are set, so adding up a query's rows counts what it shares with a whole tile in a few instructions.
    `sizes`, the stock's numbers of bits, ascend.
    """
    shared, values, none = np.empty(TILE, tiles.dtype), np.empty(TILE), tiles.shape[1] - 1
    for t in range(len(tiles)):
        tile, theirs = tiles[t], sizes[t * TILE : (t + 1) * TILE]
        for q in range(first, last):
            shared[:], end, own, most = 0, bounds[q + 1], bounds[q + 1] - bounds[q], tiles.dtype.type(0)
            for at in range(bounds[q], end, 4):
                a, b = np.uint64(bits[at]), np.uint64(bits[at + 1] if at + 1 < end else none)
                c = np.uint64(bits[at + 2] if at + 2 < end else none)
                d = np.uint64(bits[at + 3] if at + 3 < end else none)
                for s in range(TILE):
                    shared[s] += tile[a, s] + tile[b, s] + tile[c, s] + tile[d, s]
            for s in range(TILE):
                most = max(most, shared[s])
            if not sums and most < found[0, q] * (own + theirs[0] - most):  # so few tiles need the divisions
                continue
            for s in range(len(theirs)):
                either = own + theirs[s] - shared[s]
                values[s] = shared[s] / either if either else 1.0
            if itself[q] // TILE == t:
                values[itself[q] % TILE] = 0
            higher, total, squares = 0, 0.0, 0.0
            for s in range(len(theirs)):
                total += values[s]
                squares += values[s] * values[s]
                higher += values[s] > found[0, q]
            if higher:  # which is rare, and a maximum is not vectorised
                found[0, q] = values[: len(theirs)].max()
            found[1, q] += total
            found[2, q] += squares
