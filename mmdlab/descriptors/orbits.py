"""Triangles, and the 15 orbits of the connected graphlets on up to four nodes.

Only triangles and 4-cliques are counted directly, on bit rows of the adjacency matrix. Every other orbit
follows from a count of not necessarily induced subgraphs, less the denser graphlets that contain them.

Orbits: 0 edge; 1, 2 end and middle of a 3-path; 3 triangle; 4, 5 end and inner node of a 4-path; 6, 7 leaf
and centre of a claw; 8 four-cycle; 9, 10, 11 the nodes of degree 1, 2, 3 in a tailed triangle; 12, 13 those
of degree 2, 3 in a diamond; 14 four-clique.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from .._utils.threads import compiled, over_chunks
from ..graphs import GraphSet, as_graphs
from .memo import memoised

ONE = np.uint64(1)


def _population_count(context: Any, word: Any) -> Any:
    from numba import int64, uint64

    return int64(uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_ones: Any = intrinsic(_population_count)


@compiled
def _bit_rows(indptr: np.ndarray, indices: np.ndarray, start: int) -> np.ndarray:
    n = len(indptr) - 1
    rows = np.zeros((n, (n + 63) // 64), np.uint64)
    for v in range(n):
        for arc in range(indptr[v], indptr[v + 1]):
            u = indices[arc] - start
            rows[v, u >> 6] |= ONE << np.uint64(u & 63)
    return rows


@compiled
def _count_triangles(
    first: int, last: int, offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray, out: np.ndarray
) -> None:
    for g in range(first, last):
        start, stop = offsets[g], offsets[g + 1]
        rows = _bit_rows(indptr[start : stop + 1], indices, start)
        for v in range(start, stop):
            twice = 0
            for arc in range(indptr[v], indptr[v + 1]):
                for k in range(rows.shape[1]):
                    twice += _ones(rows[v - start, k] & rows[indices[arc] - start, k])
            out[v] = twice // 2


@compiled
def _graph_orbits(indptr: np.ndarray, indices: np.ndarray, start: int, o: np.ndarray) -> None:
    """Fill the zeroed `o`, a row a node. Columns first hold counts of subgraphs, induced or not."""
    n = len(o)
    rows = _bit_rows(indptr, indices, start)
    words = rows.shape[1]
    common = np.empty(words, np.uint64)
    degree = indptr[1:] - indptr[:-1]

    for v in range(n):
        for arc in range(indptr[v], indptr[v + 1]):
            u = indices[arc] - start
            o[v, 1] += degree[u] - 1
            o[v, 6] += (degree[u] - 1) * (degree[u] - 2) // 2
            if u < v:
                continue
            shared = 0
            for k in range(words):
                common[k] = rows[v, k] & rows[u, k]
                shared += _ones(common[k])
            o[v, 10] += shared * (degree[u] - 2)
            o[u, 10] += shared * (degree[v] - 2)
            o[v, 13] += shared * (shared - 1) // 2
            o[u, 13] += shared * (shared - 1) // 2
            for k in range(words):
                left = common[k]
                while left:
                    w = 64 * k + _ones(~left & (left - ONE))
                    left &= left - ONE
                    o[w, 3] += 1
                    o[w, 12] += shared - 1
                    for j in range(words):
                        o[w, 14] += _ones(common[j] & rows[w, j])

    # Two paths from v to the same w close a 4-cycle. Each pair of opposite corners is met once.
    paths = np.zeros(n, np.int64)
    reached = np.empty(n + 1, np.int64)
    for v in range(n):
        count = 0
        for arc in range(indptr[v], indptr[v + 1]):
            u = indices[arc] - start
            o[v, 4] += o[u, 1]
            o[v, 9] += o[u, 3]
            second = indptr[u]
            while indices[second] - start < v:
                w = indices[second] - start
                reached[count] = w
                count += paths[w] == 0
                paths[w] += 1
                second += 1
        for i in range(count):
            w = reached[i]
            cycles = paths[w] * (paths[w] - 1) // 2
            o[v, 8] += cycles
            o[w, 8] += cycles
            paths[w] = 0

    for v in range(n):
        d, t = degree[v], o[v, 3]
        o14 = o[v, 14] // 3
        o13 = o[v, 13] - 3 * o14
        o12 = o[v, 12] - 3 * o14
        o11 = t * (d - 2) - 2 * o13 - 3 * o14
        o10 = o[v, 10] - 2 * o12 - 2 * o13 - 6 * o14
        o9 = o[v, 9] - 2 * t - 2 * o12 - 3 * o14
        o8 = o[v, 8] - o12 - o13 - 3 * o14
        o[v, 7] = d * (d - 1) * (d - 2) // 6 - o11 - o13 - o14
        o[v, 6] -= o9 + o10 + 2 * o12 + o13 + 3 * o14
        o[v, 5] = (d - 1) * o[v, 1] - 2 * t - 2 * o8 - o10 - 2 * o11 - 2 * o12 - 4 * o13 - 6 * o14
        o[v, 4] -= d * (d - 1) + 2 * t + 2 * o8 + 2 * o9 + o10 + 4 * o12 + 2 * o13 + 6 * o14
        o[v, 2] = d * (d - 1) // 2 - t
        o[v, 1] -= 2 * t
        o[v, 0] = d
        o[v, 8], o[v, 9], o[v, 10], o[v, 11], o[v, 12], o[v, 13], o[v, 14] = o8, o9, o10, o11, o12, o13, o14


@compiled
def _count_orbits(
    first: int, last: int, offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray, total: bool, out: np.ndarray
) -> None:
    """Fill `out` with a row for each node or, if `total`, with the sum of each graph's rows."""
    for g in range(first, last):
        start, stop = offsets[g], offsets[g + 1]
        rows = np.zeros((stop - start, 15), np.int64) if total else out[start:stop]
        _graph_orbits(indptr[start : stop + 1], indices, start, rows)
        if total:
            for v in range(len(rows)):
                for k in range(15):
                    out[g, k] += rows[v, k]


def _orbits(graphs: GraphSet, *, total: bool) -> np.ndarray:
    out = np.zeros((len(graphs) if total else graphs.offsets[-1], 15), np.int64)
    costs = graphs.n_edges * (100 + 20 * graphs.n_edges / np.maximum(graphs.n_nodes, 1))
    over_chunks(_count_orbits, costs, graphs.offsets, graphs.indptr, graphs.indices, total, out)
    return out


def node_orbits(graphs: Any) -> np.ndarray:
    """The 15 orbit counts of every node, as 64-bit integers, graph after graph."""
    return _orbits(as_graphs(graphs), total=False)


@memoised
def orbit_totals(graphs: GraphSet) -> np.ndarray:
    return _orbits(graphs, total=True)


@memoised
def node_clustering(graphs: GraphSet) -> np.ndarray:
    """2·triangles / (d(d − 1)) for every node, and 0 below degree 2."""
    triangles = np.zeros(graphs.offsets[-1], np.int64)
    over_chunks(_count_triangles, 10 * graphs.n_edges, graphs.offsets, graphs.indptr, graphs.indices, triangles)
    d = graphs.degrees
    return 2 * triangles / np.maximum(d * (d - 1), 1)


@memoised
def node_square_clustering(graphs: GraphSet) -> np.ndarray:
    """The share of the possible 4-cycles through each node that exist, as networkx defines it."""
    o = node_orbits(graphs).T
    squares = o[8] + o[12] + o[13] + 3 * o[14]
    possible = (o[0] - 1) * (o[1] + 2 * o[3]) - 2 * o[3] - squares
    return squares / np.maximum(possible, 1)
