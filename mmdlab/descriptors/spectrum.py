"""The spectrum of the normalised Laplacian, and its histogram.

Eigenvalues count as rounded to 9 decimals and clipped to [0, 2], so that the order of the nodes cannot move one out of
its bin. The histogram is defined by `spectral_histograms`, and `spectral_counts` gives the same more quickly.
"""

from functools import cache
from typing import Any

import numpy as np

from .._compiled.spectrum import tridiagonal
from .._compiled.spectrum.inertia import inertia_counts
from ..graphs import GraphSet
from ..io.objects.convert import as_graphs
from .limits import check_dense, check_spectra
from .node_values import BINS, histograms, memoised, with_nodes
from .record import Descriptor, shares

LOW, HIGH = -1e-5, 2  # the range of the bins


def laplacian(adjacency: np.ndarray) -> np.ndarray:
    """I − D^−½ A D^−½, in which an isolated node has a row of zeros."""
    degrees = adjacency.sum(axis=1)
    scale = 1 / np.sqrt(np.where(degrees > 0, degrees, 1))
    return np.diag(degrees > 0) - scale[:, None] * adjacency * scale


def spectral(graphs: Any, *, bins: int = 200) -> np.ndarray:
    """The histogram over [−1e-5, 2] of all eigenvalues of the normalised Laplacian, I − D^−½ A D^−½.

    Parameters
    ----------
    graphs : graphs
        In any form that `as_graphs` takes. Each needs a node.
    bins : int
        The number of bins.

    Returns
    -------
    numpy.ndarray
        A row a graph, summing to 1.

    References
    ----------
    GRAN (Liao et al., 2019) is scored by it, and O'Bray et al. (2022) study it.

    Examples
    --------
    The eigenvalues of a 4-cycle are 0, 1, 1 and 2.

    >>> import networkx as nx
    >>> from mmdlab import descriptors
    >>> descriptors.spectral([nx.cycle_graph(4)], bins=3)
    array([[0.25, 0.5 , 0.25]])
    """
    return shares(spectral_counts(with_nodes(graphs, bins), bins))


def eigenvalues(graphs: Any) -> np.ndarray:
    """All eigenvalues of the normalised Laplacian, rounded to 9 decimals.

    Parameters
    ----------
    graphs : graphs
        In any form that `as_graphs` takes.

    Returns
    -------
    numpy.ndarray
        The eigenvalues, ascending within each graph, graph after graph.

    Examples
    --------
    >>> import networkx as nx
    >>> from mmdlab import descriptors
    >>> descriptors.eigenvalues([nx.complete_graph(3)])
    array([0. , 1.5, 1.5])
    """
    graphs = as_graphs(graphs)
    check_dense(graphs, "listing its eigenvalues")
    return _solved(graphs).round(9).clip(0, 2)


@memoised
def _solved(graphs: GraphSet) -> np.ndarray:
    return tridiagonal.solved(graphs.offsets, _bands(graphs, np.arange(len(graphs)))).copy()


def spectral_histograms(graphs: GraphSet, eigenvalues: np.ndarray, bins: int) -> np.ndarray:
    """How many of each graph's eigenvalues fall in each bin."""
    return histograms(graphs, eigenvalues.round(9).clip(0, 2), LOW, HIGH, bins)


def spectral_counts(graphs: GraphSet, bins: int) -> np.ndarray:
    """The `spectral_histograms` of the graphs' `eigenvalues`, from how many of those lie below each bin edge.

    Those counts need no eigenvalue. A large sparse graph gives them by Sylvester's law of inertia, and any other by
    the signs of a Sturm sequence. The counts are kept with the set, and serve any coarser bins with the same edges.
    """
    known = graphs.memo.setdefault(spectral_counts, {})
    finer = next((each for each in list(known) if _holds_the_cuts(each, bins)), bins)
    if finer not in known:
        known[finer] = _count_below(graphs, _cuts(finer))
    below = known[finer][:, finer // bins - 1 :: finer // bins]
    counts = np.hstack((below, graphs.n_nodes[:, None]), dtype=float)
    counts[:, 1:] -= below
    return counts


def _cuts(bins: int) -> np.ndarray:
    """For each inner edge, the least value that rounds to it or above."""
    return (np.ceil(np.linspace(LOW, HIGH, bins + 1)[1:-1] * 1e9 - 1e-3) - 0.5) / 1e9


@cache
def _holds_the_cuts(finer: int, bins: int) -> bool:
    return finer % bins == 0 and np.array_equal(_cuts(finer)[finer // bins - 1 :: finer // bins], _cuts(bins))


def _count_below(graphs: GraphSet, cuts: np.ndarray) -> np.ndarray:
    below = inertia_counts(graphs.offsets, graphs.indptr, graphs.indices, cuts)
    rest = np.flatnonzero(np.isnan(below).any(axis=1))
    check_spectra(graphs, rest)
    tridiagonal.sturm_counts(graphs.offsets, _bands(graphs, rest), rest, cuts, out=below)
    return below.astype(np.min_scalar_type(graphs.n_nodes.max(initial=0)))


def _bands(graphs: GraphSet, chosen: np.ndarray) -> np.ndarray:
    """Tridiagonal matrices with the chosen graphs' eigenvalues. They are kept, as they serve any number of bins."""
    if (key := (_bands, chosen.tobytes())) not in graphs.memo:
        graphs.memo[key] = tridiagonal.reduced(graphs.offsets, graphs.indptr, graphs.indices, chosen)
    return graphs.memo[key]


def _spectral_shares(graphs: GraphSet, bins: int) -> np.ndarray:
    """Shares in place of counts, because SPECTRE normalises this histogram twice."""
    return shares(spectral_counts(graphs, bins))


DESCRIPTORS = (Descriptor("spectral", _spectral_shares, histogram=True, bins=100, candidates=BINS),)
