"""A classifier's lower bound on the Jensen-Shannon distance (Krimmel et al., 2026).

For any classifier c, the probability of "reference", on graphs that it was not fitted to,

    distance ≥ √(1 + ½ mean log₂ c(real) + ½ mean log₂(1 − c(sample))).
"""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from .._utils.randomness import at_most
from ..descriptors.record import stacked
from ..descriptors.scaling import standardiser
from .context import Findings, Model, Real

LEAST, MOST = 12, 1000  # graphs a side
SPLITS = 4  # each is used in both directions
COMPONENTS = 15
MOST_ITERATIONS = 200


def _compact(pooled: np.ndarray) -> np.ndarray:
    """Leading principal components, and the distance from the centre, by which a linear model sees lost diversity.

    None of this looks at which side a row is on.
    """
    centred = pooled - pooled.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    leading = centred @ axes[:, -COMPONENTS:] * (variances[-COMPONENTS:] > 1e-10)
    radius = np.linalg.norm(centred, axis=1).round(6)
    features = np.column_stack((leading, np.log(radius + 0.1 * np.median(radius) + 1e-6)))
    return standardiser(features)(features)


def _divergence(features: np.ndarray, fit: np.ndarray, held: np.ndarray) -> float:
    """The bound on the squared distance. Row i is real and row i + len/2 a sample, so every part is balanced."""
    half = len(features) // 2
    model = LogisticRegression(solver="newton-cholesky", max_iter=MOST_ITERATIONS)
    model.fit(features[np.concatenate((fit, fit + half))], np.repeat([1, 0], len(fit)))
    if model.n_iter_.max() >= MOST_ITERATIONS:
        raise ArithmeticError("The classifier for the Jensen-Shannon bound did not converge.")
    margins = np.concatenate((model.decision_function(features[held]), -model.decision_function(features[held + half])))
    return float(1 - np.logaddexp(0, -margins).mean() / np.log(2))


def js_bound(pooled: Sequence[np.ndarray], m: int, rng: np.random.Generator) -> float:
    """From 0 (no classifier does better than chance) to 1 (perfect separation); NaN below 12 graphs a side.

    Each matrix in `pooled` is one descriptor, with the m real rows first. The descriptor is chosen by
    cross-validation inside the fitted half, and the bound is averaged over splits.
    """
    n = len(pooled[0]) - m
    size = min(m, n, MOST)
    if size < LEAST:
        return np.nan
    chosen = np.concatenate((rng.permutation(at_most(m, size, rng)), m + rng.permutation(at_most(n, size, rng))))
    candidates = [_compact(values[chosen]) for values in pooled]
    bounds = []
    for _ in range(SPLITS):
        halves = np.array_split(rng.permutation(size), 2)
        for fit, held in (halves, halves[::-1]):
            a, b = np.array_split(fit, 2)
            best = np.argmax([_divergence(x, a, b) + _divergence(x, b, a) for x in candidates])
            bounds.append(_divergence(candidates[best], fit, held))
    return float(np.sqrt(np.clip(np.mean(bounds), 0, 1)))


def for_model(real: Real, model: Model) -> Findings:
    m, kernel = len(real.reference.graphs), real.calibration._kernel
    both = stacked(*(real.features(each.graphs) for each in (real.reference, *model.runs)))
    points = [
        values.cumsum(axis=1) if descriptor.histogram else kernel[descriptor.name].points(values)
        for descriptor, values in both.items()
        if isinstance(values, np.ndarray)  # sparse rows may have millions of columns
    ]
    subsampled = {"classifier": (min(m, len(points[0]) - m, MOST), max(m, len(points[0]) - m))}
    return Findings({"js_bound": js_bound(points, m, real.rng("classifier"))}, subsampled=subsampled)
