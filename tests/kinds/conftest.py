from dataclasses import replace

import numpy as np
import pytest

from mmdlab import GraphSet
from mmdlab.graphs import pointers


def packed(matrices, *, directed=False, weighted=False):
    """A set from adjacency matrices, without going through the readers."""
    sizes = [len(matrix) for matrix in matrices]
    u, v = np.hstack([np.array(m.nonzero()) + start for m, start in zip(matrices, pointers(sizes), strict=False)])
    weights = np.concatenate([m[m.nonzero()] for m in matrices]).astype(float) if weighted else None
    return GraphSet.from_edges(sizes, u, v, directed=directed, weights=weights)


@pytest.fixture(scope="session")
def pack():
    return packed


@pytest.fixture(scope="session", params=[False, True], ids=["undirected", "directed"])
def mixed(request):
    """Weighted graphs with attributes on nodes and edges, from one node to complete, some with no edge."""
    rng, directed = np.random.default_rng(0), request.param
    shapes = [(1, 0), (2, 1), (5, 0), (6, 1), *((n, p) for n in (4, 9, 15) for p in (0.1, 0.2, 0.4, 0.7)), (3, 0)]
    matrices = [(rng.random((n, n)) < p) * rng.random((n, n)) * (1 - np.eye(n)) for n, p in shapes]
    graphs = packed([m if directed else np.triu(m) for m in matrices], directed=directed, weighted=True)
    return replace(
        graphs,
        node_features=rng.normal(size=(graphs.offsets[-1], 3)),
        edge_features=np.column_stack((np.sin(20 * graphs.weights), graphs.weights**2)),
    )


@pytest.fixture(scope="session")
def renumbered():
    """A function that gives the same set with each graph's nodes in another order."""

    def renumber(graphs, seed=0):
        old = np.lexsort((np.random.default_rng(seed).random(graphs.offsets[-1]), graphs.owners))
        new, (u, v, arcs) = old.argsort(), graphs.edges()
        data = graphs.data_at(old, arcs)
        return GraphSet.from_edges(graphs.n_nodes, new[u], new[v], directed=graphs.directed, **data)

    return renumber
