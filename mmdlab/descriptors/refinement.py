"""Colour refinement run to its end, in about linear time.

Plain Weisfeiler-Lehman rounds need n/2 passes over a path. Here a round reads only the neighbours of the nodes
whose colour has just changed, and one part of each colour that splits keeps the old colour.
"""

import numpy as np

from .._utils.threads import compiled
from .wl import mix


@compiled
def stable_colours(
    starts: np.ndarray, heads: np.ndarray, arc_colours: np.ndarray, seeds: np.ndarray, break_ties: bool
) -> np.ndarray:
    """A hash for each node of one graph, which is the same for two nodes if refining `seeds` never separates them.

    With `break_ties`, one node of a colour is then set apart and refinement resumes, until all hashes differ. They
    number the nodes canonically, provided that nodes which refinement cannot separate are symmetric.
    """
    n = len(seeds)
    cell, size, name = np.zeros(n, np.int64), np.zeros(n + 1, np.int64), np.zeros(n + 1, np.uint64)
    heir, heir_size = np.zeros(n + 1, np.uint64), np.zeros(n + 1, np.int64)
    heard, touched, is_touched = seeds.copy(), np.arange(n), np.ones(n, np.bool_)
    for arc in range(len(heads)):
        heard[heads[arc]] += mix(arc_colours[arc])
    size[0], cells, count = n, 1, n
    waiting, listed_in, turn = np.arange(n), cell.copy(), n
    while count or (break_ties and cells < n):
        if not count:
            if turn == n:
                waiting, listed_in, turn = np.argsort(cell.view(np.uint64), kind="mergesort"), cell.copy(), 0
            v = waiting[turn]
            turn += 1
            if cell[v] != listed_in[v] or size[cell[v]] == 1:  # a node that has moved waits for its new cell's turn
                continue
            touched[0], heard[v], count = v, cells, 1
        keys = np.empty(count, np.uint64)
        for i in range(count):
            v = touched[i]
            keys[i] = mix(name[cell[v]] + mix(heard[v]))
            heard[v], is_touched[v], heir_size[cell[v]] = 0, False, 0
            size[cell[v]] -= 1
        order = np.argsort(keys, kind="mergesort")

        # The untouched nodes of a cell keep its name. If there are none, its largest part does.
        run = 0
        for i in range(count):
            old, key = cell[touched[order[i]]], keys[order[i]]
            run = run + 1 if i and key == keys[order[i - 1]] else 1
            if not size[old] and run > heir_size[old]:
                heir[old], heir_size[old] = key, run
        moved, n_moved = np.empty(count, np.int64), 0
        for i in order:
            v = touched[i]
            if not heir_size[cell[v]] or keys[i] != heir[cell[v]]:
                if keys[i] != name[cells - 1]:
                    name[cells] = keys[i]
                    cells += 1
                cell[v], moved[n_moved] = cells - 1, v
                n_moved += 1
            size[cell[v]] += 1

        count = 0
        for v in moved[:n_moved]:
            for arc in range(starts[v], starts[v + 1]):
                u = heads[arc]
                heard[u] += mix(name[cell[v]] + arc_colours[arc])
                if not is_touched[u]:
                    is_touched[u], touched[count] = True, u
                    count += 1
    for v in range(n):
        heard[v] = mix(name[cell[v]])
    return heard
