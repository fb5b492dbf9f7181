"""How far is a model from the real graphs? The calibrated MMD, as a mean over its runs."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from ..._compiled.kernel_sums import Points
from ...descriptors.record import Descriptor, Features, size_of, taken
from ...graphs import GraphSet
from ...mmd.estimator import Estimate
from ...mmd.relative import Side, standard_error
from ...selection.ranking import Component, Ranking
from ...selection.subsets import FITTING_LIMIT
from ..context import Findings, Model, Real, digest_of, once
from .kept import KEPT_FROM, Kept, Unheld, kept_points
from .some_pairs import Part, estimated, is_large

PARTNERS = "each graph's partners in the calibrated scores"
TOLERANCE = 0.1  # of the samples' own standard error: what estimating a score from some pairs may add
BASELINE_TOLERANCE = 0.5  # it is near 0, where a tenth would take all pairs, and it has no say in any verdict


def _kept_points(graphs: GraphSet, descriptor: Descriptor, component: Component) -> Points:
    """In single precision, as they would take gigabytes, and on disk."""
    key = digest_of(graphs), descriptor, component
    return kept_points(lambda: component.points(descriptor.features(graphs)).astype(np.float32), *key)


@once
def ranking(real: Real) -> Ranking:
    graphs, kernel = real.reference.graphs, real.calibration._kernel
    kept = [d for d in real.descriptors if d.built_in and d.name in kernel and len(graphs) >= KEPT_FROM]
    found = Ranking(kernel, {d: real.features(graphs[:2] if d in kept else graphs, [d])[d] for d in real.descriptors})
    for d, side in found.sides.items():
        if d in kept:
            found.sides[d] = Unheld(partial(_kept_points, graphs, d, kernel[d.name]), len(graphs), side)
        else:
            found.sides[d] = Kept(side.points, side.metric, side.kernels)
    return found


@once
def partners(real: Real, model: Model) -> set[int]:
    """For each of the model's scores so far that came from some pairs, how many graphs each one met at most."""
    return set()


def from_some_pairs(real: Real, model: Model, parts: Sequence[Part]) -> list[Estimate]:
    """The tolerance holds for the mean over the model's runs, which share the reference's own sums."""
    tolerance = BASELINE_TOLERANCE if model.is_baseline else TOLERANCE / math.sqrt(len(model.runs))
    found, met = estimated(parts, tolerance, real.seed)
    partners(real, model).update([met] if met else [])
    return found


def pairing(real: Real, model: Model, more: int = 0) -> dict[str, tuple[int, int]]:
    """The entry of `subsampled` for those scores, and for others in which each graph met `more`."""
    most = max({more, *partners(real, model)})
    return {PARTNERS: (most, len(real.reference.graphs) + len(model.pooled.graphs))} if most else {}


def parts_of(real: Real, model: Model, features: Features) -> dict[Descriptor, Estimate]:
    """Each descriptor's estimate for some of the model's samples."""
    sides, components = ranking(real).sides, ranking(real).components
    if not is_large(len(real.reference.graphs), size_of(features)):
        return ranking(real).parts(features)
    parts = [Part(sides[d], c.points(features[d]), c.weight) for d, c in components.items()]
    return dict(zip(components, from_some_pairs(real, model, parts), strict=True))


@once
def parts(real: Real, model: Model) -> list[dict[Descriptor, Estimate]]:
    return [parts_of(real, model, real.features(run.graphs, ranking(real).components)) for run in model.runs]


@once
def estimates(real: Real, model: Model) -> list[Estimate]:
    return [ranking(real).combined(run) for run in parts(real, model)]


def estimate_of_some(real: Real, model: Model, run: int, chosen: np.ndarray) -> Estimate:
    """That of the `chosen` samples of a run.

    Leaving out t samples for each one that stays adds a term in t, which the witness gives, and one of at most 2t².
    A score that is estimated anyway is not made again for a second term that is well within its tolerance.
    """
    whole, graphs = estimates(real, model)[run], model.runs[run].graphs
    t = len(graphs) / len(chosen) - 1
    if not t:
        return whole
    allowed = TOLERANCE * math.sqrt(Side([whole]).sampling.variance / len(model.runs))
    if partners(real, model) and 2 * t**2 < allowed / 4:
        witness = whole.witness[chosen]
        return whole._replace(mmd2=whole.mmd2 + 2 * float(whole.witness.mean() - witness.mean()), witness=witness)
    features = taken(real.features(graphs, ranking(real).components), chosen)
    return ranking(real).combined(parts_of(real, model, features))


def _table(real: Real, model: Model) -> pd.DataFrame:
    """Each descriptor's MMD² under its part of the ranking kernel. Their weighted sum is the score."""
    components = ranking(real).components
    total = sum(component.weight for component in components.values())
    rows = [
        (d.name, np.mean([run[d].mmd2 for run in parts(real, model)]), c.weight / total) for d, c in components.items()
    ]
    return pd.DataFrame(rows, columns=["descriptor", "mmd2", "weight"])


def for_model(real: Real, model: Model) -> Findings:
    scores, settings = [run.mmd2 for run in estimates(real, model)], real.calibration.settings
    return Findings(
        {
            "mmd2": np.mean(scores),
            "error": standard_error(Side(estimates(real, model))),
            "runs": len(scores),
            "run_spread": pd.Series(scores).std(),
        },
        runs={"mmd2": scores},
        tables={"parts": _table(real, model)},
        settings={"descriptors": [descriptor.name for descriptor in ranking(real).components]},
        subsampled={
            "selection": (settings["graphs_perturbed"], settings["graphs"]),
            "median distances": (FITTING_LIMIT, settings["graphs"]),
        }
        | pairing(real, model),
    )
