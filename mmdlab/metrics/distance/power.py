"""What can this many graphs detect? The least level of each perturbation that the test finds four times in five."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._compiled.distances import pairs_of
from ..._utils import forks
from ..._utils.threads import thread_map
from ...descriptors.record import Features, features_of, stacked, surviving
from ...mmd.permutation import ALPHA, aggregated_test
from ...perturbations import applicable, damage
from ...selection.detection import kernels_on, spacings
from ...selection.subsets import affordable
from ..context import Findings, Model, Real, lasting

LADDER = np.array([0.001, 0.0025, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1.0])
TRIALS, MISSES = 20, 4
OBVIOUS = 5  # if this many first trials all give the least p-value there is, the rest are not run
LIMIT = 100


def left_out(names: Iterable[str], step: str) -> list[str]:
    return [
        f"Descriptor {name!r} fails on graphs that mmdlab damaged, so it is left out of {step}. It still counts in "
        "the score and the test."
        for name in names
    ]


def _misses(pvalues: list[float]) -> int:
    return sum(pvalue > ALPHA for pvalue in pvalues)


def _settled(pvalues: list[float]) -> bool:
    misses = _misses(pvalues)
    return misses > MISSES or len(pvalues) - misses >= TRIALS - MISSES or pvalues == [0.01] * OBVIOUS


@lasting
def _least_levels(real: Real, samples: int) -> dict[str, Any]:
    """Trials draw disjoint sets from the real graphs, of the sizes in use as far as those allow.

    The trials of one level share their kernels, which are fitted on all the intact and damaged graphs.
    """
    rng = real.rng("power")
    pool = affordable(real.pool, np.arange(len(real.pool)), rng)
    m = min(len(real.reference.graphs), LIMIT, max(len(pool) // 2, len(pool) - samples))
    n = min(samples, LIMIT, len(pool) - m)
    kinds, intact, failed = applicable(pool), real.features(pool), set[str]()
    streams = dict(zip(kinds, rng.spawn(len(kinds)), strict=True))

    def detected(damaged: Features, rng: np.random.Generator) -> bool:
        spaced, pvalues = [*spacings(stacked(intact, damaged))], list[float]()
        while not _settled(pvalues):
            drawn = rng.permutation(len(pool))[: m + n] + np.repeat((0, len(pool)), (m, n))
            i, j = pairs_of(np.maximum.outer(drawn, drawn)), pairs_of(np.minimum.outer(drawn, drawn))
            entries = i * (i - 1) // 2 + j
            kernels = kernels_on((distance.take(entries), median) for distance, median in spaced)
            pvalues.append(aggregated_test(kernels, m, n, 99, rng).pvalue)
        return _misses(pvalues) <= MISSES

    def least(kind: str) -> tuple[str, float, int, int]:
        low, high, rng = 0, len(LADDER), streams[kind]
        while low < high:
            middle = (low + high) // 2
            damaged = damage(pool, kind, LADDER[middle], rng)
            usable = surviving(real.descriptors, [damaged])
            failed.update(descriptor.name for descriptor in real.descriptors if descriptor not in usable)
            seen = detected(features_of(usable, damaged), rng)
            low, high = (low, middle) if seen else (middle + 1, high)
        level = LADDER[low] if low < len(LADDER) else np.nan
        if kind == "add_nodes":  # whole nodes are added, so the share is at least one node's
            level = np.ceil(level * pool.n_nodes).sum() / pool.n_nodes.sum()
        return kind, level, m, n

    rows = forks.fork_map(least, kinds) if forks.allowed else list(thread_map(least, kinds))
    return {"rows": rows, "side": max(m, n), "pool": len(pool), "failed": sorted(failed)}


def _fewest(models: Mapping[str, Model]) -> int:
    return min(len(run.graphs) for model in models.values() for run in model.runs)


def ahead(real: Real, models: Mapping[str, Model]) -> list[tuple[Any, ...]]:
    return [] if real.whole else [(_least_levels, _fewest(models))]


def for_all(real: Real, models: Mapping[str, Model]) -> Findings:
    samples = _fewest(models)
    found = _least_levels(real, samples)
    table = pd.DataFrame(found["rows"], columns=["perturbation", "level", "reference_size", "sample_size"])
    subsampled = {
        "sensitivity": (found["side"], max(len(real.reference.graphs), samples)),
        "sensitivity's pool": (found["pool"], sum(map(len, real.known))),
    }
    notes = left_out(found["failed"], "the sensitivity")
    return Findings(tables={"sensitivity": table}, notes=notes, subsampled=subsampled)
