"""The spectrum of the normalised Laplacian D^(−1/2)(D − A)D^(−1/2), in which an isolated node gives 0.

Each graph is reduced once to a tridiagonal matrix with the same eigenvalues. A histogram then needs no
eigenvalue: the signs of a Sturm sequence count how many lie below each bin edge. Eigenvalues count as
rounded to 9 decimals and clipped to [0, 2], so that node order cannot move one out of its bin.
"""

from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import types
from numba.extending import get_cython_function_address

from .._utils.threads import compiled, over_chunks
from ..graphs import GraphSet, as_graphs
from .householder import tridiagonalise
from .memo import memoised

SMALL = 300  # nodes; beyond this, LAPACK's blocked reduction is as fast


def _lapack(name: str, arguments: int) -> Any:
    # A named symbol, unlike a ctypes pointer, lets Numba cache its callers on disk.
    add_symbol(f"mmdlab_{name}", get_cython_function_address("scipy.linalg.cython_lapack", name))
    return types.ExternalFunction(f"mmdlab_{name}", types.void(*[types.voidptr] * arguments))


_dsytrd = _lapack("dsytrd", 10)
_dsterf = _lapack("dsterf", 4)


@compiled
def laplacian(indptr: np.ndarray, indices: np.ndarray, start: int) -> np.ndarray:
    """The dense normalised Laplacian of the graph whose first node is `start`."""
    n = len(indptr) - 1
    scale = np.empty(n)
    for v in range(n):
        scale[v] = 1 / np.sqrt(max(indptr[v + 1] - indptr[v], 1))
    matrix = np.zeros((n, n))
    for v in range(n):
        for arc in range(indptr[v], indptr[v + 1]):
            matrix[v, v] = 1.0
            matrix[v, indices[arc] - start] = -scale[v] * scale[indices[arc] - start]
    return matrix


@compiled
def _reduce(
    first: int, last: int, offsets: np.ndarray, indptr: np.ndarray, indices: np.ndarray, out: np.ndarray
) -> None:
    lower = np.full(1, ord("L"), np.uint8)
    for g in range(first, last):
        start, stop = offsets[g], offsets[g + 1]
        n = stop - start
        matrix = laplacian(indptr[start : stop + 1], indices, start)
        d, e = out[0, start:stop], out[1, start:stop]
        if 0 < n <= SMALL:
            tridiagonalise(matrix, d, e)
        elif n:
            tau, work = np.empty(n), np.empty(32 * n)
            size, room, info = np.full(1, n, np.int32), np.full(1, 32 * n, np.int32), np.zeros(1, np.int32)
            _dsytrd(lower.ctypes, size.ctypes, matrix.ctypes, size.ctypes, d.ctypes, e.ctypes,
                    tau.ctypes, work.ctypes, room.ctypes, info.ctypes)  # fmt: skip
            if info[0]:
                raise ArithmeticError("LAPACK could not tridiagonalise a Laplacian.")


@memoised
def _tridiagonal(graphs: GraphSet) -> np.ndarray:
    """Row 0 holds each graph's diagonal and row 1 its subdiagonal, followed by a zero."""
    out = np.zeros((2, graphs.offsets[-1]))
    n = graphs.n_nodes.astype(float)
    over_chunks(_reduce, n * n * (10 + 0.1 * n), graphs.offsets, graphs.indptr, graphs.indices, out)
    return out


@compiled
def _count_bins(
    first: int, last: int, offsets: np.ndarray, bands: np.ndarray, cuts: np.ndarray, out: np.ndarray
) -> None:
    pivots, below = np.empty(len(cuts)), np.empty(len(cuts))
    for g in range(first, last):
        pivots[:], below[:] = 1.0, 0.0
        coupling = 0.0
        for i in range(offsets[g], offsets[g + 1]):
            diagonal = bands[0, i]
            for k in range(len(cuts)):
                pivot = diagonal - cuts[k] - coupling / pivots[k]
                pivots[k] = pivot
                below[k] += pivot < 0
            coupling = bands[1, i] ** 2 + 1e-100  # never 0 / 0
        out[g, -1] = offsets[g + 1] - offsets[g]
        for k in range(len(cuts)):
            out[g, k] += below[k]
            out[g, k + 1] -= below[k]


def spectral_counts(graphs: GraphSet, bins: int) -> np.ndarray:
    """How many eigenvalues of each graph fall in each of `bins` equal bins over [−1e-5, 2]."""
    inner = np.linspace(-1e-5, 2, bins + 1)[1:-1]
    cuts = (np.ceil(inner * 1e9 - 1e-3) - 0.5) / 1e9  # the least value that rounds to the edge or above
    out = np.zeros((len(graphs), bins))
    over_chunks(_count_bins, graphs.n_nodes * bins, graphs.offsets, _tridiagonal(graphs), cuts, out)
    return out


@compiled
def _solve(first: int, last: int, offsets: np.ndarray, bands: np.ndarray) -> None:
    for g in range(first, last):
        start, stop = offsets[g], offsets[g + 1]
        size, info = np.full(1, stop - start, np.int32), np.zeros(1, np.int32)
        _dsterf(size.ctypes, bands[0, start:stop].ctypes, bands[1, start:stop].ctypes, info.ctypes)
        if info[0]:
            raise ArithmeticError("LAPACK's eigenvalue iteration did not converge.")


def eigenvalues(graphs: Any) -> np.ndarray:
    """All eigenvalues, ascending within each graph, graph after graph."""
    graphs = as_graphs(graphs)
    bands = _tridiagonal(graphs).copy()
    over_chunks(_solve, 30.0 * graphs.n_nodes**2, graphs.offsets, bands)
    return bands[0].round(9).clip(0, 2)
