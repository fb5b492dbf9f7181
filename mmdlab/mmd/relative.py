"""Is A closer to the reference than B? The relative test, and the correction for many such tests."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from .estimator import Estimate
from .permutation import ALPHA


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


def _embedding(runs: Sequence[Estimate]) -> np.ndarray:
    return np.mean([run.embedding for run in runs], axis=0)


def standard_error(runs: Sequence[Estimate], own_embedding: np.ndarray) -> float:
    """Of a model's mean score over its runs. `own_embedding` is μ_R on R."""
    return float(np.sqrt(_variance_of_mean(2 * (own_embedding - _embedding(runs)))[0] + _model_variance(runs)[0]))


def difference(a: Sequence[Estimate], b: Sequence[Estimate]) -> Difference:
    """Mean MMD² over the runs of A, less that of B: the relative test of Bounliphone et al. (2016).

    Var = 4 (Var_R[μ_A − μ_B] / m + Var_A[witness] / |A| + Var_B[witness] / |B|), read against Welch's t.
    """
    terms = [_variance_of_mean(2 * (_embedding(a) - _embedding(b))), _model_variance(a), _model_variance(b)]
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
