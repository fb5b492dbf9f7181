"""Scales in graph terms: what a score amounts to, what this many graphs can detect, and how firm a ranking is."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from .._utils.randomness import subsample
from .._utils.threads import thread_map
from ..descriptors.views import STRUCTURE, Described, Views, rows
from ..graphs import GraphSet
from ..mmd.inference import ALPHA
from ..perturbations import PERTURBATIONS
from ..selection.algorithm import affordable, damage, grid_mmd2
from ..selection.calibration import Calibration, measure_of
from ..selection.ruler import Ranking, Ruler
from .two_sample import compare_described

LADDER = np.array([0.001, 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1.0])
TRIALS, MISSES = 20, 4  # a power of 80%
SENSITIVITY_LIMIT = 100
STABILITY_LIMIT = 500
REWIRING_LIMIT = 1000
SENSIBLE = 0.9  # of the best correlation


def rewiring_curve(
    ruler: Ruler, views: Views, reference: GraphSet, train: GraphSet | None, rng: np.random.Generator
) -> pd.DataFrame:
    """The ranking score of real graphs with a share of their edges rewired. With no `train`, half against half."""
    if train is None:
        reference, train = (reference[half] for half in np.array_split(rng.permutation(len(reference)), 2))
    ranking = Ranking(ruler, views.describe(subsample(reference, REWIRING_LIMIT, rng)))
    spare, levels = affordable(train, rng), np.concatenate(([0], LADDER))
    scores = [ranking.estimate(views.describe(damage(spare, "rewire_edges", x, rng)))[0].mmd2 for x in levels]
    return pd.DataFrame({"level": levels, "mmd2": scores})


def rewired_equivalent(curve: pd.DataFrame, mmd2: float) -> float:
    """The least share of rewired edges that scores as badly: infinite if none does, NaN without a curve."""
    if curve.empty:
        return np.nan
    levels, scores = curve.level.to_numpy(), curve.mmd2.cummax().to_numpy()
    above = int(np.searchsorted(scores, mmd2))
    if above in (0, len(scores)):
        return np.inf if above else 0.0
    return float(np.interp(mmd2, scores[above - 1 : above + 1], levels[above - 1 : above + 1]))


def sensitivity(views: Views, real: GraphSet, m: int, n: int, rng: np.random.Generator) -> pd.DataFrame:
    """For each perturbation, the least level on `LADDER` that the test detects in 80% of trials, by bisection.

    Trials draw disjoint sets from the real graphs, of the sizes in use as far as those allow and at most 100.
    """
    pool = affordable(real, rng)
    m = min(m, SENSITIVITY_LIMIT, max(len(pool) // 2, len(pool) - n))
    n = min(n, SENSITIVITY_LIMIT, len(pool) - m)
    intact = views.describe(pool)

    def detected(damaged: Described, rng: np.random.Generator) -> bool:
        hits = misses = 0
        while hits < TRIALS - MISSES and misses <= MISSES:
            order = rng.permutation(len(pool))
            test = compare_described(rows(intact, order[:m]), rows(damaged, order[m : m + n]), rng, 99)
            hits, misses = hits + (test.pvalue <= ALPHA), misses + (test.pvalue > ALPHA)
        return misses <= MISSES

    def least(kind: str) -> tuple[str, float, int, int]:
        low, high, rng = 0, len(LADDER), streams[kind]
        while low < high:
            middle = (low + high) // 2
            seen = detected(views.describe(damage(pool, kind, LADDER[middle], rng)), rng)
            low, high = (low, middle) if seen else (middle + 1, high)
        level = LADDER[low] if low < len(LADDER) else np.nan
        if kind == "add_nodes":  # whole nodes are added, so the share is at least one node's
            level = np.ceil(level * pool.n_nodes).sum() / pool.n_nodes.sum()
        return kind, level, m, n

    streams = dict(zip(PERTURBATIONS, rng.spawn(len(PERTURBATIONS)), strict=True))
    # A user's descriptor may not be safe to call from two threads.
    found = list((map if views.custom else thread_map)(least, PERTURBATIONS))
    return pd.DataFrame(found, columns=["perturbation", "level", "reference_size", "sample_size"])


def first_shares(
    calibration: Calibration, reference: GraphSet, models: Mapping[str, Sequence[GraphSet]], seed: Sequence[int]
) -> dict[str, float]:
    """The share of sensible candidates under which each model comes first, with each descriptor weighing the same.

    A candidate is sensible if its correlation is at least 90% of the best one's. Tied models share the first place.
    """
    if len(models) == 1:
        return dict.fromkeys(models, 1.0)
    table = calibration.table[calibration.table.descriptor.isin(STRUCTURE)]
    best = table.correlation.max()
    table = table[table.correlation >= min(best, SENSIBLE * best)]
    sets = [reference, *(run for runs in models.values() for run in runs)]
    sets = [subsample(s, STABILITY_LIMIT, np.random.default_rng(seed)) for s in sets]
    by_run = grid_mmd2(sets[0], sets[1:], [measure_of(row) for row in table.itertuples()], {})
    ends = np.cumsum([len(runs) for runs in models.values()])
    scores = np.column_stack([runs.mean(axis=1) for runs in np.split(by_run, ends[:-1], axis=1)])
    first = np.isclose(scores, scores.min(axis=1, keepdims=True), rtol=1e-9, atol=1e-18)
    shares = pd.DataFrame(first / first.sum(axis=1, keepdims=True), columns=list(models))
    return shares.groupby(table.descriptor.to_numpy()).mean().mean().to_dict()
