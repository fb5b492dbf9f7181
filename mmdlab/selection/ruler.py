"""The ranking score: unbiased MMD² under one kernel that is fixed before any model is seen.

    k(x, y) = mean over views, and over c in {1, 4, 16, 64}, of exp(−d(x, y) / (c · median d))

A mean of valid kernels is valid. The narrow terms see a loss of diversity; the wide ones keep growing when
a model is far off.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._utils.threads import compiled
from ..descriptors.scaling import Affine
from ..descriptors.views import Described, view
from ..kernels import distances, median_distance, shifted_kernel
from ..mmd.estimator import Reference, kernel_sums, within_mean
from ..mmd.inference import Estimate


@compiled
def _mean_of_four(widest: np.ndarray) -> None:
    """From exp(−t) − 1, in place, the mean of it and of exp(−4t) − 1, exp(−16t) − 1 and exp(−64t) − 1."""
    for i in range(len(widest)):
        term = total = widest[i]
        for _ in range(3):
            term *= 2 + term
            term *= 2 + term
            total += term
        widest[i] = total / 4


@dataclass(frozen=True, eq=False)
class Scale:
    """How one view is measured: an optional map of its columns, and the median distance after it."""

    affine: Affine | None
    median: float

    @classmethod
    def fit(cls, name: str, values: np.ndarray) -> tuple["Scale", np.ndarray]:
        """The scale of these rows, and the distances between them."""
        _, metric, fit = view(name)
        affine = fit(values) if fit else None
        distance = distances(affine(values) if affine else values, metric=metric)
        if affine:
            distance[distance < 1e-5] = 0  # single-precision noise in a constant feature
        return cls(affine, median_distance(distance)), distance

    def points(self, values: np.ndarray) -> np.ndarray:
        return self.affine(values) if self.affine else values

    def kernel(self, distance: np.ndarray) -> Iterator[np.ndarray]:
        values = shifted_kernel(distance, "laplacian", 64 * self.median)
        _mean_of_four(values.reshape(-1))
        yield values


Ruler = dict[str, Scale]


def fit_ruler(described: Described) -> Ruler:
    return {name: Scale.fit(name, values)[0] for name, values in described.items()}


def view_grams(ruler: Ruler, described: Described) -> dict[str, np.ndarray]:
    """Each view's shifted Gram matrix; their mean is the ranking kernel's."""
    return {
        name: next(ruler[name].kernel(distances(ruler[name].points(values), metric=view(name).metric)))
        for name, values in described.items()
    }


class Ranking:
    """Scores samples against one reference, whose side of the work is done once."""

    def __init__(self, ruler: Ruler, reference: Described) -> None:
        self.ruler = ruler
        self.sides = {
            name: Reference(ruler[name].points(values), view(name).metric, ruler[name].kernel)
            for name, values in reference.items()
        }

    @property
    def own_reach(self) -> np.ndarray:
        """For each reference graph, its mean kernel value with the others."""
        return np.mean([side.own[0] / (len(side.points) - 1) for side in self.sides.values()], axis=0)

    def estimate(self, samples: Described) -> tuple[Estimate, dict[str, float]]:
        """The ranking score, and each view's own."""
        parts = {}
        for name, side in self.sides.items():
            points = self.ruler[name].points(samples[name])
            m, n = len(side.points), len(points)
            (own,), _ = kernel_sums(points, None, side.metric, side.kernels)
            (on_reference,), (on_samples,) = kernel_sums(side.points, points, side.metric, side.kernels)
            value = within_mean(side.own.sum(), m, True) + within_mean(own.sum(), n, True) - 2 * on_samples.mean() / m
            parts[name] = Estimate(float(value), on_reference / n, on_samples / m - own / (n - 1))
        value, reach, witness = (np.mean(column, axis=0) for column in zip(*parts.values(), strict=True))
        return Estimate(float(value), reach, witness), {name: part.mmd2 for name, part in parts.items()}
