"""Squared maximum mean discrepancy (Gretton et al., 2012) between m rows x and n rows y.

    unbiased    Σ_{i≠j} k(x_i, x_j) / m(m − 1)  +  Σ_{i≠j} k(y_i, y_j) / n(n − 1)  −  2 Σ_{i,j} k(x_i, y_j) / mn
    biased      Σ_{i,j} k(x_i, x_j) / m²        +  Σ_{i,j} k(y_i, y_j) / n²        −  2 Σ_{i,j} k(x_i, y_j) / mn

The unbiased estimate leaves out each point's pair with itself, and can be negative. Adding a constant to k changes
neither estimate, so every kernel is shifted to be 0 for such a pair, and both use the same three sums. (The linear
kernel becomes −‖x − y‖²/2, which gives the same MMD².)
`mmd2_of_sums` is the formula, and `Reference` is the cache: it keeps the first sum for any number of comparisons.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._compiled.distances import distances_from, pair_distances
from .._compiled.kernel_sums import Points, Profiles, kernel_sums
from .._utils.errors import InputError
from ..kernels import KERNELS, as_matrix, check_bandwidth, coordinates, padded, profiles, shifted_sums

__all__ = ["mmd2"]

RANGE_FACTORS = (0.01, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10)


def mmd2(
    x: ArrayLike, y: ArrayLike, *, kernel: str = "gaussian", bandwidth: ArrayLike = 1.0, unbiased: bool = True
) -> Any:
    """The squared maximum mean discrepancy (Gretton et al., 2012) between two sets of rows.

    MMD² = mean k(x, x′) + mean k(y, y′) − 2 mean k(x, y)

    Parameters
    ----------
    x, y : array_like or sparse matrix
        A row a graph. The narrower one is padded with zeros.
    kernel : str
        One of `kernels.KERNELS`.
    bandwidth : float or array_like
        One or many; the distances are computed once. The linear kernel has none.
    unbiased : bool
        Whether to leave out each row's pair with itself. The result can then be negative.

    Returns
    -------
    float or numpy.ndarray
        In the shape of `bandwidth`.

    References
    ----------
    Gretton, Borgwardt, Rasch, Schölkopf and Smola (2012), A kernel two-sample test.

    Examples
    --------
    Under the linear kernel, the biased estimate is the squared distance between the means, (1 − 4)². The unbiased one
    takes away the variance of each mean, which is 1.

    >>> from mmdlab.mmd import mmd2
    >>> x, y = [[0], [2]], [[3], [5]]
    >>> mmd2(x, y, kernel="linear", unbiased=False)
    9.0
    >>> mmd2(x, y, kernel="linear")
    7.0
    """
    bandwidths = check_bandwidth(kernel, bandwidth)
    shape, metric, _ = KERNELS[kernel]
    reference = Reference(as_matrix(x, "x"), metric, profiles(shape, bandwidths.ravel()))
    values = reference.mmd2(as_matrix(y, "y"), unbiased=unbiased).reshape(bandwidths.shape)
    return values if values.ndim else float(values)


def mmd2_of_sums(xx: Any, yy: Any, xy: Any, m: Any, n: Any, *, unbiased: bool = True) -> Any:
    """MMD² from a shifted kernel's sums over ordered pairs: within m points, within n points, and between them."""
    x_pairs, y_pairs = (m * (m - 1), n * (n - 1)) if unbiased else (m * m, n * n)
    return xx / x_pairs + yy / y_pairs - 2 * xy / (m * n)


class Estimate(NamedTuple):
    """The unbiased MMD² of samples A from the reference R, and what each graph contributes to it.

    With the mean embedding μ_S(z), the mean of k(z, ·) over S without z, `embedding` is μ_A − μ_R on R, and `witness`
    is μ_R − μ_A on A. `noise` is the gap between the embeddings of A's halves, scaled to μ_A's sampling variance.
    """

    mmd2: float
    embedding: np.ndarray
    witness: np.ndarray
    noise: np.ndarray


class Reference:
    """One side of many comparisons under the same kernels: its distinct rows and its own sums are found once."""

    def __init__(self, rows: np.ndarray | Points, metric: str, kernels: Profiles) -> None:
        self.points = rows if isinstance(rows, Points) else Points.of(rows)
        self.metric, self.kernels, self.size = metric, kernels, int(self.points.counts.sum())

    @cached_property
    def own(self) -> np.ndarray:
        """Σ_j k(x_i, x_j) of the shifted kernel, with a row for each kernel and a column for each point i."""
        (x,) = self._with()
        return self._sums(x, x)[0]

    def _with(self, *others: np.ndarray) -> tuple[Any, ...]:
        """The reference's points and these rows, in the same coordinates."""
        x, *rest = coordinates(self.metric, self.points.rows, *others)
        return self.points._replace(rows=x), *rest

    def _sums(self, x: Points, y: Points) -> tuple[np.ndarray, np.ndarray]:
        return kernel_sums(x, y, self.metric, self.kernels)

    def totals(self, y: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three sums of `mmd2_of_sums`, for each kernel."""
        real, rows = self._with(y.rows)
        other = Points(rows, slice(None), y.counts)
        return self.own.sum(axis=1), self._sums(other, other)[0] @ y.counts, self._sums(real, other)[0].sum(axis=1)

    def mmd2(self, y: np.ndarray, *, unbiased: bool) -> np.ndarray:
        """One value for each kernel."""
        if unbiased and min(self.size, y.shape[0]) < 2:
            raise InputError("The unbiased estimator needs at least 2 graphs on each side, and got 1. Add graphs.")
        return mmd2_of_sums(*self.totals(Points.of(y)), self.size, y.shape[0], unbiased=unbiased)

    def estimates(self, y: np.ndarray) -> list[Estimate]:
        """One for each kernel."""
        xx, m, n = self.own, self.size, y.shape[0]
        half = n // 2
        real, y = self._with(y)
        other = Points.of(y)
        yy, _ = self._sums(other, other)
        first, first_yx = self._sums(real, Points.of(y[:half]))
        second, second_yx = self._sums(real, Points.of(y[half:]))
        xy, yx = first + second, np.hstack((first_yx, second_yx))
        values = mmd2_of_sums(xx.sum(axis=1), yy.sum(axis=1), xy.sum(axis=1), m, n)
        embedding, witness = xy / n - xx / (m - 1), yx / m - yy / (n - 1)
        noise = (first / half - second / (n - half)) * np.sqrt(half * (n - half)) / n
        return [*map(Estimate, values.tolist(), embedding, witness, noise)]


def grid_mmd2(x: np.ndarray, others: Sequence[np.ndarray], kernels: Sequence[tuple[str, float]]) -> np.ndarray:
    """Unbiased MMD² of x, a row for each (kernel, bandwidth) and a column for each of `others`.

    The fast path for many small sets: neighbouring kernels share their distances.
    """
    sizes, rows = np.array([values.shape[0] for values in (x, *others)]), []
    for metric, neighbours in groupby(kernels, lambda pair: KERNELS[pair[0]].metric):
        points = coordinates(metric, x, *others)
        blocks = [pair_distances(p, metric) for p in points]
        blocks += map(distances_from(points[0], metric), points[1:])
        for shape, alike in groupby(neighbours, lambda pair: KERNELS[pair[0]].shape):
            rows.append(shifted_sums(blocks, shape, [bandwidth for _, bandwidth in alike]))
    xx, yy, xy = np.split(np.vstack(rows), (1, len(sizes)), axis=1)
    return mmd2_of_sums(2 * xx, 2 * yy, xy, sizes[0], sizes[1:])


def range_bandwidths(x: np.ndarray, y: np.ndarray, extra: Iterable[float] = ()) -> np.ndarray:
    """Multiples of τ, the root mean squared distance between x and y."""
    x, y = padded(x, y)
    tau = np.sqrt(x.var(axis=0).sum() + y.var(axis=0).sum() + ((x.mean(axis=0) - y.mean(axis=0)) ** 2).sum())
    noise = 1e-9 * max(np.abs(x).max(), 1.0)
    return np.unique([*RANGE_FACTORS, *extra]) * (tau if tau > noise else 1.0)


def range_mmd2(x: np.ndarray, y: np.ndarray, extra: Iterable[float] = ()) -> float:
    """The largest biased Gaussian MMD² over `range_bandwidths`, as in Thompson et al. (2022)."""
    return max(0.0, float(mmd2(x, y, bandwidth=range_bandwidths(x, y, extra), unbiased=False).max()))
