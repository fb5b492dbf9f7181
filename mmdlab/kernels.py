"""Distances between descriptor rows, and the kernels built on them.

Every kernel here is a function of one distance d:

    linear                          x·y, which gives the same MMD² as −d²/2 with Euclidean d
    gaussian, _tv, _emd             exp(−d² / 2σ²)
    laplacian, _tv, _emd            exp(−d / σ)

Total variation is ½ Σ|x − y|. The earth mover's distance between histograms of equal mass, with a cost of 1
for each bin moved, is Σ|cumsum(x) − cumsum(y)|. The Gaussians of these two are indefinite;
O'Bray et al. (2022) advise the linear, Gaussian and Laplacian kernels, which are valid and quick.
"""

import warnings
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ._compiled.distances import MANHATTAN, block_distances, cumulate, moved
from ._compiled.exponential import decay_sums
from ._compiled.kernel_sums import Decay, Profiles
from ._utils.errors import InputError, InputWarning, check_choice

__all__ = ["KERNELS", "distances", "gram"]


class Kernel(NamedTuple):
    shape: str
    metric: str
    definite: bool


KERNELS = {
    "linear": Kernel("linear", "euclidean", True),
    "gaussian": Kernel("gaussian", "euclidean", True),
    "laplacian": Kernel("laplacian", "euclidean", True),
    "laplacian_tv": Kernel("laplacian", "tv", True),
    "laplacian_emd": Kernel("laplacian", "emd", True),
    "gaussian_tv": Kernel("gaussian", "tv", False),
    "gaussian_emd": Kernel("gaussian", "emd", False),
}
METRICS = ("euclidean", "tv", "emd", "cramer")  # cramer is Euclidean on cumulative histograms
SERIES_REACH, SERIES_TERMS = 2, 22  # so many terms give exp(x) to the last place, where |x| is at most that


def gram(x: ArrayLike, y: ArrayLike | None = None, *, kernel: str = "gaussian", bandwidth: float = 1.0) -> np.ndarray:
    """The kernel's values between rows of features.

    Parameters
    ----------
    x, y : array_like or sparse matrix
        A row a graph; `y` is `x` by default.
    kernel : str
        One of `KERNELS`: x·y, exp(−d² / 2σ²) or exp(−d / σ), for a Euclidean, TV or EMD distance d.
    bandwidth : float
        σ. The linear kernel has none.

    Returns
    -------
    numpy.ndarray
        A row for each of `x`, and a column for each of `y`.

    References
    ----------
    O'Bray, Horn, Rieck and Borgwardt (2022), Evaluation metrics for graph generative models, compare these kernels.

    Examples
    --------
    Two points at distance 5, with σ = 5, give exp(−1/2).

    >>> from mmdlab.kernels import gram
    >>> gram([[0, 0], [3, 4]], kernel="gaussian", bandwidth=5).round(4)
    array([[1.    , 0.6065],
           [0.6065, 1.    ]])
    """
    sigma = float(check_bandwidth(kernel, bandwidth))
    shape, metric, _ = KERNELS[kernel]
    if shape == "linear":
        rows, columns = padded(as_matrix(x, "x"), as_matrix(x if y is None else y, "y"))
        return dense(rows @ columns.T)
    return 1 + shifted_kernel(distances(x, y, metric=metric), shape, sigma)


def shifted_kernel(distance: np.ndarray, shape: str, bandwidth: float) -> np.ndarray:
    """k(d) − k(0). MMD² ignores the constant, and without it a wide kernel keeps all its digits.

    That is −d²/2 for the linear shape, exp(−d / σ) − 1 for the Laplacian, and exp(−d² / 2σ²) − 1 for the Gaussian.
    """
    if shape == "linear":
        return -0.5 * distance**2
    return Decay(_rates(shape, bandwidth))(distance)[0]


def _rates(shape: str, bandwidth: float) -> tuple[float, float]:
    return (1 / bandwidth, 0.0) if shape == "laplacian" else (0.0, 0.5 / bandwidth**2)


def profiles(shape: str, bandwidths: Collection[float]) -> Profiles:
    """A function from distances to the `shifted_kernel` at each bandwidth."""
    if len(bandwidths) == 1 and shape != "linear":
        return Decay(_rates(shape, *bandwidths))
    return lambda distance: (shifted_kernel(distance, shape, bandwidth) for bandwidth in bandwidths)


def shifted_sums(blocks: Sequence[np.ndarray], shape: str, bandwidths: Sequence[float]) -> np.ndarray:
    """The sum of `shifted_kernel` over each block of distances, with a row a bandwidth and a column a block.

    The wide kernels are power series in one variable: the exponent at a bandwidth of the largest distance. The sums of
    its powers serve them all.
    """
    if shape == "linear":
        return np.array([[-0.5 * np.vdot(block, block) for block in blocks]] * len(bandwidths))
    distance, bounds = np.concatenate(blocks, axis=None), np.cumsum([0, *(block.size for block in blocks)])
    top = distance.max(initial=1e-100)
    rates, variable = np.array([_rates(shape, bandwidth) for bandwidth in bandwidths]), _rates(shape, top)
    reach, sums = rates @ (top, top**2), np.empty((len(bandwidths), len(blocks)))
    narrow, multiples = reach > SERIES_REACH, reach[:, None] / np.dot(variable, (top, top**2))
    found = decay_sums(distance, bounds, rates[narrow], variable, SERIES_TERMS).sum(axis=2)
    factors = np.cumprod(multiples[~narrow] / np.arange(1, SERIES_TERMS + 1), axis=1)
    sums[narrow], sums[~narrow] = found[:, :-SERIES_TERMS].T, np.vecdot(factors[:, None], found[:, -SERIES_TERMS:])
    return sums


def distances(x: ArrayLike, y: ArrayLike | None = None, *, metric: str = "euclidean") -> np.ndarray:
    """The distances between rows of features.

    Parameters
    ----------
    x, y : array_like or sparse matrix
        A row a graph; `y` is `x` by default. The narrower one is padded with zeros.
    metric : {"euclidean", "tv", "emd", "cramer"}
        ‖x − y‖; ½ Σ|x − y|; Σ|cumsum(x) − cumsum(y)|; or ‖cumsum(x) − cumsum(y)‖.

    Returns
    -------
    numpy.ndarray
        A row for each of `x`, and a column for each of `y`. Equal rows are at exactly 0.

    Examples
    --------
    Moving all the mass by two bins costs 2, while total variation sees only that it has moved.

    >>> from mmdlab.kernels import distances
    >>> distances([[1, 0, 0]], [[0, 1, 0], [0, 0, 1]], metric="emd")
    array([[1., 2.]])
    >>> distances([[1, 0, 0]], [[0, 1, 0], [0, 0, 1]], metric="tv")
    array([[1., 1.]])
    """
    points = coordinates(metric, as_matrix(x, "x"), *([] if y is None else [as_matrix(y, "y")]))
    return block_distances(points[0], points[-1], metric)


def coordinates(metric: str, *matrices: np.ndarray) -> list[np.ndarray]:
    """The rows as points whose plain distances are `metric`: Σ|x − y| for "tv" and "emd", and otherwise ‖x − y‖.

    That takes halving them for "tv", and cumulative sums for "emd" and "cramer". Constant columns are dropped.
    """
    check_choice("metric", metric, METRICS)
    points: list[Any] = padded(*matrices)
    if metric == "euclidean" and all(map(sparse.issparse, points)):
        used = np.unique(np.concatenate([p.indices for p in points] + [[0]]))  # there may be billions of columns
        return [
            sparse.csr_array((p.data, used.searchsorted(p.indices), p.indptr), (p.shape[0], len(used))) for p in points
        ]
    bounds = [0, *accumulate(p.shape[0] for p in points)]
    rows = np.concatenate([*map(dense, points)], out=np.empty((bounds[-1], points[0].shape[1])))
    if metric in ("emd", "cramer"):
        cumulate(rows)
        if metric == "emd" and np.ptp(rows[:, -1]) > 1e-5:
            raise InputError("The earth mover's distance needs rows of equal sum. Normalise the histograms.")
    rows = moved(rows, 0 if metric in MANHATTAN else bounds[1], 0.5 if metric == "tv" else 1.0)
    return [rows[start:stop] for start, stop in pairwise(bounds)]


def median_distance(distance: np.ndarray) -> float:
    """The data's own scale: the median of the distances that exceed rounding noise, or 1 if none does."""
    if not len(real := distance[distance > 1e-9]):
        return 1.0
    real.partition(middle := len(real) // 2)  # `numpy.median` asks for two places at once, which is not vectorised
    return float(real[: len(real) - middle].max() + real[middle]) / 2


def check_bandwidth(kernel: str, bandwidth: ArrayLike) -> np.ndarray:
    check_choice("kernel", kernel, KERNELS)
    values = np.asarray(bandwidth)
    if values.dtype.kind not in "iuf" or not values.size or not ((values > 1e-100) & (values < 1e100)).all():
        raise InputError(f"A bandwidth must be a positive, finite number, not {bandwidth!r}.")
    if kernel == "linear" and (values != 1).any():
        warnings.warn("The linear kernel has no bandwidth, so it is ignored. Leave it out.", InputWarning, stacklevel=3)
    return values.astype(float)


def as_matrix(values: Any, name: str, *, column: bool = False) -> np.ndarray:
    """Finite floats with a row a graph. A sparse matrix stays sparse, and with `column` a vector is one column."""
    try:
        matrix = sparse.csr_array(values, dtype=float) if sparse.issparse(values) else np.asarray(values, dtype=float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} is not a matrix of numbers ({error}). Give a NumPy array.") from error
    if column and matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"{name} has shape {matrix.shape}. Give a matrix with a row for each graph.")
    if not (finite := np.isfinite(matrix.sum(axis=1))).all():
        raise InputError(f"{name} holds NaN or infinity in row {finite.argmin()}. Make every value finite.")
    return matrix


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def padded(*matrices: np.ndarray) -> list[np.ndarray]:
    width = max(m.shape[1] for m in matrices)
    return [m if m.shape[1] == width else np.pad(dense(m), ((0, 0), (0, width - m.shape[1]))) for m in matrices]


def stack(matrices: Sequence[np.ndarray]) -> np.ndarray:
    return (sparse.vstack if any(map(sparse.issparse, matrices)) else np.vstack)(padded(*matrices))
