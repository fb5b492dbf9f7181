"""Exact isomorphism classes, with labels, directions and weights, and with a bound on the work.

Graphs with different Weisfeiler-Lehman hashes are distinct. Equal hashes prove nothing (a 6-cycle and two
triangles share theirs), so those are settled by a search that ends in a verified bijection or in none.
"""

import numpy as np

from ..descriptors import node_clustering, node_square_clustering
from ..descriptors.refinement import stable_colours
from ..descriptors.wl import label_colours, refine
from ..graphs import GraphSet

SPARE_STEPS = 500  # search steps a graph may take beyond one for each node


def _weight_bits(graphs: GraphSet) -> np.ndarray:
    """Weights are compared in single precision, in which most models hold them."""
    return np.asarray(graphs.weights, np.float32).view(np.uint32)


def _colours(graphs: GraphSet) -> tuple[np.ndarray, np.ndarray]:
    nodes, arcs = label_colours(graphs)
    return nodes, arcs + _weight_bits(graphs) if graphs.weighted else arcs


def _settled(pair: GraphSet, arc_colours: np.ndarray, colours: np.ndarray) -> np.ndarray:
    return stable_colours(pair.indptr.copy(), pair.indices.copy(), arc_colours.copy(), colours, False)


def _is_isomorphism(pair: GraphSet, left: np.ndarray, right: np.ndarray) -> bool:
    place = np.empty(2 * len(left), np.int64)
    place[left] = place[right] = np.arange(len(left))
    arcs = (place[pair.sources] * len(left) + place[pair.indices]).reshape(2, -1)
    order = arcs.argsort(axis=1)
    on_arcs = [arcs, pair.forward, _weight_bits(pair) if pair.weighted else None]
    if pair.edge_labels is not None:
        on_arcs.append(pair.edge_labels.codes)
    same = [np.take_along_axis(values.reshape(2, -1), order, 1) for values in on_arcs if values is not None]
    if pair.node_labels is not None:
        same.append(pair.node_labels.codes[np.array([left, right])])
    return all(np.array_equal(first, second) for first, second in same)


def _search(pair: GraphSet, colours: np.ndarray, steps: int) -> tuple[bool | None, int]:
    """Whether two graphs of equal size are isomorphic (None if the steps run out), and the steps left.

    Colours are refined on both graphs together. While nodes share a colour, one of them is matched in turn
    with each candidate, and the two get a colour of their own.
    """
    n, arc_colours = pair.offsets[1], _colours(pair)[1]
    stack: list[tuple[np.ndarray, list[int]]] = [(colours, [])]
    while stack:
        if steps == 0:
            return None, 0
        steps -= 1
        colours, matched = stack.pop()
        colours = colours.copy()
        colours[matched] = ~colours[matched]
        colours = _settled(pair, arc_colours, colours)
        left, right = colours[:n].argsort(kind="stable"), n + colours[n:].argsort(kind="stable")
        if not np.array_equal(colours[left], colours[right]):
            continue
        if _is_isomorphism(pair, left, right):
            return True, steps
        for v in left[1:][colours[left[1:]] == colours[left[:-1]]][:1]:
            stack += [(colours, [v, w]) for w in right[colours[right] == colours[v]]]
    return False, steps


def classes(graphs: GraphSet) -> tuple[np.ndarray, np.ndarray]:
    """For each graph (none may be empty), the first one isomorphic to it, and whether the search gave up.

    A graph whose search gave up stands for itself: it is never counted as a copy.
    """
    colours, arc_colours = _colours(graphs)
    for values in (node_clustering(graphs), node_square_clustering(graphs)):
        colours = refine(graphs.indptr, graphs.indices, arc_colours, colours + values.view(np.uint64))
    for _ in range(2):
        colours = refine(graphs.indptr, graphs.indices, arc_colours, colours)
    keys = zip(np.add.reduceat(colours, graphs.offsets[:-1]), graphs.n_nodes, graphs.n_edges, strict=True)

    first, undecided = np.arange(len(graphs)), np.zeros(len(graphs), bool)
    known: dict[tuple[int, int, int], list[int]] = {}
    for g, key in enumerate(keys):
        steps = key[1] + SPARE_STEPS
        for other in known.setdefault(key, []):
            start = np.concatenate([colours[graphs.offsets[i] : graphs.offsets[i + 1]] for i in (other, g)])
            same, steps = _search(graphs[[other, g]], start, steps)
            if same is None:
                undecided[g] = True
                break
            if same:
                first[g] = other
                break
        else:
            known[key].append(g)
    return first, undecided
