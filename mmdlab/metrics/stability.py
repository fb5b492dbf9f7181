"""How firm is the ranking? The share of sensible candidates under which each model comes first."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .._utils.randomness import subsample
from ..selection.algorithm import measure_all
from ..selection.calibration import measure_of
from .context import Findings, Model, Real

LIMIT = 500
SENSIBLE = 0.9  # of the best correlation


def for_all(real: Real, models: Mapping[str, Model]) -> Findings:
    """Each descriptor weighs the same, and tied models share the first place."""
    table = real.calibration.table
    table = table[table.descriptor.isin([descriptor.name for descriptor in real.descriptors])]
    table = table[table.correlation >= min(table.correlation.max(), SENSIBLE * table.correlation.max())]
    sets = [real.reference.graphs, *(run.graphs for model in models.values() for run in model.runs)]
    reference, *runs = (subsample(graphs, LIMIT, np.random.default_rng([real.seed])) for graphs in sets)
    by_run = measure_all(reference, runs, [measure_of(row) for row in table.itertuples()], real.descriptors)
    ends = np.cumsum([len(model.runs) for model in models.values()])
    scores = np.column_stack([runs.mean(axis=1) for runs in np.split(by_run, ends[:-1], axis=1)])
    first = np.isclose(scores, scores.min(axis=1, keepdims=True), rtol=1e-9, atol=1e-18)
    shares = pd.DataFrame(first / first.sum(axis=1, keepdims=True), columns=list(models))
    stability = shares.groupby(table.descriptor.to_numpy()).mean().mean().to_dict()
    return Findings({"stability": stability}, subsampled={"rank stability": (LIMIT, max(map(len, sets)))})
