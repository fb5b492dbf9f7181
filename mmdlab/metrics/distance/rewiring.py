"""What does a score amount to? The share of rewired edges at which real graphs score as badly."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..._utils.randomness import subsample
from ...descriptors.record import features_of, surviving, together
from ...identity import order_of
from ...perturbations import damage
from ...selection.ranking import Ranking
from ...selection.subsets import affordable
from ..context import Findings, Model, Real, lasting
from .calibrated_mmd import parts, ranking
from .power import LADDER, left_out

LIMIT = 1000
LEVELS = np.concatenate(([0], LADDER))


class Curve(NamedTuple):
    """The score at each level, made monotone, by the descriptors that can take rewired graphs."""

    scores: list[float]
    descriptors: list[str]
    subsampled: dict[str, tuple[int, int]]


@lasting
def _curve(real: Real) -> Curve:
    """Training graphs are rewired if they are like the reference, and otherwise half of the reference is."""
    rng, reference = real.rng("scale"), real.reference.graphs
    if real.matched:
        source, offered = real.fitting, order_of(real.fitting)
    else:
        kept, offered = np.array_split(rng.permutation(len(reference)), 2)
        source, reference = reference, reference[kept]
    against = Ranking(real.calibration._kernel, real.features(subsample(reference, LIMIT, rng)))
    spare = affordable(source, offered, rng)
    damaged = [damage(spare, "rewire_edges", level, rng) for level in LEVELS]
    together(damaged)
    usable = surviving(against.components, damaged)
    scores = np.maximum.accumulate([against.estimate(features_of(usable, graphs)).mmd2 for graphs in damaged])
    sizes = {"rewiring scale": (len(spare), len(offered)), "rewiring scale's reference": (LIMIT, len(reference))}
    return Curve(scores.tolist(), [descriptor.name for descriptor in usable], sizes)


def _equivalent(scores: list[float], mmd2: float) -> float:
    above = int(np.searchsorted(scores, mmd2))
    if above in (0, len(scores)):
        return np.inf if above else 0.0
    return float(np.interp(mmd2, scores[above - 1 : above + 1], LEVELS[above - 1 : above + 1]))


def _has_scale(real: Real) -> bool:
    return "rewire_edges" not in real.calibration.undetectable and (real.matched or len(real.reference.graphs) >= 4)


def ahead(real: Real, models: Mapping[str, Model]) -> list[tuple[Any, ...]]:
    return [(_curve,)] if _has_scale(real) else []


def for_model(real: Real, model: Model) -> Findings:
    if not _has_scale(real):
        return Findings({"rewired": np.nan})
    scores, names, subsampled = _curve(real)
    usable = [descriptor for descriptor in ranking(real).components if descriptor.name in names]
    mmd2 = np.mean([ranking(real).combined({d: run[d] for d in usable}).mmd2 for run in parts(real, model)])
    notes = left_out([d.name for d in ranking(real).components if d not in usable], "the rewiring scale")
    return Findings({"rewired": _equivalent(scores, float(mmd2))}, notes=notes, subsampled=subsampled)
