"""The length of the shortest cycle through each edge.

Bridges and triangles are found directly. Every other edge gets a breadth-first search from both of its ends.
Many of those searches would read the neighbours of the same hub, so hubs are first dealt with once, and taken out.
"""

import numpy as np

from ..._utils.threads import over_chunks
from .. import compiled
from ..adjacency import one_graph, opposite_arcs, shared_neighbours

LONG = 10  # stands for 10 or more
NO_CYCLE = 11
HUB = 64  # a node is taken out if searches might spend this many passes over the graph on its neighbours


@compiled
def _mark_bridges(starts: np.ndarray, heads: np.ndarray, opposite: np.ndarray, lengths: np.ndarray) -> None:
    """Tarjan's rule: an edge of a depth-first tree is a bridge if no other edge climbs out of the subtree below it."""
    n = len(starts) - 1
    depth, highest = np.zeros(n, np.int64), np.zeros(n, np.int64)
    upward, cursor = np.full(n, -1, np.int64), starts.copy()
    for root in range(n):
        if depth[root]:
            continue
        v = root
        depth[v] = highest[v] = 1
        while v != root or cursor[v] < starts[v + 1]:
            if cursor[v] == starts[v + 1]:
                parent = heads[upward[v]]
                if highest[v] == depth[v]:
                    lengths[upward[v]] = lengths[opposite[upward[v]]] = NO_CYCLE
                highest[parent] = min(highest[parent], highest[v])
                v = parent
                continue
            arc = cursor[v]
            cursor[v] += 1
            u = heads[arc]
            if not depth[u]:
                depth[u] = highest[u] = depth[v] + 1
                upward[u] = opposite[arc]
                v = u
            elif arc != upward[v]:
                highest[v] = min(highest[v], depth[u])


@compiled
def _through_hub(
    hub: int, starts: np.ndarray, heads: np.ndarray, opposite: np.ndarray, removed: np.ndarray, lengths: np.ndarray
) -> None:
    """Lower `lengths` by the cycles that one edge closes in the hub's breadth-first tree.

    A cycle through the hub is a sum of such cycles, none longer than itself, so each of its edges lies on one of them.
    """
    n = len(removed)
    depth, upward, queue = np.full(n, -1, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    depth[hub], queue[0], done, queued = 0, hub, 0, 1
    while done < queued:
        v = queue[done]
        done += 1
        for arc in range(starts[v], starts[v + 1]):
            u = heads[arc]
            if depth[u] < 0:
                if not removed[u] and 2 * depth[v] + 2 < LONG:
                    depth[u], upward[u], queue[queued] = depth[v] + 1, opposite[arc], u
                    queued += 1
            elif depth[u] >= depth[v]:
                length = depth[u] + depth[v] + 1  # at least that of the cycle, whose two paths may share a start
                step, deeper, other = arc, u, v
                while True:  # climb from both ends until they meet
                    lengths[step] = lengths[opposite[step]] = min(lengths[step], length)
                    if deeper == other:
                        break
                    if depth[deeper] < depth[other]:
                        deeper, other = other, deeper
                    step = upward[deeper]
                    deeper = heads[step]


@compiled
def _search(
    starts: np.ndarray, heads: np.ndarray, opposite: np.ndarray, removed: np.ndarray, lengths: np.ndarray
) -> None:
    """Lower `lengths` by the cycles among the nodes that remain, growing whichever end's ball is cheaper to grow."""
    n = len(removed)
    seen_by = np.full(n, -1, np.int64)  # the arc from whose tail the node was reached
    queues = np.empty((2, n), np.int32)
    ends, done = np.empty(2, np.int64), np.empty(2, np.int64)
    queued, work = np.empty(2, np.int64), np.empty(2, np.int64)
    for edge in range(len(heads)):
        if edge > opposite[edge] or not 4 < lengths[edge] < NO_CYCLE:
            continue
        if removed[heads[edge]] or removed[heads[opposite[edge]]]:
            continue
        ends[0], ends[1] = edge, opposite[edge]
        for side in range(2):
            v = heads[ends[1 - side]]
            seen_by[v], queues[side, 0], done[side], queued[side] = ends[side], v, 0, 1
            work[side] = starts[v + 1] - starts[v]
        length = 2  # of a cycle that the next step would close
        while length < lengths[edge]:
            side = 0 if work[0] <= work[1] else 1
            mine, theirs, level_end = ends[side], ends[1 - side], queued[side]
            work[side] = 0
            while done[side] < level_end and length < lengths[edge]:
                v = queues[side, done[side]]
                done[side] += 1
                for arc in range(starts[v], starts[v + 1]):
                    u = heads[arc]
                    if arc == mine or seen_by[u] == mine or removed[u] or lengths[arc] == NO_CYCLE:
                        continue
                    if seen_by[u] == theirs:
                        lengths[mine] = lengths[theirs] = length
                        break
                    seen_by[u], queues[side, queued[side]] = mine, u
                    queued[side] += 1
                    work[side] += starts[u + 1] - starts[u]
            length += 1


@compiled
def _find_lengths(
    first: int, last: int, offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray, out: np.ndarray
) -> None:
    for g in range(first, last):
        starts, heads = one_graph(g, offsets, indptr, indices)
        opposite = opposite_arcs(starts, heads)
        lengths = out[indptr[offsets[g]] : indptr[offsets[g + 1]]]
        triangles = shared_neighbours(starts, heads, opposite)
        for arc in range(len(heads)):
            lengths[arc] = 3 if triangles[arc] else LONG
        _mark_bridges(starts, heads, opposite, lengths)
        removed = np.zeros(len(starts) - 1, np.bool_)
        while True:
            open_arcs, hub, degree = 0, 0, 0
            for v in range(len(removed)):
                if not removed[v]:
                    if starts[v + 1] - starts[v] > degree:
                        hub, degree = v, starts[v + 1] - starts[v]
                    for arc in range(starts[v], starts[v + 1]):
                        open_arcs += 4 < lengths[arc] < NO_CYCLE  # without a triangle, 4 cannot be bettered
            if degree * open_arcs <= HUB * len(heads):
                break
            _through_hub(np.int64(hub), starts, heads, opposite, removed, lengths)  # else it is compiled for 0 too
            removed[hub] = True
        if open_arcs:
            _search(starts, heads, opposite, removed, lengths)


def shortest_cycles(offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """For each arc, the length of the shortest cycle through its edge: 3 to 9, `LONG` or `NO_CYCLE`."""
    out = np.empty(len(indices), np.int8)
    over_chunks(_find_lengths, 75 * np.diff(indptr[offsets]), offsets, indptr, indices, out)
    return out
