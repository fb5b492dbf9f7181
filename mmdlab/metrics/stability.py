"""Does the result hang on a constant? The verdict again, with each weight, width and floor of the kernel varied."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from .._utils.randomness import subsample
from ..descriptors.record import Descriptor
from ..mmd.estimator import Estimate
from ..selection.algorithm import fitting_sample
from ..selection.ranking import combined, whitens
from .context import Findings, Model, Real
from .ranking import estimates, ranking
from .verdict import Judge, preferred_to_all

LIMIT = 500
FACTORS = {"weight": 3, "width": 4, "floor": 30}  # each is applied upwards and downwards
Change = tuple[str, float]
UNCHANGED: Change = ("width", 1)


def _parts(real: Real, models: Mapping[str, Model]) -> dict[Descriptor, dict[Change, list[Estimate]]]:
    """Each descriptor's estimate for every run of every model, under each change to its own kernel."""
    sets = [real.reference.graphs, *(run.graphs for model in models.values() for run in model.runs)]
    reference, *runs = (real.features(subsample(graphs, LIMIT, real.rng("stability"))) for graphs in sets)
    fitting, found = real.features(fitting_sample(real.fitting, real.seed)), {}
    for d, component in ranking(real).components.items():
        widths = (1, 1 / FACTORS["width"], FACTORS["width"])
        side = component.side(d, reference[d], widths)
        by_width = zip(*(side.estimates(component.points(run[d])) for run in runs), strict=True)
        found[d] = {("width", factor): list(each) for factor, each in zip(widths, by_width, strict=True)}
        for factor in (1 / FACTORS["floor"], FACTORS["floor"]) if whitens(d) else ():
            other = component.refitted(d, fitting[d], component.floor * factor)
            side = other.side(d, reference[d])
            found[d]["floor", factor] = [side.estimates(other.points(run[d]))[0] for run in runs]
    return found


def _variations(real: Real, models: Mapping[str, Model]) -> Iterator[tuple[str, Change, dict[str, list[Estimate]]]]:
    """First the kernel as it is. Then each change, to one descriptor at a time, and to all where that differs."""
    parts, components = _parts(real, models), ranking(real).components

    def varied(changed: list[Descriptor], change: Change) -> dict[str, list[Estimate]]:
        constant, factor = change
        weights = [c.weight * (factor if constant == "weight" and d in changed else 1) for d, c in components.items()]
        chosen = [own[change if d in changed and change in own else UNCHANGED] for d, own in parts.items()]
        runs = (combined(run, weights) for run in zip(*chosen, strict=True))
        return {name: [next(runs) for _ in model.runs] for name, model in models.items()}

    yield "", UNCHANGED, varied([], UNCHANGED)
    for change in ((constant, each) for constant, factor in FACTORS.items() for each in (1 / factor, factor)):
        affected = [d for d in parts if change[0] == "weight" or change in parts[d]]
        for descriptor in affected:
            yield descriptor.name, change, varied([descriptor], change)
        if change[0] != "weight" and len(affected) > 1:
            yield "every descriptor", change, varied(affected, change)


def for_all(real: Real, models: Mapping[str, Model]) -> Findings:
    judge, rows, firsts = Judge(real, models), [], []

    def verdict(runs: Mapping[str, list[Estimate]]) -> str | None:
        return preferred_to_all([winner for _, _, winner, _ in judge.decisions(runs)], len(models))

    for name, change, runs in _variations(real, models) if len(models) > 1 else ():
        scores = pd.Series({model: np.mean([run.mmd2 for run in each]) for model, each in runs.items()}).round(12)
        firsts.append((scores == scores.min()) / (scores == scores.min()).sum())
        rows.append((name, *change, scores.idxmin(), verdict(runs)))
    table = pd.DataFrame(rows, columns=["descriptor", "constant", "factor", "closest", "preferred"], dtype=object)
    # A subsample may be too small to repeat the verdict. Then only a new order counts against it.
    whole = verdict({name: estimates(real, model) for name, model in models.items()})
    judged = table.preferred if rows and table.preferred[0] == whole else table.closest
    table["overturns"] = [whole is not None and each != judged[0] for each in judged]
    largest = max(len(each.graphs) for each in (real.reference, *(run for m in models.values() for run in m.runs)))
    return Findings(
        {"stability": pd.DataFrame(firsts[1:]).mean().to_dict() if rows else dict.fromkeys(models, 1.0)},
        tables={"variations": table[1:].astype({"factor": float, "overturns": bool}).reset_index(drop=True)},
        subsampled={"rank stability": (LIMIT, largest)} if rows else {},
    )
