"""A verdict for every pair of models."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from ..mmd.estimator import Estimate
from ..mmd.permutation import ALPHA
from ..mmd.relative import difference, holm
from .context import Findings, Model, Real
from .ranking import estimates

COLUMNS = {"a": "str", "b": "str", "difference": float, "low": float, "high": float, "pvalue": float, "winner": object}


def compare_pairs(models: Mapping[str, Sequence[Estimate]]) -> pd.DataFrame:
    """`difference` is a's score less b's. P-values are two-sided, and they and the intervals are Holm-corrected."""
    pairs = list(combinations(models, 2))
    gaps = [difference(models[a], models[b]) for a, b in pairs]
    rows = [
        (a, b, gap.value, *gap.interval(level), p, None if p > ALPHA else a if gap.value < 0 else b)
        for (a, b), gap, p, level in zip(pairs, gaps, *holm(np.array([gap.pvalue for gap in gaps])), strict=True)
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS), dtype=object).astype(COLUMNS)


def for_all(real: Real, models: Mapping[str, Model]) -> Findings:
    return Findings(tables={"pairs": compare_pairs({name: estimates(real, model) for name, model in models.items()})})
