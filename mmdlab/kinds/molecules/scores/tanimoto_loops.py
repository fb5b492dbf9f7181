"""The loop behind `tanimoto.py`."""

import numpy as np

from ...._compiled import REORDER, compiled
from ...._compiled.bits import ones

# The fingerprints that are compared with each query before going on, few enough to stay in the nearest cache.
TILE = 256


@compiled(fastmath=REORDER)
def search(
    first: int,
    last: int,
    queries: np.ndarray,
    query_bits: np.ndarray,
    tiles: np.ndarray,
    stock_bits: np.ndarray,
    skip_self: bool,
    sums: bool,
    found: np.ndarray,
) -> None:
    shared, values = np.empty(TILE, np.int64), np.empty(TILE)
    for t in range(len(tiles)):
        tile, bits = tiles[t], stock_bits[t * TILE : (t + 1) * TILE]
        for q in range(first, last):
            shared[:] = 0
            for w in range(0, queries.shape[1], 4):
                a, b, c, d = queries[q, w], queries[q, w + 1], queries[q, w + 2], queries[q, w + 3]
                for s in range(TILE):
                    half = ones(a & tile[w, s]) + ones(b & tile[w + 1, s])
                    shared[s] += half + ones(c & tile[w + 2, s]) + ones(d & tile[w + 3, s])
            own, largest, rivals = query_bits[q], found[0, q], 0
            if not sums:  # then few tiles need the divisions, which take most of the time
                for s in range(len(bits)):
                    rivals += shared[s] >= largest * (own + bits[s] - shared[s])
                if not rivals:
                    continue
            for s in range(len(bits)):
                either = own + bits[s] - shared[s]
                values[s] = shared[s] / either if either else 1.0
            if skip_self and q // TILE == t:
                values[q % TILE] = 0
            higher, total, squares = 0, 0.0, 0.0
            for s in range(len(bits)):
                total += values[s]
                squares += values[s] * values[s]
                higher += values[s] > largest
            if higher:  # which is rare, and a maximum is not vectorised
                found[0, q] = values[: len(bits)].max()
            found[1, q] += total
            found[2, q] += squares
