"""The calibrated MMD: unbiased MMD² under one kernel that is fixed before any model is seen.

    k(x, y) = Σ over descriptors of weight · mean over c in {1, 4, 16, 64} of exp(−d(x, y) / (c · width · median d))

A weighted mean of valid kernels is valid. The narrow terms see a loss of diversity; the wide ones keep growing
when a model is far off. `tuning.py` chooses the weights, the widths and the scaling behind each distance d.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._compiled.distances import pair_distances
from .._compiled.exponential import mean_of_four
from ..descriptors.record import Descriptor, Features
from ..descriptors.scaling import LEAST_SPREAD, UNTIED, Affine, Products, products, whitener
from ..kernels import as_matrix, coordinates, distances, median_distance, shifted_kernel
from ..mmd.estimator import Estimate, Reference


def _ladders(bandwidths: Sequence[float], distance: np.ndarray) -> Iterator[np.ndarray]:
    for bandwidth in bandwidths:
        values = shifted_kernel(distance, "laplacian", 64 * bandwidth)
        mean_of_four(values.reshape(-1))
        yield values


@dataclass(frozen=True, eq=False)
class Component:
    """One descriptor's part of the ranking kernel.

    `affine` maps its columns, if anything does, and `median` is the real graphs' median distance after that.
    Whitening takes no direction to vary by less than `floor`. Weights count relative to one another.
    """

    affine: Affine | Products | None
    median: float
    floor: float = LEAST_SPREAD
    width: float = 1.0
    weight: float = 1.0

    def points(self, values: np.ndarray) -> np.ndarray:
        return self.affine(values) if self.affine else values

    def side(self, descriptor: Descriptor, values: np.ndarray, factors: Sequence[float] = (1,)) -> Reference:
        """These rows as a reference, under the kernel at each of these multiples of its width."""
        bandwidths = [factor * self.width * self.median for factor in factors]
        return Reference(self.points(values), descriptor.metric, partial(_ladders, bandwidths))

    def refitted(self, descriptor: Descriptor, values: np.ndarray, floor: float | None = None) -> "Component":
        """The same choices, on the scale of other rows."""
        fitted, _ = fit_component(descriptor, values, floor or self.floor)
        return replace(fitted, width=self.width, weight=self.weight)


RankingKernel = dict[str, Component]


def whitens(descriptor: Descriptor) -> bool:
    return descriptor.scaling is whitener


def fit_component(
    descriptor: Descriptor, values: np.ndarray, floor: float = LEAST_SPREAD, untied: float = UNTIED
) -> tuple[Component, np.ndarray]:
    """The component for these rows, and the `pairs_of` their distances. Sparse rows are not scaled."""
    scaling = partial(whitener, floor=floor) if whitens(descriptor) else descriptor.scaling
    affine: Affine | Products | None = scaling(values) if scaling and isinstance(values, np.ndarray) else None
    if descriptor.split:
        affine = products(values, descriptor.split, untied)
    (points,) = coordinates(descriptor.metric, as_matrix(affine(values) if affine else values, descriptor.name))
    distance = pair_distances(points, descriptor.metric)
    if affine:
        distance[distance < 1e-5] = 0  # single-precision noise in a constant feature
    return Component(affine, median_distance(distance), floor), distance


def fit_kernel(real: Features) -> RankingKernel:
    """The kernel before any tuning."""
    return {descriptor.name: fit_component(descriptor, values)[0] for descriptor, values in real.items()}


def combined(parts: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """The estimate under a weighted mean of kernels. Every field of one is linear in its kernel."""
    value, *rest = (np.average(field, axis=0, weights=weights) for field in zip(*parts, strict=True))
    return Estimate(float(value), *rest)


class Ranking:
    """Scores samples against one reference, by the descriptors that the kernel has. Its side is done once."""

    def __init__(self, kernel: RankingKernel, reference: Features) -> None:
        self.components = {d: kernel[d.name] for d in reference if d.name in kernel}
        self.sides = {d: component.side(d, reference[d]) for d, component in self.components.items()}

    def mean(self, parts: Mapping[Descriptor, np.ndarray]) -> np.ndarray:
        weights = np.array([self.components[d].weight for d in parts])
        return sum(weight * part for weight, part in zip(weights, parts.values(), strict=True)) / weights.sum()

    def parts(self, samples: Features) -> dict[Descriptor, Estimate]:
        return {d: self.sides[d].estimates(c.points(samples[d]))[0] for d, c in self.components.items() if d in samples}

    def combined(self, parts: Mapping[Descriptor, Estimate]) -> Estimate:
        return combined(list(parts.values()), [self.components[d].weight for d in parts])

    def estimate(self, samples: Features) -> Estimate:
        return self.combined(self.parts(samples))

    def grams(self, features: Features) -> dict[Descriptor, np.ndarray]:
        """Each descriptor's shifted Gram matrix."""
        found = ((d, distances(c.points(features[d]), metric=d.metric)) for d, c in self.components.items())
        return {d: next(iter(self.sides[d].kernels(distance))) for d, distance in found}
