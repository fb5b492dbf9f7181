"""Resampling and tests on arrays: permutation tests, real-against-real bands, and A against B."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, stdtr, stdtrit

from .estimator import BLOCK, within_mean

ALPHA = 0.05
N_RESAMPLES = 999
N_SPLITS = 500


@dataclass(frozen=True, eq=False)
class TwoSampleResult:
    """The observed statistic, its p-value, and the statistic under each random relabelling."""

    statistic: float
    pvalue: float
    null_distribution: np.ndarray


def labelings(sizes: Sequence[int], count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of group numbers with these group sizes: first in order, then `count` times shuffled."""
    groups = np.repeat(np.arange(len(sizes), dtype=np.int8), sizes)
    return np.vstack((groups, rng.permuted(np.tile(groups, (count, 1)), axis=1)))


def pvalue(observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
    """(1 + #{null ≥ observed}) / (1 + B), where ties up to rounding count as ties."""
    observed = np.asarray(observed)[..., None]
    return (1 + (null >= observed - 1e-9 * (1 + np.abs(observed))).sum(axis=-1)) / (1 + len(null))


def _quadratic_forms(rows: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """xᵀKx for each row x, from the blocks of the symmetric K on and below its diagonal."""
    total = np.zeros(len(rows))
    for start in range(0, len(gram), BLOCK):
        stripe = gram[start:, start : start + BLOCK].copy()
        stripe[BLOCK:] *= 2
        total += np.einsum("bi,bi->b", rows[:, start:] @ stripe, rows[:, start : start + BLOCK])
    return total


def aggregated_test(
    grams: Iterable[np.ndarray], m: int, n: int, n_resamples: int, rng: np.random.Generator
) -> TwoSampleResult:
    """A permutation test of the first m points against the other n, over many shifted Gram matrices at once.

    Each kernel's unbiased MMD² is standardised over all labelings, the observed one among them, and the
    statistic is log mean exp of these: a soft maximum in the manner of MMD-FUSE (Biggs et al., 2023). It
    treats all labelings alike, so the p-value is exact provided that no kernel depends on the labels.
    """
    first = (labelings((m, n), n_resamples, rng) == 0).astype(float)
    standardised = []
    for gram in grams:
        rows = gram.sum(axis=1)
        xx = _quadratic_forms(first, gram)
        xy = first @ rows - xx
        values = within_mean(xx, m, True) + within_mean(rows.sum() - xx - 2 * xy, n, True) - 2 * xy / (m * n)
        if values.std() > 1e-10:
            standardised.append((values - values.mean()) / values.std())
    fused = logsumexp(standardised, axis=0, b=1 / len(standardised)) if standardised else np.zeros(len(first))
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
        xx, xy, yy = ((a * b).sum(axis=1) for a, b in ((from_x, x), (from_x, y), (y @ gram, y)))
        values.append(within_mean(xx, left, unbiased) + within_mean(yy, right, unbiased) - 2 * xy / (left * right))
    low, high = (
        np.quantile(np.max(values, axis=0), (ALPHA / 2, 1 - ALPHA / 2)) * (1 / m + 1 / n) / (1 / left + 1 / right)
    )
    return float(low), float(high)


class Estimate(NamedTuple):
    """The unbiased MMD² of one sample A from the reference R, and how each graph contributes to it.

    With μ_S(z) the mean of k(z, ·) over S without z, `reach` is μ_A on R, and `witness` is μ_R − μ_A on A.
    """

    mmd2: float
    reach: np.ndarray
    witness: np.ndarray


class Difference(NamedTuple):
    value: float
    error: float
    freedom: float

    @property
    def pvalue(self) -> float:
        if abs(self.value) < 1e-12 or self.error == 0:
            return float(abs(self.value) < 1e-12)
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))

    def interval(self, alpha: float) -> tuple[float, float]:
        half = float(stdtrit(self.freedom, 1 - alpha / 2)) * self.error
        return self.value - half, self.value + half


def _variance_of_mean(values: np.ndarray) -> tuple[float, int]:
    return float(values.var(ddof=1)) / len(values), len(values) - 1


def _model_variance(runs: Sequence[Estimate]) -> tuple[float, int]:
    """What a model's own samples add to the variance of its mean score, or its runs' spread if that is more."""
    variances, freedoms = np.transpose([_variance_of_mean(2 * run.witness) for run in runs])
    sampling = (variances.sum() / len(runs) ** 2, int(freedoms.sum()))
    return max(sampling, _variance_of_mean(np.array([run.mmd2 for run in runs]))) if len(runs) > 1 else sampling


def _reach(runs: Sequence[Estimate]) -> np.ndarray:
    return np.mean([run.reach for run in runs], axis=0)


def standard_error(runs: Sequence[Estimate], own_reach: np.ndarray) -> float:
    """Of a model's mean score over its runs. `own_reach` is μ_R on R."""
    return float(np.sqrt(_variance_of_mean(2 * (own_reach - _reach(runs)))[0] + _model_variance(runs)[0]))


def difference(a: Sequence[Estimate], b: Sequence[Estimate]) -> Difference:
    """Mean MMD² over the runs of A, less that of B: the relative test of Bounliphone et al. (2016).

    Var = 4 (Var_R[μ_A − μ_B] / m + Var_A[witness] / |A| + Var_B[witness] / |B|), read against Welch's t.
    """
    terms = [_variance_of_mean(2 * (_reach(a) - _reach(b))), _model_variance(a), _model_variance(b)]
    variance = sum(v for v, _ in terms)
    freedom = variance**2 / sum(v**2 / f for v, f in terms) if variance > 1e-100 else 1.0
    value = np.mean([run.mmd2 for run in a]) - np.mean([run.mmd2 for run in b])
    return Difference(float(value), float(np.sqrt(variance)), float(freedom))


def holm(pvalues: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Holm's adjusted p-values, and the level at which each hypothesis was tested.

    Those after the first that stands share its level, so an interval at the returned level excludes 0
    exactly when the adjusted p-value is at most ALPHA.
    """
    order = np.argsort(pvalues, kind="stable")
    remaining = np.arange(len(order), 0, -1)
    adjusted = np.maximum.accumulate(pvalues[order] * remaining).clip(max=1)
    remaining = np.maximum(remaining, (adjusted > ALPHA).sum())
    back = np.argsort(order)
    return adjusted[back], ALPHA / remaining[back]
