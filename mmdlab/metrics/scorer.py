"""Carrying out a protocol: one MMD² for each of its descriptors."""

from collections.abc import Iterable

import numpy as np

from ..descriptors.record import Descriptor, Measure
from ..descriptors.registry import built_in
from ..graphs import GraphSet
from ..kernels import KERNELS, distances
from ..mmd.estimator import Reference, profiles, range_bandwidths, range_mmd2
from .protocols import Protocol


class Scorer:
    """Scores samples under one protocol. The reference's side of the work is done once."""

    def __init__(self, protocol: Protocol, reference: GraphSet, own: Iterable[Descriptor] = ()) -> None:
        self.protocol, self.own = protocol, {descriptor.name: descriptor for descriptor in own}
        self.sides = {}
        for measure in protocol.measures:
            shape, metric, _ = KERNELS[measure.kernel]
            kernel = profiles(shape, [measure.bandwidth])
            self.sides[measure] = Reference(self._rows(reference, measure), metric, kernel)

    def _rows(self, graphs: GraphSet, measure: Measure) -> np.ndarray:
        descriptor = self.own.get(measure.descriptor) or built_in(measure.descriptor)
        return descriptor.rows(graphs, measure.bins, self.protocol.epsilon)

    def __call__(self, samples: GraphSet) -> dict[str, float]:
        scores = {}
        for measure, side in self.sides.items():
            values = self._rows(samples, measure)
            if self.protocol.ranged:
                scores[measure.descriptor] = range_mmd2(side.points, values, [measure.bandwidth])
            else:
                scores[measure.descriptor] = float(side.mmd2(values, unbiased=self.protocol.unbiased)[0])
        return scores

    def grams(self, graphs: GraphSet) -> dict[str, list[np.ndarray]]:
        """For each descriptor, the shifted Gram matrices of these graphs over which its MMD² is the largest."""
        grams = {}
        for measure, side in self.sides.items():
            values, kernels = self._rows(graphs, measure), side.kernels
            if self.protocol.ranged:
                kernels = profiles("gaussian", range_bandwidths(values, values, [measure.bandwidth]))
            grams[measure.descriptor] = list(kernels(distances(values, metric=side.metric)))
        return grams
