"""Can two sets of features be told apart? One exact p-value over all descriptors and bandwidths."""

from collections.abc import Iterable, Iterator

import numpy as np

from .._utils.randomness import at_most
from ..descriptors.record import Features, size_of, stacked, taken
from ..descriptors.scaling import waves_of
from ..kernels import shifted_kernel
from ..mmd.permutation import N_RESAMPLES, TwoSampleResult, aggregated_test, pvalue
from .ranking import fit_component

TEST_LIMIT = 1000  # graphs a side; the cost grows with its square
KERNELS = (("laplacian", 0.5), ("laplacian", 2.0), ("laplacian", 16.0), ("gaussian", 1.0))


def spacings(pooled: Features) -> Iterator[tuple[np.ndarray, float]]:
    """For each descriptor, the `pairs_of` its distances, and their median."""
    for descriptor, values in pooled.items():
        # Opposite ties cancel in the pooled sets, so directions that seem untied must count too.
        component, distance = fit_component(descriptor, values, untied=1.0)
        yield distance, component.median


def kernels_on(spaced: Iterable[tuple[np.ndarray, float]]) -> Iterator[np.ndarray]:
    """Each of the test's shifted kernels, on such distances."""
    for distance, median in spaced:
        for shape, factor in KERNELS:
            yield shifted_kernel(distance, shape, factor * median)


def detect(x: Features, y: Features, rng: np.random.Generator, n_resamples: int = N_RESAMPLES) -> TwoSampleResult:
    """Scalings and bandwidths come from the pooled sets, so that they do not depend on which side a graph is on."""
    x, y = (taken(side, at_most(size_of(side), TEST_LIMIT, rng)) for side in (x, y))
    return aggregated_test(kernels_on(spacings(stacked(x, y))), size_of(x), size_of(y), n_resamples, rng)


def tie_pvalue(values: np.ndarray, split: int, rng: np.random.Generator) -> float:
    """Are the two halves of a joint descriptor's rows independent? Their covariance, against that of shuffled pairs."""
    u, v = (waves - waves.mean(axis=0) for waves in map(waves_of, np.hsplit(values, [split])))
    null = np.array([np.linalg.norm(rng.permutation(u).T @ v) for _ in range(N_RESAMPLES)])
    return float(pvalue(float(np.linalg.norm(u.T @ v)), null))
