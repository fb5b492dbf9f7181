"""Is A closer to the reference than B? The relative test of Bounliphone et al. (2016), made safe for small samples.

    Var = 4 (Var_R[μ_A − μ_B] / m + Var_A[witness] / |A| + Var_B[witness] / |B|)

It is read against Welch's t, and widened for repeated samples, for runs that disagree, and for rare bad samples
that a small set may have missed. Kernels are taken to lie between 0 and 1.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from .estimator import Estimate
from .permutation import ALPHA

POWER = 0.8
MOST_SAMPLES = 10**7


class Term(NamedTuple):
    """One source's share of a variance, with its degrees of freedom."""

    variance: float
    freedom: float


class Difference(NamedTuple):
    value: float
    error: float
    freedom: float

    @classmethod
    def of(cls, value: float, terms: Sequence[Term]) -> "Difference":
        variance = sum(term.variance for term in terms)
        freedom = variance**2 / sum(v**2 / f for v, f in terms) if variance > 1e-100 else 1.0
        return cls(float(value), math.sqrt(variance), float(freedom))

    @property
    def pvalue(self) -> float:
        if abs(self.value) < 1e-12 or self.error == 0:
            return float(abs(self.value) < 1e-12)
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))

    def interval(self, alpha: float) -> tuple[float, float]:
        half = float(stdtrit(self.freedom, 1 - alpha / 2)) * self.error
        return self.value - half, self.value + half


def _of_mean(values: np.ndarray) -> Term:
    return Term(float(values.var(ddof=1)) / len(values), len(values) - 1)


def with_runs(values: Sequence[np.ndarray], sampling: Sequence[Term]) -> list[Term]:
    """The variance of two models' mean `values`: their runs' spread, where that exceeds their `sampling` noise.

    A model with fewer runs is taken to vary from run to run at least as much as the other one does.
    """
    few, many = sorted((0, 1), key=lambda side: len(values[side]))
    own = [max(term, _of_mean(runs)) if len(runs) > 1 else term for runs, term in zip(values, sampling, strict=True)]
    if len(values[few]) < len(values[many]):
        spread = _of_mean(values[many])
        borrowed = spread.variance * len(values[many]) / len(values[few])
        if borrowed > own[few].variance:
            return [Term(borrowed + own[many].variance, spread.freedom)]
        # So few runs may agree by luck, and then say little about the other model's.
        return [Term(own[0].variance + own[1].variance, max(spread.freedom, 2))]
    return own


def _unseen(n: float) -> Term:
    """One time in 20, n samples miss a share 3/n of outliers. Those would add about (3/n)² to the score."""
    return Term(((3 / n) ** 2 / 2) ** 2, math.inf)


class Side(NamedTuple):
    """A model's runs. `repeats` is how many of its samples are worth one independent draw."""

    runs: Sequence[Estimate]
    repeats: float = 1.0

    @property
    def scores(self) -> np.ndarray:
        return np.array([run.mmd2 for run in self.runs])

    @property
    def size(self) -> int:
        return sum(len(run.witness) for run in self.runs)

    @property
    def embedding(self) -> np.ndarray:
        return np.mean([run.embedding for run in self.runs], axis=0)

    @property
    def noise(self) -> float:
        """The part of the variance of `embedding` that comes from having only so many samples."""
        return sum(run.noise.var(ddof=1) for run in self.runs) / len(self.runs) ** 2

    @property
    def sampling(self) -> Term:
        variance = sum(_of_mean(2 * run.witness).variance for run in self.runs) / len(self.runs) ** 2
        return Term(variance * self.repeats, max(self.size / self.repeats - len(self.runs), 1))


def standard_error(side: Side, own_embedding: np.ndarray) -> float:
    """Of a model's mean score over its runs. `own_embedding` is μ_R on R."""
    own = max(side.sampling, _of_mean(side.scores)) if len(side.runs) > 1 else side.sampling
    return math.sqrt(_of_mean(2 * (own_embedding - side.embedding)).variance + own.variance)


def plain_difference(a: Sequence[Estimate], b: Sequence[Estimate]) -> Difference:
    """With the variance of the formula alone."""
    first, second = Side(a), Side(b)
    terms = [_of_mean(2 * (first.embedding - second.embedding)), first.sampling, second.sampling]
    return Difference.of(first.scores.mean() - second.scores.mean(), terms)


class Relative:
    """A's mean score less B's.

    Attributes
    ----------
    strict : Difference
        About the two models, with every allowance.
    plain : Difference
        About these samples, taken at face value.
    """

    def __init__(self, a: Side, b: Side) -> None:
        self._sides, value = (a, b), a.scores.mean() - b.scores.mean()
        reference, sampling = _of_mean(2 * (a.embedding - b.embedding)), [a.sampling, b.sampling]
        models = with_runs([a.scores, b.scores], sampling)
        self.strict = Difference.of(value, [reference, *models, _unseen(a.size), _unseen(b.size)])
        self.plain = plain_difference(a.runs, b.runs)
        # What no number of samples would remove.
        self._m = len(a.embedding)
        self._reference = reference._replace(variance=max(reference.variance - 4 * (a.noise + b.noise) / self._m, 0))
        excess = sum(term.variance for term in models) - sum(term.variance for term in sampling)
        self._runs = Term(max(excess, 0), min(term.freedom for term in models))

    @property
    def limit(self) -> str:
        """Which of "samples", "reference" and "runs" adds most to the error."""
        lasting = {"reference": self._reference.variance, "runs": self._runs.variance}
        shares = {"samples": self.strict.error**2 - sum(lasting.values()), **lasting}
        return max(shares, key=shares.__getitem__)

    def _found_with(self, n: float, alpha: float) -> bool:
        """Whether n new samples a model, against the same reference, would show the gap with probability `POWER`."""
        terms, swing = [self._reference, self._runs], 0.0
        for side in self._sides:
            pairwise = side.noise * side.size  # the variance that one pair of graphs adds on its own
            each = max(side.sampling.variance * side.size - 4 * pairwise * len(side.runs) / side.size, 0)
            terms += [Term((each + 4 * pairwise / n + 4 * pairwise / self._m) / n, max(n - 1, 1)), _unseen(n)]
            swing += (each + 2 * pairwise / n) / n
        low, high = Difference.of(self.strict.value, terms).interval(alpha)
        return max(low, -high) >= ndtri(POWER) * math.sqrt(swing)

    def samples_needed(self, alpha: float) -> float:
        """The least number a model that finds the observed gap four times in five; infinite if none does."""
        low, high = 2, MOST_SAMPLES
        if not self._found_with(high, alpha):
            return math.inf
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if self._found_with(middle, alpha) else (middle + 1, high)
        return float(low)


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
