"""An order of graphs, and of their nodes, that depends on the graphs alone.

Whatever is drawn at random from a set in this order is then the same however its owner listed and numbered it.
"""

import numpy as np

from .._utils.randomness import at_most
from .._utils.threads import compiled
from ..graphs import GraphSet
from .memo import memoised
from .wl import colours


@memoised
def hashes(graphs: GraphSet) -> np.ndarray:
    """A number for each graph with nodes, which isomorphic graphs share."""
    return np.add.reduceat(colours(graphs, 3)[-1], graphs.offsets[:-1])


def signatures(graphs: GraphSet) -> np.ndarray:
    """Rows of numbers, a column a graph, that also tell apart equal structures with other weights or attributes."""
    owners, rows = graphs.owners, [hashes(graphs)]
    for values, at in (
        (graphs.node_features, ...),
        (graphs.edge_features, graphs.indices),
        (graphs.weights, graphs.indices),
    ):
        if values is not None and len(values):
            totals = np.bincount(owners[at], np.square(values).reshape(len(values), -1).sum(axis=1), len(graphs))
            rows.append(totals.astype(np.float32).view(np.uint32))  # the order of a sum moves its last digits
    return np.array(rows, np.uint64)


@memoised
def order_of(graphs: GraphSet) -> np.ndarray:
    return np.lexsort(signatures(graphs)[::-1])


def in_order(graphs: GraphSet) -> GraphSet:
    """Always the same object for one set, so that what is computed of it is shared."""
    if in_order not in graphs.memo and (np.diff(order_of(graphs)) < 0).any():
        graphs.memo[in_order] = graphs[order_of(graphs)]
    return graphs.memo.get(in_order, graphs)


def sample_in_order(graphs: GraphSet, limit: int, rng: np.random.Generator) -> GraphSet:
    """A random `limit` of `in_order(graphs)`. Only those are copied, as a training set can take gigabytes."""
    return in_order(graphs) if len(graphs) <= limit else graphs[order_of(graphs)[at_most(len(graphs), limit, rng)]]


@compiled
def _breadth_first(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Nodes as a search meets them that starts from the lowest unseen one, and takes lower neighbours first."""
    order, seen = np.empty(len(indptr) - 1, np.int64), np.zeros(len(indptr) - 1, np.bool_)
    done = met = 0
    for root in range(len(order)):
        if not seen[root]:
            order[met], seen[root], met = root, True, met + 1
        while done < met:
            for v in indices[indptr[order[done]] : indptr[order[done] + 1]]:
                if not seen[v]:
                    order[met], seen[v], met = v, True, met + 1
            done += 1
    return order


def _with_order(graphs: GraphSet, nodes: np.ndarray) -> GraphSet:
    place, (u, v, arcs) = np.argsort(nodes), graphs.edges()
    data = graphs.data_at(nodes, arcs)
    return GraphSet.from_edges(graphs.n_nodes, place[u], place[v], directed=graphs.directed, **data)


def renumbered(graphs: GraphSet) -> GraphSet:
    """Nodes go by their Weisfeiler-Lehman colours. A search then breaks the ties between symmetric parts alike."""
    by_colour = _with_order(graphs, np.lexsort((colours(graphs, 12)[-1], graphs.owners)))
    return _with_order(by_colour, _breadth_first(by_colour.indptr, by_colour.indices))
