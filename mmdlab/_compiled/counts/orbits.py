"""The 15 orbits of the connected graphlets on up to four nodes.

Only triangles and 4-cliques are counted directly. Every other orbit follows from a count of not necessarily induced
subgraphs, less the denser graphlets that contain them. Nodes are ranked by degree, and a subgraph is found from its
lowest or its highest node (Chiba and Nishizeki's method), so that a hub costs no more than its edges.
`descriptors/orbits.py` lists the orbits.
"""

import numpy as np

from ..._utils.threads import over_chunks
from .. import compiled
from ..adjacency import one_graph, opposite_arcs, shared_neighbours
from ..bits import ONE, ones
from .census import MOST_NODES, census


@compiled
def _ranked(starts: np.ndarray, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The nodes by ascending degree; the graph in that numbering; and each node's first arc to a higher one."""
    n = len(starts) - 1
    slots, order, rank = np.zeros(n + 1, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    for v in range(n):
        slots[starts[v + 1] - starts[v] + 1] += 1
    for degree in range(n):
        slots[degree + 1] += slots[degree]
    for v in range(n):
        rank[v] = slots[starts[v + 1] - starts[v]]
        order[rank[v]] = v
        slots[starts[v + 1] - starts[v]] += 1
    new_starts, new_heads, upward = np.zeros(n + 1, np.int64), np.empty_like(heads), np.empty(n, np.int64)
    for i in range(n):
        slots[i], new_starts[i + 1] = new_starts[i], new_starts[i] + starts[order[i] + 1] - starts[order[i]]
    for i in range(n):
        v, upward[i] = order[i], slots[i]
        for arc in range(starts[v], starts[v + 1]):
            new_heads[slots[rank[heads[arc]]]] = i
            slots[rank[heads[arc]]] += 1
    return order, new_starts, new_heads, upward


@compiled
def _add_cliques(starts: np.ndarray, heads: np.ndarray, upward: np.ndarray, shared: np.ndarray, o: np.ndarray) -> None:
    """Column 12 gets the diamonds in which a node is a tip, and column 14 six times its 4-cliques.

    The higher neighbours of a node span a small graph, held as rows of bits. Its edges close triangles with that
    node, and its triangles 4-cliques.
    """
    n, widest = len(o), 0
    for v in range(n):
        widest = max(widest, starts[v + 1] - upward[v])
    slot, rows = np.full(n, -1, np.int64), np.zeros((widest, (widest + 63) // 64), np.uint64)
    found = np.empty(widest + 1, np.int64)
    for v in range(n):
        first, count = upward[v], starts[v + 1] - upward[v]
        words = (count + 63) // 64
        for i in range(count):
            slot[heads[first + i]] = i
            for k in range(words):
                rows[i, k] = 0
        for i in range(count):
            a, n_found = heads[first + i], 0
            for arc in range(upward[a], starts[a + 1]):
                found[n_found] = arc
                n_found += slot[heads[arc]] >= 0
            for f in range(n_found):
                j = slot[heads[found[f]]]
                rows[i, j >> 6] |= ONE << np.uint64(j & 63)
                rows[j, i >> 6] |= ONE << np.uint64(i & 63)
                o[v, 12] += shared[found[f]] - 1
                o[a, 12] += shared[first + j] - 1
                o[heads[found[f]], 12] += shared[first + i] - 1
        for i in range(count):
            twice = 0
            for k in range(i >> 6, words):
                higher = rows[i, k] if k > i >> 6 else rows[i, k] >> np.uint64(i & 63) << np.uint64(i & 63)
                while higher:
                    j, common = 64 * k + ones(~higher & (higher - ONE)), 0
                    higher &= higher - ONE
                    for word in range(words):
                        common += ones(rows[i, word] & rows[j, word])
                    twice += common
                    o[heads[first + j], 14] += 3 * common
            o[heads[first + i], 14] += 3 * twice
            o[v, 14] += 2 * twice
            slot[heads[first + i]] = -1


@compiled
def _add_squares(
    starts: np.ndarray, heads: np.ndarray, upward: np.ndarray, opposite: np.ndarray, o: np.ndarray
) -> None:
    """Column 8 gets twice the 4-cycles through a node. Two paths from v to the same w, both below v, close one."""
    paths, owner = np.zeros(len(o), np.int64), np.full(len(o), -1, np.int64)
    for v in range(len(o)):
        for arc in range(starts[v], upward[v]):
            for second in range(np.uint64(starts[heads[arc]]), np.uint64(opposite[arc])):
                w = np.uint64(heads[second])
                paths[w], owner[w] = paths[w] * (owner[w] == v) + 1, v
        for arc in range(starts[v], upward[v]):
            cycles = 0
            for second in range(np.uint64(starts[heads[arc]]), np.uint64(opposite[arc])):
                w = np.uint64(heads[second])
                cycles += paths[w] - 1
                o[w, 8] += paths[w] - 1
            o[heads[arc], 8] += 2 * cycles
            o[v, 8] += cycles


@compiled
def _graph_orbits(starts: np.ndarray, heads: np.ndarray, upward: np.ndarray) -> np.ndarray:
    """A row for each node of a ranked graph. Columns first hold counts of subgraphs, induced or not."""
    n = len(upward)
    o, opposite = np.zeros((n, 15), np.int64), opposite_arcs(starts, heads)
    shared = shared_neighbours(starts, heads, opposite)
    _add_cliques(starts, heads, upward, shared, o)
    _add_squares(starts, heads, upward, opposite, o)
    for v in range(n):
        paths = claws = triangles = tailed = diamonds = 0
        for arc in range(starts[v], starts[v + 1]):
            d, t = starts[heads[arc] + 1] - starts[heads[arc]], int(shared[arc])
            paths, claws = paths + d - 1, claws + (d - 1) * (d - 2)
            triangles, tailed, diamonds = triangles + t, tailed + t * (d - 2), diamonds + t * (t - 1)
        o[v, 1], o[v, 6], o[v, 3], o[v, 10], o[v, 13] = paths, claws // 2, triangles // 2, tailed, diamonds // 2
    for v in range(n):
        for arc in range(starts[v], starts[v + 1]):
            o[v, 4] += o[heads[arc], 1]
            o[v, 9] += o[heads[arc], 3]

    for v in range(n):
        d, t = starts[v + 1] - starts[v], o[v, 3]
        o14 = o[v, 14] // 6
        o13 = o[v, 13] - 3 * o14
        o12 = o[v, 12] - 3 * o14
        o11 = t * (d - 2) - 2 * o13 - 3 * o14
        o10 = o[v, 10] - 2 * o12 - 2 * o13 - 6 * o14
        o9 = o[v, 9] - 2 * t - 2 * o12 - 3 * o14
        o8 = o[v, 8] // 2 - o12 - o13 - 3 * o14
        o[v, 7] = d * (d - 1) * (d - 2) // 6 - o11 - o13 - o14
        o[v, 6] -= o9 + o10 + 2 * o12 + o13 + 3 * o14
        o[v, 5] = (d - 1) * o[v, 1] - 2 * t - 2 * o8 - o10 - 2 * o11 - 2 * o12 - 4 * o13 - 6 * o14
        o[v, 4] -= d * (d - 1) + 2 * t + 2 * o8 + 2 * o9 + o10 + 4 * o12 + 2 * o13 + 6 * o14
        o[v, 2] = d * (d - 1) // 2 - t
        o[v, 1] -= 2 * t
        o[v, 0] = d
        o[v, 8], o[v, 9], o[v, 10], o[v, 11], o[v, 12], o[v, 13], o[v, 14] = o8, o9, o10, o11, o12, o13, o14
    return o


@compiled
def _count_orbits(
    first: int, last: int, offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray, total: bool, out: np.ndarray
) -> None:
    for g in range(first, last):
        starts, heads = one_graph(g, offsets, indptr, indices)
        if total and len(starts) - 1 <= MOST_NODES:
            for k, count in enumerate(census(starts, heads)):
                out[g, k] = count
            continue
        order, starts, heads, upward = _ranked(starts, heads)
        rows = _graph_orbits(starts, heads, upward)
        for i, v in enumerate(order):
            for k in range(15):
                out[g if total else offsets[g] + v, k] += rows[i, k]


def orbit_costs(offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """The nanoseconds that counting each graph's orbits may take.

    Each edge has the shorter of its ends' lists read, and each triangle found there a row of bits.
    """
    starts = indptr[offsets]
    arcs = np.diff(starts).astype(float)
    reads = arcs / 2 * arcs / np.maximum(np.diff(offsets), 1)  # exact for a regular graph
    for g in np.flatnonzero(arcs > 100_000):  # a smaller graph is far from the limit, however uneven
        own, heads = np.diff(indptr[offsets[g] : offsets[g + 1] + 1]), indices[starts[g] : starts[g + 1]] - offsets[g]
        reads[g] = np.minimum(own.repeat(own), own[heads]).sum() / 2
    return 40 * arcs + reads * (4 + reads / np.maximum(arcs, 1) / 50)


def count_orbits(offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray, *, total: bool) -> np.ndarray:
    """A row for each node or, if `total`, the sum of each graph's rows."""
    out = np.zeros((len(offsets) - 1 if total else offsets[-1], 15), np.int64)
    over_chunks(_count_orbits, orbit_costs(offsets, indptr, indices), offsets, indptr, indices, total, out)
    return out
