"""Carrying out a protocol: one MMD² for each of its descriptors."""

import numpy as np

from ..descriptors import histograms
from ..descriptors.spectrum import spectral_counts
from ..graphs import GraphSet
from ..kernels import KERNELS, distances
from ..mmd.estimator import Reference, profiles, range_bandwidths, range_mmd2
from .protocols import Measure, Protocol


def features(graphs: GraphSet, descriptor: str, bins: int | None, epsilon: float = 0.0) -> np.ndarray:
    """A built-in descriptor of graphs that all have nodes."""
    if descriptor == "orbit":
        return histograms.orbit(graphs)
    if bins is None:
        return histograms.shares(histograms.degree_counts(graphs), epsilon)
    if descriptor == "spectral":  # SPECTRE normalises this one twice
        return histograms.shares(spectral_counts(graphs, bins)) / (1 + epsilon)
    count = histograms.clustering_counts if descriptor == "clustering" else histograms.wavelet_counts
    return histograms.shares(count(graphs, bins), epsilon)


class Scorer:
    """Scores samples under one protocol. The reference's side of the work is done once."""

    def __init__(self, protocol: Protocol, reference: GraphSet) -> None:
        self.protocol = protocol
        self.sides = {}
        for measure in protocol.measures:
            shape, metric, _ = KERNELS[measure.kernel]
            kernel = profiles(shape, [measure.bandwidth])
            self.sides[measure] = Reference(self._features(reference, measure), metric, kernel)

    def _features(self, graphs: GraphSet, measure: Measure) -> np.ndarray:
        return features(graphs, measure.descriptor, measure.bins, self.protocol.epsilon)

    def __call__(self, samples: GraphSet) -> dict[str, float]:
        scores = {}
        for measure, side in self.sides.items():
            values = self._features(samples, measure)
            if self.protocol.ranged:
                scores[measure.descriptor] = range_mmd2(side.points, values, [measure.bandwidth])
            else:
                scores[measure.descriptor] = float(side.mmd2(values, unbiased=self.protocol.unbiased)[0])
        return scores

    def grams(self, graphs: GraphSet) -> dict[str, list[np.ndarray]]:
        """For each descriptor, the shifted Gram matrices of these graphs over which its MMD² is the largest."""
        grams = {}
        for measure, side in self.sides.items():
            values, kernels = self._features(graphs, measure), side.kernels
            if self.protocol.ranged:
                kernels = profiles("gaussian", range_bandwidths(values, values, [measure.bandwidth]))
            grams[measure.descriptor] = list(kernels(distances(values, metric=side.metric)))
        return grams
