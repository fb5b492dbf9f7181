"""Node energies under the twelve spectral wavelets of SPECTRE (Martinkus et al., 2022)."""

import numpy as np

from .._utils.threads import over_chunks
from ..graphs import GraphSet
from .limits import check_dense
from .memo import memoised
from .spectrum import laplacian

PEAK = 1 + 2 / (3 * np.sqrt(3))  # the spline's maximum
SCALES = np.geomspace(20, 0.5, 11)


def _filters(eigenvalues: np.ndarray) -> np.ndarray:
    x = np.outer(eigenvalues, SCALES)
    spline = np.select([x < 1, x < 2], [x**2, -5 + 11 * x - 6 * x**2 + x**3], 4 / np.maximum(x, 2) ** 2)
    return np.column_stack((PEAK * np.exp(-((eigenvalues / 0.06) ** 4)), spline))


def energies(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """e_j(v) = Σ_k f_j(λ_k)² u_k(v)², with a row for each filter j and a column for each node v."""
    return (vectors**2 @ _filters(values.clip(0, 2)) ** 2).T


@memoised
def node_energies(graphs: GraphSet) -> np.ndarray:
    """The `energies` of the normalised Laplacian, graph after graph."""
    check_dense(graphs, "its wavelets")
    out = np.empty((12, graphs.offsets[-1]))

    def fill(first: int, last: int) -> None:
        for start, stop in zip(graphs.offsets[first:last], graphs.offsets[first + 1 :], strict=False):
            values, vectors = np.linalg.eigh(laplacian(graphs.indptr[start : stop + 1], graphs.indices, start))
            out[:, start:stop] = energies(values, vectors)

    over_chunks(fill, 1e5 + graphs.n_nodes.astype(float) ** 3)
    return out.round(12)
