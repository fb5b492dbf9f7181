"""Carrying out a protocol: one MMD² for each of its descriptors."""

from collections.abc import Iterable

import numpy as np

from ..._compiled.kernel_sums import Points
from ..._utils.workers import return_freed_memory
from ...descriptors.record import Descriptor, Measure
from ...descriptors.registry import built_in
from ...graphs import GraphSet
from ...kernels import KERNELS, distances, profiles, stack
from ...mmd.estimator import Estimate, Reference, mmd2_of_sums, range_bandwidths, range_mmd2
from ..distance.kept import KEPT_FROM, Kept, kept_points
from .protocols import Protocol

BATCH = 50_000  # real graphs that are described at a time, and the distinct rows after which no more are


def _side(rows: np.ndarray | Points, measure: Measure) -> Reference:
    shape, metric, _ = KERNELS[measure.kernel]
    return Kept(rows, metric, profiles(shape, [measure.bandwidth]))


def _joined(points: Points, rows: np.ndarray) -> Points:
    """The distinct rows of both, and their counts."""
    both = Points.of(stack([points.rows, rows]))
    weights = np.append(points.counts, np.ones(len(rows)))
    return Points(both.rows, slice(None), np.bincount(both.places, weights))


class Scorer:
    """Scores samples under one protocol. The reference's side of the work is done once."""

    def __init__(self, protocol: Protocol, reference: GraphSet, own: Iterable[Descriptor] = ()) -> None:
        self.protocol, self.reference = protocol, reference
        self.own = {descriptor.name: descriptor for descriptor in (*own, *protocol.descriptors)}
        fixed = [measure for measure in protocol.measures if measure.descriptor not in protocol.pooled]
        held = fixed if len(reference) < KEPT_FROM else []
        self.sides = {measure: _side(self._rows(reference, measure), measure) for measure in held}

    def _descriptor(self, measure: Measure) -> Descriptor:
        return self.own.get(measure.descriptor) or built_in(measure.descriptor)

    def _rows(self, graphs: GraphSet, measure: Measure) -> np.ndarray:
        return self._descriptor(measure).rows(graphs, measure.bins, self.protocol.epsilon)

    def _of_large_reference(self, measure: Measure) -> Reference:
        """Its rows would take gigabytes, so each run reads them from the disk."""
        from ..context import digest_of  # which is slow to import

        descriptor = self._descriptor(measure)
        if not descriptor.built_in:
            return _side(self._rows(self.reference, measure), measure)
        key = digest_of(self.reference), descriptor, measure.bins, self.protocol.epsilon
        batches = (self.reference[start : start + BATCH] for start in range(0, len(self.reference), BATCH))
        return _side(kept_points(lambda: stack([self._rows(batch, measure) for batch in batches]), *key), measure)

    def both_sides(self, samples: GraphSet, measure: Measure) -> tuple[Reference, np.ndarray]:
        if measure.descriptor not in self.protocol.pooled:
            return self.sides.get(measure) or self._of_large_reference(measure), self._rows(samples, measure)
        real, other = np.split(self._rows(GraphSet.join([self.reference, samples]), measure), [len(self.reference)])
        return _side(real, measure), other

    def __call__(self, samples: GraphSet) -> dict[str, float]:
        scores = {}
        for measure in self.protocol.measures:
            side, values = self.both_sides(samples, measure)
            if self.protocol.ranged:
                scores[measure.descriptor] = range_mmd2(
                    side.points.rows[side.points.place], values, [measure.bandwidth]
                )
            else:
                scores[measure.descriptor] = float(side.mmd2(values, unbiased=self.protocol.unbiased)[0])
        return scores

    def of_many(self, graphs: GraphSet, order: np.ndarray) -> tuple[dict[str, float], int]:
        """The biased scores of a set too large to sum over, and the most graphs that an estimated one took, or 0.

        Graphs are taken in this random `order`. Where their rows repeat, all are reached, and the score is exact.
        Otherwise it is the unbiased estimate, if positive, and the floor that a biased one has at the whole set's size.
        """
        scores, used, first = {}, [0], graphs[order[:BATCH]]
        for measure in self.protocol.measures:
            side, values = self.both_sides(first, measure)
            if self.protocol.ranged:
                bandwidths = range_bandwidths(side.points.rows[side.points.place], values, [measure.bandwidth])
                side = Kept(side.points, "euclidean", profiles("gaussian", bandwidths))
            points, fixed = Points.of(values), not (self.protocol.ranged or measure.descriptor in self.protocol.pooled)
            for start in range(BATCH, len(order), BATCH) if fixed else ():
                if len(points.counts) > BATCH:
                    break
                points = _joined(points, self._rows(graphs[order[start : start + BATCH]], measure))
            return_freed_memory()
            (xx, yy, xy), m, n = side.totals(points), side.size, int(points.counts.sum())
            if n < len(order):
                floor = -xx / (m * (m - 1)) / m - yy / (n * (n - 1)) / len(order)
                value = floor + mmd2_of_sums(xx, yy, xy, m, n).clip(0)
                used.append(n)
            else:
                value = mmd2_of_sums(xx, yy, xy, m, n, unbiased=False)
            scores[measure.descriptor] = float(value.max())
        return scores, max(used)

    def estimates(self, samples: GraphSet) -> dict[str, Estimate]:
        """For each descriptor, the unbiased MMD² at its one bandwidth, with what each graph contributes."""
        sides = {measure.descriptor: self.both_sides(samples, measure) for measure in self.protocol.measures}
        return {name: side.estimates(values)[0] for name, (side, values) in sides.items()}

    def grams(self, graphs: GraphSet) -> dict[str, list[np.ndarray]]:
        """For each descriptor, the shifted Gram matrices of these graphs over which its MMD² is the largest."""
        grams = {}
        for measure in self.protocol.measures:
            shape, metric, _ = KERNELS[measure.kernel]
            values, kernels = self._rows(graphs, measure), profiles(shape, [measure.bandwidth])
            if self.protocol.ranged:
                kernels = profiles("gaussian", range_bandwidths(values, values, [measure.bandwidth]))
            grams[measure.descriptor] = list(kernels(distances(values, metric=metric)))
        return grams
