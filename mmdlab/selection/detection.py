"""Can two sets of features be told apart? One exact p-value over all descriptors and bandwidths."""

from collections.abc import Iterator

import numpy as np

from .._utils.randomness import at_most
from ..descriptors.record import Features, size_of, stacked, taken
from ..kernels import shifted_kernel
from ..mmd.permutation import N_RESAMPLES, TwoSampleResult, aggregated_test
from .ranking import fit_component

TEST_LIMIT = 1000  # graphs a side; the cost grows with its square
KERNELS = (("laplacian", 0.5), ("laplacian", 2.0), ("laplacian", 16.0), ("gaussian", 1.0))


def grams(pooled: Features) -> Iterator[np.ndarray]:
    """The shifted Gram matrix of each of the test's kernels."""
    for descriptor, values in pooled.items():
        component, distance = fit_component(descriptor, values)
        for shape, factor in KERNELS:
            yield shifted_kernel(distance, shape, factor * component.median)


def detect(x: Features, y: Features, rng: np.random.Generator, n_resamples: int = N_RESAMPLES) -> TwoSampleResult:
    """Scalings and bandwidths come from the pooled sets, so that they do not depend on which side a graph is on."""
    x, y = (taken(side, at_most(size_of(side), TEST_LIMIT, rng)) for side in (x, y))
    return aggregated_test(grams(stacked(x, y)), size_of(x), size_of(y), n_resamples, rng)
