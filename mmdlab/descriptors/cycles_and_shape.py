"""What a node's surroundings do not show: the shortest cycles, and a graph's size, components and distances."""

from typing import Any

import numpy as np

from .._compiled.adjacency import one_graph
from .._compiled.counts.bins import bin_counts
from .._compiled.counts.cycles import NO_CYCLE, shortest_cycles
from .._compiled.counts.paths import ALL_PAIRS, all_paths, sampled_paths
from ..graphs import GraphSet
from ..io.objects.convert import as_graphs
from .node_values import memoised
from .record import Descriptor, shares
from .scaling import whitener


def edge_cycles(graphs: Any) -> np.ndarray:
    """The histogram, over a graph's edges, of the length of the shortest cycle through each.

    Parameters
    ----------
    graphs : graphs
        In any form that `as_graphs` takes. Only the nodes and edges count.

    Returns
    -------
    numpy.ndarray
        A row a graph, summing to 1: the shares of edges whose shortest cycle has length 3, 4, …, 9, then 10 or
        more, then the share on no cycle. A graph without edges has the row of a tree.

    Examples
    --------
    A triangle with a tail has three edges on a 3-cycle, and one on none.

    >>> import networkx as nx
    >>> from mmdlab import descriptors
    >>> descriptors.edge_cycles([nx.lollipop_graph(3, 1)])
    array([[0.75, 0.  , 0.  , 0.  , 0.  , 0.  , 0.  , 0.  , 0.25]])
    """
    packed = as_graphs(graphs)
    counts = bin_counts(packed.indptr[packed.offsets], _cycle_lengths(packed), np.arange(3.0, NO_CYCLE + 2))
    counts[~counts.any(axis=1), -1] = 1
    return shares(counts)


@memoised
def _cycle_lengths(graphs: GraphSet) -> np.ndarray:
    return shortest_cycles(graphs.offsets, graphs.indptr, graphs.indices)


def shape(graphs: Any) -> np.ndarray:
    """Six numbers that describe a graph as a whole, each as log(1 + x).

    Parameters
    ----------
    graphs : graphs
        In any form that `as_graphs` takes. Only the nodes and edges count.

    Returns
    -------
    numpy.ndarray
        A row a graph: its nodes, its components, its cycle rank (edges − nodes + components), the nodes of its
        largest component, and the mean and the largest finite distance between two different nodes (0 without edges).

    Notes
    -----
    Beyond 1,000 nodes, distances are measured from at most 64 sources, chosen by colour refinement.

    Examples
    --------
    In a 5-cycle, each node has two others at distance 1 and two at distance 2.

    >>> import networkx as nx
    >>> import numpy as np
    >>> from mmdlab import descriptors
    >>> np.expm1(descriptors.shape([nx.cycle_graph(5)]))
    array([[5. , 1. , 1. , 5. , 1.5, 2. ]])
    """
    return np.log1p(_shape_numbers(as_graphs(graphs)))


@memoised
def _shape_numbers(graphs: GraphSet) -> np.ndarray:
    nodes, edges = graphs.n_nodes, np.diff(graphs.indptr[graphs.offsets]) // 2
    paths, sizes = all_paths(graphs.offsets, graphs.indptr, graphs.indices)
    for g in np.flatnonzero(nodes > ALL_PAIRS).tolist():
        # Short cycles and the sizes of components tell apart the nodes of most regular graphs, which degrees cannot.
        (start, stop), component = graphs.offsets[g : g + 2], graphs[[g]].components()
        sizes[start:stop] = np.bincount(component)[component]
        lengths = _cycle_lengths(graphs)[graphs.indptr[start] : graphs.indptr[stop]]
        starts, heads = one_graph(g, graphs.offsets, graphs.indptr, graphs.indices)
        paths[g] = sampled_paths(starts, heads, lengths, sizes[start:stop])
    components, largest = np.bincount(graphs.owners, 1 / sizes, len(graphs)).round(), np.zeros(len(graphs), sizes.dtype)
    np.maximum.at(largest, graphs.owners, sizes)
    pairs, total, farthest = paths.T
    rank = edges - nodes + components
    return np.column_stack((nodes, components, rank, largest, total / np.maximum(pairs, 1), farthest))


DESCRIPTORS = (Descriptor("edge_cycles", edge_cycles, histogram=True), Descriptor("shape", shape, scaling=whitener))
