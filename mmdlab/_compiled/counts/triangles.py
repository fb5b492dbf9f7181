"""The triangles at each node: their number, and sums over values on their sides."""

import numpy as np

from ..._utils.threads import over_chunks
from .. import compiled
from ..adjacency import one_graph, opposite_arcs, shared_neighbours


@compiled
def _count_triangles(
    first: int, last: int, offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray, out: np.ndarray
) -> None:
    for g in range(first, last):
        starts, heads = one_graph(g, offsets, indptr, indices)
        shared = shared_neighbours(starts, heads, opposite_arcs(starts, heads))
        for v in range(len(starts) - 1):
            twice = 0
            for arc in range(starts[v], starts[v + 1]):
                twice += shared[arc]
            out[offsets[g] + v] = twice // 2


def count_triangles(offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    out = np.zeros(offsets[-1], np.int64)
    over_chunks(_count_triangles, 20 * np.diff(indptr[offsets]), offsets, indptr, indices, out)
    return out


@compiled
def _add_products(
    first: int,
    last: int,
    offsets: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    sides: np.ndarray,
    out: np.ndarray,
) -> None:
    start = offsets[first]
    closing = np.zeros(offsets[last] - start)
    for v in range(start, offsets[last]):
        for arc in range(indptr[v], indptr[v + 1]):
            closing[indices[arc] - start] = sides[2, arc]
        for arc in range(indptr[v], indptr[v + 1]):
            if sides[0, arc]:
                u, total = indices[arc], 0.0
                for onward in range(indptr[u], indptr[u + 1]):
                    total += sides[1, onward] * closing[indices[onward] - start]
                out[v] += sides[0, arc] * total
        for arc in range(indptr[v], indptr[v + 1]):
            closing[indices[arc] - start] = 0.0


def sum_products(offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """For each node v, Σ sides[0](v, u) · sides[1](u, w) · sides[2](v, w) over all u and w."""
    out, reads = np.zeros(offsets[-1]), np.append(0, np.cumsum(np.diff(indptr) ** 2))
    over_chunks(_add_products, np.diff(reads[offsets]), offsets, indptr, indices, sides, out)
    return out
