"""Does a sample differ from the reference? One exact p-value over all views and bandwidths."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._utils.errors import check_count
from .._utils.randomness import Seed, at_most, generator, subsample
from ..descriptors.views import Described, Descriptors, Views, rows, stacked
from ..graphs import as_graphs
from ..kernels import shifted_kernel
from ..mmd.inference import N_RESAMPLES, TwoSampleResult, aggregated_test
from ..selection.inputs import admit
from ..selection.ruler import Scale

TEST_LIMIT = 1000  # graphs a side; the cost grows with its square
KERNELS = (("laplacian", 0.5), ("laplacian", 2.0), ("laplacian", 16.0), ("gaussian", 1.0))


def _grams(pooled: Described) -> Iterator[np.ndarray]:
    for name, values in pooled.items():
        scale, distance = Scale.fit(name, values)
        for shape, factor in KERNELS:
            yield shifted_kernel(distance, shape, factor * scale.median)


def compare_described(
    x: Described, y: Described, rng: np.random.Generator, n_resamples: int = N_RESAMPLES
) -> TwoSampleResult:
    x, y = (rows(side, at_most(len(side["degree"]), TEST_LIMIT, rng)) for side in (x, y))
    return aggregated_test(_grams(stacked(x, y)), len(x["degree"]), len(y["degree"]), n_resamples, rng)


def two_sample_test(
    reference: Any,
    samples: Any,
    *,
    descriptors: Descriptors = None,
    labels: bool = True,
    n_resamples: int = N_RESAMPLES,
    rng: Seed = 0,
) -> TwoSampleResult:
    """Test whether two independent sets of graphs come from one distribution.

    Scalings and bandwidths come from the pooled sets, so the permutation p-value is exact; it is at least
    1 / (n_resamples + 1). A set of more than 1,000 graphs is represented by a random 1,000 of them.
    `descriptors` are added to the built-in ones, and `labels=False` ignores node and edge labels.
    """
    check_count("n_resamples", n_resamples)
    source = generator(rng)
    reference = as_graphs(reference, name="reference")
    views = Views.of(reference, labels=labels, custom=descriptors)
    real = admit(reference, "reference", least=2, views=views).graphs
    other = admit(samples, "samples", least=2, real=real, views=views).graphs
    x, y = (subsample(g, TEST_LIMIT, source) for g in (real, other))
    return compare_described(views.describe(x), views.describe(y), source, n_resamples)
