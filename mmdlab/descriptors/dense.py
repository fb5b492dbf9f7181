"""Values of nodes that need each graph as a dense matrix, and histograms of them."""

from collections.abc import Callable

import numpy as np

from .._utils.threads import over_chunks
from ..graphs import GraphSet
from .limits import check_dense


def per_node(
    graphs: GraphSet, entries: np.ndarray, function: Callable[[np.ndarray], np.ndarray], rows: int = 1
) -> np.ndarray:
    """`function` of each graph's matrix, which has `entries` on its arcs. It gives `rows` values for each node."""
    check_dense(graphs, "its weighted or directed spectrum")
    out, sources = np.empty((rows, graphs.offsets[-1])), graphs.sources

    def fill(first: int, last: int) -> None:
        for start, stop in zip(graphs.offsets[first:last], graphs.offsets[first + 1 :], strict=False):
            matrix, arcs = np.zeros((stop - start,) * 2), slice(graphs.indptr[start], graphs.indptr[stop])
            matrix[sources[arcs] - start, graphs.indices[arcs] - start] = entries[arcs]
            out[:, start:stop] = function(matrix)

    over_chunks(fill, 2e4 + graphs.n_nodes.astype(float) ** 3)
    return out


def histograms(graphs: GraphSet, values: np.ndarray, low: float, high: float, bins: int) -> np.ndarray:
    """`numpy.histogram` of each graph's values, of which there is one for each node."""
    place = np.searchsorted(np.linspace(low, high, bins + 1)[1:-1], values, "right")
    counts = np.bincount(graphs.owners * bins + place, values <= high, len(graphs) * bins)
    return counts.reshape(-1, bins)


def spectral_histograms(graphs: GraphSet, eigenvalues: np.ndarray, bins: int) -> np.ndarray:
    """Rounding keeps the order of the nodes from moving an eigenvalue out of its bin, or beyond 2."""
    return histograms(graphs, eigenvalues.round(9).clip(0, 2), -1e-5, 2, bins)
