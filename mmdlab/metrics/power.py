"""What can this many graphs detect? The least level of each perturbation that the test finds four times in five."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from .._utils.threads import thread_map
from ..descriptors.record import Features, features_of, taken
from ..mmd.permutation import ALPHA
from ..perturbations import applicable, damage
from ..selection.algorithm import affordable
from ..selection.detection import detect
from .context import Findings, Model, Real

LADDER = np.array([0.001, 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1.0])
TRIALS, MISSES = 20, 4
LIMIT = 100


def for_all(real: Real, models: Mapping[str, Model]) -> Findings:
    """Trials draw disjoint sets from the real graphs, of the sizes in use as far as those allow."""
    rng = real.rng("power")
    pool = affordable(real.pool, rng)
    offered = len(real.reference.graphs), min(len(run.graphs) for model in models.values() for run in model.runs)
    m = min(offered[0], LIMIT, max(len(pool) // 2, len(pool) - offered[1]))
    n = min(offered[1], LIMIT, len(pool) - m)
    kinds, intact = applicable(pool), real.features(pool)
    streams = dict(zip(kinds, rng.spawn(len(kinds)), strict=True))

    def detected(damaged: Features, rng: np.random.Generator) -> bool:
        hits = misses = 0
        while hits < TRIALS - MISSES and misses <= MISSES:
            order = rng.permutation(len(pool))
            test = detect(taken(intact, order[:m]), taken(damaged, order[m : m + n]), rng, 99)
            hits, misses = hits + (test.pvalue <= ALPHA), misses + (test.pvalue > ALPHA)
        return misses <= MISSES

    def least(kind: str) -> tuple[str, float, int, int]:
        low, high, rng = 0, len(LADDER), streams[kind]
        while low < high:
            middle = (low + high) // 2
            seen = detected(features_of(real.descriptors, damage(pool, kind, LADDER[middle], rng)), rng)
            low, high = (low, middle) if seen else (middle + 1, high)
        level = LADDER[low] if low < len(LADDER) else np.nan
        if kind == "add_nodes":  # whole nodes are added, so the share is at least one node's
            level = np.ceil(level * pool.n_nodes).sum() / pool.n_nodes.sum()
        return kind, level, m, n

    each = thread_map if all(descriptor.built_in for descriptor in real.descriptors) else map
    table = pd.DataFrame(each(least, kinds), columns=["perturbation", "level", "reference_size", "sample_size"])
    subsampled = {"sensitivity": (max(m, n), max(offered)), "sensitivity's pool": (len(pool), len(real.pool))}
    return Findings(tables={"sensitivity": table}, subsampled=subsampled)
