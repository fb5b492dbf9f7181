"""The overall score: the calibrated MMD with the samples' flaws counted in.

    overall = MMD² of the samples that are no copies + 2 · wasted² + ¼ · invalid² + ¼ · wrong size²

Each share is the part beyond what a perfect model would have. A wasted sample gives nothing new: it is a copy, a
repeat, or no graph. Each term is an MMD² under a kernel that is 1 for two flawed samples and otherwise 0, so the
relative test applies to their sum. No two sets have an MMD² above 2, so a wasted sample counts as the worst there is.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...mmd.estimator import Estimate
from ...mmd.relative import Side, standard_error
from ..context import Findings, Model, Real, once
from ..distance.calibrated_mmd import estimate_of_some, estimates
from ..samples.novelty import qualities
from ..samples.overlap import chance_overlap
from ..samples.repeats import design_effect, families
from .flaws import disguises, flaws, misfit

WEIGHTS = {"wasted": 2.0, "validity": 0.25, "size": 0.25}
WASTE = ("copying", "uniqueness", "empty")
LEAST_KEPT = 8  # samples that are scored however many are copies


class Marks(NamedTuple):
    """One run's flaws.

    Attributes
    ----------
    kept
        The positions of the samples that the kernel sees.
    excess
        For each flaw, its share beyond a perfect model's.
    flags
        For validity and size, which of the kept samples have the flaw.
    variance
        That of `wasted`.
    """

    kept: np.ndarray
    excess: dict[str, float]
    flags: dict[str, np.ndarray]
    variance: float

    @property
    def wasted(self) -> float:
        return float(1 - np.prod([1 - self.excess[flaw] for flaw in WASTE]))

    def costs(self, weights: Mapping[str, float] = WEIGHTS) -> dict[str, float]:
        """What each flaw adds to the score. Those that waste samples divide their term by their shares."""
        total = sum(self.excess[flaw] for flaw in WASTE) or 1
        waste = {flaw: weights["wasted"] * self.wasted**2 * self.excess[flaw] / total for flaw in WASTE}
        return waste | {flaw: weights[flaw] * self.excess[flaw] ** 2 for flaw in self.flags}

    def thinned(self, chosen: np.ndarray) -> "Marks":
        """For some of the kept samples."""
        return self._replace(kept=self.kept[chosen], flags={flaw: each[chosen] for flaw, each in self.flags.items()})

    def counted_in(self, estimate: Estimate, weights: Mapping[str, float]) -> Estimate:
        """Invalid samples also tend to lie far off, so their flags join each sample's part in the error."""
        marked = sum(weights[flaw] * self.excess[flaw] * flags for flaw, flags in self.flags.items())
        total = estimate.mmd2 + sum(self.costs(weights).values())
        return estimate._replace(mmd2=total, witness=estimate.witness - marked)


def _kept(real: Real, model: Model, run: int) -> np.ndarray:
    """All samples but the copies beyond the real graphs' own share, which would pass for the model's work."""
    copying, found, hidden = flaws(real, model)["copying"], qualities(real, model)[run], disguises(real, model)[run]
    usual = copying.allowed[run] if chance_overlap(real, model) else copying.real
    near, size = np.flatnonzero(found.flags["near_copies"]), len(model.runs[run].graphs)
    surplus = max(round(len(near) - usual * found.total), 0)
    spread = np.linspace(0, len(near), surplus, endpoint=False).astype(int)
    copies = np.concatenate((near[spread], hidden.suspects[: round(hidden.share * size)]))
    return np.delete(np.arange(size), copies[: max(size - LEAST_KEPT, 0)])


def _marks(real: Real, model: Model, run: int) -> Marks:
    found, hidden, kept = flaws(real, model), disguises(real, model)[run], _kept(real, model, run)
    excess = {flaw: float(found[flaw].excess[run]) for flaw in WASTE}
    excess["copying"] += hidden.share
    # These are shares of the kept samples, so that copies do not thin them out.
    share, side = misfit(model.runs[run].graphs.n_nodes[kept], real.reference.graphs.n_nodes)
    excess["size"], flags = max(share - found["size"].allowed[run], 0) * (len(kept) > LEAST_KEPT), {"size": side}
    if "validity" in found:
        flags["validity"] = ~qualities(real, model)[run].flags["valid"][kept]
        excess["validity"] = max(flags["validity"].mean() - found["validity"].allowed[run], 0)
    return Marks(kept, excess, flags, hidden.variance + sum(found[flaw].variance[run] for flaw in WASTE))


@once
def marks(real: Real, model: Model) -> list[Marks]:
    return [_marks(real, model, run) for run in range(len(model.runs))]


def side_of(
    runs: Sequence[Estimate], marked: Sequence[Marks], repeats: float, weights: Mapping[str, float] = WEIGHTS
) -> Side:
    """A model as the relative test takes it, from each run's estimate for its kept samples."""
    waste = sum((2 * weights["wasted"] * each.wasted) ** 2 * each.variance for each in marked) / len(marked) ** 2
    return Side([each.counted_in(run, weights) for run, each in zip(runs, marked, strict=True)], repeats, waste)


@once
def overall(real: Real, model: Model) -> Side:
    """Each run's overall score, with what the relative test needs."""
    marked = marks(real, model)
    runs = [estimate_of_some(real, model, run, each.kept) for run, each in enumerate(marked)]
    kept = [family[each.kept] for family, each in zip(families(real, model), marked, strict=True)]
    return side_of(runs, marked, design_effect(real, np.concatenate(kept)))


def costs(real: Real, model: Model) -> dict[str, float]:
    """The terms of the overall score, as means over runs. What copies took off the distance counts as copying."""
    runs = [each.costs() for each in marks(real, model)]
    found = {flaw: float(np.mean([run[flaw] for run in runs])) for flaw in runs[0]}
    found["distance"] = float(Side(estimates(real, model)).scores.mean())
    found["copying"] += overall(real, model).scores.mean() - sum(found.values())
    return found


def for_model(real: Real, model: Model) -> Findings:
    side = overall(real, model)
    summary = {"overall": side.scores.mean(), "overall_error": standard_error(side)}
    return Findings(summary, runs={"overall": side.scores.tolist()}, settings={"overall_weights": dict(WEIGHTS)})
