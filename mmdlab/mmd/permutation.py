"""Resampling on Gram matrices: the permutation test, and the real-against-real band."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from .._compiled.subset_sums import subset_sums
from .estimator import mmd2_of_sums

ALPHA = 0.05
N_RESAMPLES = 999
N_SPLITS = 500
LARGE_GROUP = 50_000  # beside such a first group, drawing the others' places is much quicker than shuffling all


@dataclass(frozen=True, eq=False)
class TwoSampleResult:
    """The observed statistic, its p-value, and the statistic under each random relabelling."""

    statistic: float
    pvalue: float
    null_distribution: np.ndarray


def labelings(sizes: Sequence[int], count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of group numbers with these group sizes: first in order, then `count` times shuffled."""
    rows = np.tile(np.repeat(np.arange(len(sizes), dtype=np.int8), sizes), (count + 1, 1))
    if sizes[0] < LARGE_GROUP:
        rng.permuted(rows[1:], axis=1, out=rows[1:])
        return rows
    others, rows[1:] = rows[0, sizes[0] :], 0
    for row in rows[1:]:
        row[rng.choice(len(row), len(others), replace=False)] = others
    return rows


def pvalue(observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
    """(1 + #{null ≥ observed}) / (1 + B), where ties up to rounding count as ties."""
    observed = np.asarray(observed)[..., None]
    return (1 + (null >= observed - 1e-9 * (1 + np.abs(observed))).sum(axis=-1)) / (1 + len(null))


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)


def aggregated_test(
    kernels: Iterable[np.ndarray], m: int, n: int, n_resamples: int, rng: np.random.Generator
) -> TwoSampleResult:
    """A permutation test of the first m points against the other n, over many shifted kernels at once.

    Each kernel is given as the `pairs_of` its Gram matrix. Its unbiased MMD² is standardised over all labelings, the
    observed one among them, and the statistic is log mean exp of these: a soft maximum in the manner of MMD-FUSE
    (Biggs et al., 2023). It treats all labelings alike, so the p-value is exact if no kernel depends on the labels.
    """
    smaller = labelings((m, n), n_resamples, rng) == (n < m)  # MMD² is symmetric, and this side has fewer pairs
    xx, from_x, total = subset_sums(kernels, smaller)
    xy, yy = from_x - xx, total + xx - 2 * from_x
    values = mmd2_of_sums(xx, yy, xy, min(m, n), max(m, n))
    values = values[values.std(axis=1) > 1e-10]  # a kernel that tells no points apart cannot be standardised
    fused = np.logaddexp.reduce(_standardised(values)) - np.log(len(values)) if len(values) else np.zeros(len(smaller))
    return TwoSampleResult(float(fused[0]), float(pvalue(fused[0], fused[1:])), fused[1:])


def real_band(
    grams: Iterable[np.ndarray], m: int, n: int, *, unbiased: bool, rng: np.random.Generator
) -> tuple[float, float]:
    """The central 95% of MMD² between disjoint random sets of m and n real graphs; the largest over `grams`.

    Where the pool holds fewer than m + n, it is split whole and the values are rescaled: between samples of
    one law, both estimators are proportional to 1/m + 1/n.
    """
    grams = list(grams)
    pool = len(grams[0])
    left = min(m, max(pool // 2, pool - n))
    right = min(n, pool - left)
    groups = labelings((left, right, pool - left - right), N_SPLITS, rng)[1:]
    x, y = (groups == 0).astype(float), (groups == 1).astype(float)
    values = []
    for gram in grams:
        from_x = x @ gram
        xx, xy, yy = (np.vecdot(a, b) for a, b in ((from_x, x), (from_x, y), (y @ gram, y)))
        values.append(mmd2_of_sums(xx, yy, xy, left, right, unbiased=unbiased))
    ends = np.quantile(np.max(values, axis=0), (ALPHA / 2, 1 - ALPHA / 2))
    low, high = ends * (1 / m + 1 / n) / (1 / left + 1 / right)
    return float(low), float(high)
