"""The ranking score: unbiased MMD² under one kernel that is fixed before any model is seen.

    k(x, y) = mean over descriptors, and over c in {1, 4, 16, 64}, of exp(−d(x, y) / (c · median d))

A mean of valid kernels is valid. The narrow terms see a loss of diversity; the wide ones keep growing when
a model is far off.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from .._utils.threads import compiled
from ..descriptors.record import Descriptor, Features
from ..descriptors.scaling import Affine
from ..kernels import distances, median_distance, shifted_kernel
from ..mmd.estimator import Estimate, Reference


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
class Component:
    """One descriptor's part of the ranking kernel: a map of its columns, if any, and the median distance after it."""

    affine: Affine | None
    median: float

    def points(self, values: np.ndarray) -> np.ndarray:
        return self.affine(values) if self.affine else values

    def kernel(self, distance: np.ndarray) -> Iterator[np.ndarray]:
        values = shifted_kernel(distance, "laplacian", 64 * self.median)
        _mean_of_four(values.reshape(-1))
        yield values


RankingKernel = dict[str, Component]


def fit_component(descriptor: Descriptor, values: np.ndarray) -> tuple[Component, np.ndarray]:
    """The component for these rows, and the distances between them. Sparse rows are not scaled."""
    affine = descriptor.scaling(values) if descriptor.scaling and isinstance(values, np.ndarray) else None
    distance = distances(affine(values) if affine else values, metric=descriptor.metric)
    if affine:
        distance[distance < 1e-5] = 0  # single-precision noise in a constant feature
    return Component(affine, median_distance(distance)), distance


def fit_kernel(real: Features) -> RankingKernel:
    return {descriptor.name: fit_component(descriptor, values)[0] for descriptor, values in real.items()}


class Ranking:
    """Scores samples against one reference, whose side of the work is done once."""

    def __init__(self, kernel: RankingKernel, reference: Features) -> None:
        self.components = {descriptor: kernel[descriptor.name] for descriptor in reference}
        self.sides = {d: Reference(c.points(reference[d]), d.metric, c.kernel) for d, c in self.components.items()}

    def mean(self, parts: Mapping[Descriptor, np.ndarray]) -> np.ndarray:
        """The ranking kernel's value of anything that is linear in the kernel, from each descriptor's."""
        return np.mean(list(parts.values()), axis=0)

    def parts(self, samples: Features) -> dict[Descriptor, Estimate]:
        return {d: self.sides[d].estimates(self.components[d].points(values))[0] for d, values in samples.items()}

    def combined(self, parts: Mapping[Descriptor, Estimate]) -> Estimate:
        value, *rest = (self.mean(dict(zip(parts, field, strict=True))) for field in zip(*parts.values(), strict=True))
        return Estimate(float(value), *rest)

    def estimate(self, samples: Features) -> Estimate:
        return self.combined(self.parts(samples))

    def own_embedding(self) -> np.ndarray:
        """For each reference graph, its mean kernel value with the others."""
        return self.mean({d: side.own[0] / (side.own.shape[1] - 1) for d, side in self.sides.items()})

    def grams(self, features: Features) -> dict[Descriptor, np.ndarray]:
        """Each descriptor's shifted Gram matrix."""
        return {
            d: next(c.kernel(distances(c.points(features[d]), metric=d.metric))) for d, c in self.components.items()
        }
