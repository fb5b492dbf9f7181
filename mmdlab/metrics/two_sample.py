"""Does a sample differ from the reference? One exact p-value over all descriptors and bandwidths."""

from functools import partial
from typing import Any

from .._utils.errors import check_count
from .._utils.randomness import Seed, generator, subsample
from ..descriptors.record import features_of, stacked
from ..descriptors.registry import Given, in_use
from ..graphs import as_graphs
from ..graphs.admission import admit_pair
from ..mmd.permutation import N_RESAMPLES, TwoSampleResult
from ..selection.detection import TEST_LIMIT, detect
from .context import Findings, Model, Real


def two_sample_test(
    reference: Any,
    samples: Any,
    *,
    descriptors: Given = None,
    labels: bool = True,
    attributes: bool = True,
    directed: bool = False,
    weighted: bool = False,
    symmetrize: bool = False,
    n_resamples: int = N_RESAMPLES,
    rng: Seed = 0,
) -> TwoSampleResult:
    """Test whether two independent sets of graphs come from one distribution.

    Scalings and bandwidths come from the pooled sets, so the permutation p-value is exact; it is at least
    1 / (n_resamples + 1). A set of more than 1,000 graphs is represented by a random 1,000 of them.
    `descriptors` are added to the built-in ones. The options from `labels` to `symmetrize` are those of `Evaluator`.
    """
    check_count("n_resamples", n_resamples)
    source = generator(rng)
    read = partial(as_graphs, directed=directed, weighted=weighted, symmetrize=symmetrize)
    reference, samples = read(reference, name="reference"), read(samples, name="samples")
    real, other = admit_pair(reference, samples, least=2, labels=labels, attributes=attributes)
    records = in_use(real, descriptors)
    x, y = (features_of(records, subsample(graphs, TEST_LIMIT, source)) for graphs in (real, other))
    return detect(x, y, source, n_resamples)


def for_model(real: Real, model: Model) -> Findings:
    reference, samples = real.reference.graphs, stacked(*(real.features(run.graphs) for run in model.runs))
    return Findings(
        {"pvalue": detect(real.features(reference), samples, real.rng("test")).pvalue},
        subsampled={"two-sample test": (TEST_LIMIT, max(len(reference), len(model.pooled.graphs)))},
    )
