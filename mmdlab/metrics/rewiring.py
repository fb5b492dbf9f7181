"""What does a score amount to? The share of rewired edges at which real graphs score as badly."""

import numpy as np

from .._utils.randomness import subsample
from ..descriptors.record import features_of
from ..perturbations import damage
from ..selection.algorithm import affordable
from ..selection.ranking import Ranking
from .context import Findings, Model, Real, once
from .power import LADDER
from .ranking import estimates

LIMIT = 1000
LEVELS = np.concatenate(([0], LADDER))


@once
def _curve(real: Real) -> tuple[np.ndarray, dict[str, tuple[int, int]]]:
    """The score at each level, made monotone, and what was subsampled. With no training set, half against half."""
    rng, reference = real.rng("scale"), real.reference.graphs
    if real.train:
        train = real.train.graphs
    else:
        reference, train = (reference[half] for half in np.array_split(rng.permutation(len(reference)), 2))
    ranking = Ranking(real.calibration._kernel, real.features(subsample(reference, LIMIT, rng)))
    spare = affordable(train, rng)
    damaged = (features_of(real.descriptors, damage(spare, "rewire_edges", level, rng)) for level in LEVELS)
    subsampled = {"rewiring scale": (len(spare), len(train)), "rewiring scale's reference": (LIMIT, len(reference))}
    return np.maximum.accumulate([ranking.estimate(features).mmd2 for features in damaged]), subsampled


def _equivalent(scores: np.ndarray, mmd2: float) -> float:
    above = int(np.searchsorted(scores, mmd2))
    if above in (0, len(scores)):
        return np.inf if above else 0.0
    return float(np.interp(mmd2, scores[above - 1 : above + 1], LEVELS[above - 1 : above + 1]))


def for_model(real: Real, model: Model) -> Findings:
    if "rewire_edges" in real.calibration.undetectable:
        return Findings({"rewired": np.nan})
    scores, subsampled = _curve(real)
    mmd2 = float(np.mean([run.mmd2 for run in estimates(real, model)]))
    return Findings({"rewired": _equivalent(scores, mmd2)}, subsampled=subsampled)
