"""The lengths of shortest paths, by breadth-first search from many nodes at once."""

import numpy as np

from ..._utils.threads import over_chunks
from .. import compiled
from ..adjacency import one_graph
from ..bits import ONE, mix, ones
from ..identity.numbering import BUDGET, number_graph

ALL_PAIRS = 1000  # nodes; a larger graph's distances are measured from a sample of sources
SOURCES = 64


@compiled
def _spread(starts: np.ndarray, heads: np.ndarray, first: int, reached: np.ndarray) -> tuple[int, int, int]:
    """The count, sum and maximum of the finite distances from the next 64 nodes, each a bit of one word.

    In each step, a node learns of the sources that its neighbours know. `reached` gains how many it knows in the end.
    """
    known, after = np.zeros(len(reached), np.uint64), np.empty(len(reached), np.uint64)
    for v in range(first, min(first + 64, len(known))):
        known[v] = ONE << np.uint64(v - first)
    pairs = total = distance = 0
    while True:
        found = 0
        for v in range(len(known)):
            word = known[v]
            for arc in range(np.uint64(starts[v]), np.uint64(starts[v + 1])):  # unsigned, an index needs no check
                word |= known[np.uint32(heads[arc])]
            after[v], found = word, found + ones(word ^ known[v])
        if not found:
            break
        known, after, distance = after, known, distance + 1
        pairs, total = pairs + found, total + found * distance
    for v in range(len(known)):
        reached[v] += ones(known[v])
    return pairs, total, distance


@compiled
def _all_pairs(
    first: int,
    last: int,
    offsets: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    out: np.ndarray,
    sizes: np.ndarray,
) -> None:
    for g in range(first, last):
        n = offsets[g + 1] - offsets[g]
        if n <= ALL_PAIRS:
            (starts, heads), own = one_graph(g, offsets, indptr, indices), sizes[offsets[g] : offsets[g + 1]]
            for source in range(0, n, 64):
                pairs, total, largest = _spread(starts, heads, source, own)
                out[g, 0] += pairs
                out[g, 1] += total
                out[g, 2] = max(out[g, 2], largest)


def all_paths(offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row a graph with the count, sum and maximum of its finite distances, and the size of each node's component.

    Both are 0 beyond `ALL_PAIRS`.
    """
    nodes = np.diff(offsets)
    out, sizes = np.zeros((len(nodes), 3)), np.zeros(offsets[-1], np.int32)
    costs = np.diff(indptr[offsets]) // 6 * nodes * (nodes <= ALL_PAIRS)
    over_chunks(_all_pairs, costs, offsets, indptr, indices, out, sizes)
    return out, sizes


@compiled
def _from_one(starts: np.ndarray, heads: np.ndarray, source: int) -> tuple[int, int, int]:
    """As `_spread`, but with a queue, since a large graph may take as many steps as it has nodes."""
    distances, queue = np.full(len(starts) - 1, -1), [source]
    distances[source] = total = 0
    for v in queue:
        for u in heads[starts[v] : starts[v + 1]]:
            if distances[u] < 0:
                distances[u], total = distances[v] + 1, total + distances[v] + 1
                queue.append(int(u))
    return len(queue) - 1, total, distances[queue[-1]]


def sampled_paths(starts: np.ndarray, heads: np.ndarray, kinds: np.ndarray, seeds: np.ndarray) -> tuple[float, ...]:
    """One graph's row of `all_paths`, estimated from sources that are chosen by their colour, not by their number.

    Refinement starts from the `kinds` of the arcs and the `seeds` of the nodes. A colour's canonically first node
    stands for it. Colours are drawn by priority sampling, with hashes for chance.
    """
    places, cells, _ = number_graph((starts, heads, kinds.astype(np.uint64)), seeds.astype(np.uint64), BUDGET)
    colours, counts = np.unique(cells, return_counts=True)
    members = np.argsort(places)[colours]
    priority = counts / ((mix.py_func(colours.astype(np.uint64)) + 1.0) / 2**64)
    order = np.argsort(-priority, kind="stable")
    chosen = order[:SOURCES]
    weights = np.maximum(counts[chosen], priority[order[SOURCES]] if len(order) > SOURCES else 0)
    pairs, totals, largest = np.array([_from_one(starts, heads, v) for v in members[chosen]]).T
    return (weights * pairs).sum(), (weights * totals).sum(), largest.max()
