"""O'Bray et al.'s algorithm: choose the descriptor f, kernel k and settings θ whose MMD best tracks a perturbation.

A good measure grows steadily as real graphs G are perturbed, or damaged, more. With perturbations P and levels α:

1. List the candidates (f, k, θ), where θ is a number of bins and a bandwidth: `candidates`.
2. For each P and α, perturb the graphs into P(G, α): `perturbations.damage`.
3. For each candidate, measure d(α) = MMD²(f(G), f(P(G, α)); k, θ): `mmd2_curves`.
4. Correlate the distance with the level, r(P, f, k, θ) = corr(α, d(α)): `correlations`.
5. Choose the candidate with the highest mean of r over the perturbations: `mean_correlation` and `best_of`.

`select.py` runs steps 1 to 4, and `Calibration.best` takes step 5. They depart from the paper in three ways. One half
of the graphs is perturbed and compared with the other half, because a set and its own perturbed copy are not
independent. A perturbation has no vote if the test of `detection.py` misses even its top level (p > 0.005). Near-ties
go to the bandwidth nearest the data's own scale.

References
----------
O'Bray, Horn, Rieck and Borgwardt (2022). Evaluation metrics for graph generative models: problems, pitfalls, and
practical solutions. ICLR. Section 5.1.

Examples
--------
The five steps, for one descriptor and one perturbation:

>>> import numpy as np
>>> import pandas as pd
>>> import mmdlab
>>> from mmdlab.descriptors.registry import BUILT_IN
>>> from mmdlab.selection.obray import LEVELS, best_of, candidates, correlations, halves, mean_correlation, mmd2_curves
>>> degree, rng = BUILT_IN["degree"], np.random.default_rng(0)
>>> graphs = mmdlab.datasets.generate("grid", 40, rng=rng)
>>> tried = dict(candidates(degree, graphs))
>>> kept, spare = halves(graphs, rng)
>>> damaged = [mmdlab.perturb(spare, "remove_edges", level, rng=rng) for level in LEVELS]
>>> r = correlations(mmd2_curves(degree, list(tried), kept, damaged), "pearson")
>>> table = pd.DataFrame({"correlation": mean_correlation([r]), "relative_bandwidth": tried.values()})
>>> print(table.correlation[best_of(table)] > 0.99, table.correlation.min() < 0.9)
True True
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, product

import numpy as np
import pandas as pd

from .._compiled.distances import pair_distances
from ..descriptors.record import Descriptor, Measure, part_of
from ..graphs import GraphSet
from ..kernels import KERNELS, coordinates, median_distance
from ..mmd.estimator import grid_mmd2

LEVELS = np.linspace(0, 0.5, 11).round(2)
RELATIVE_BANDWIDTHS = 2.0 ** np.array([-3, -2, -1, 0, 1, 2, 3, 4, 6, 8, 10])
TIE = 0.002  # correlations closer than this differ by noise alone
VALID = [name for name, kernel in KERNELS.items() if kernel.definite and kernel.shape != "linear"]


def candidates(descriptor: Descriptor, graphs: GraphSet) -> Iterator[tuple[Measure, float]]:
    """Each number of bins with each positive definite kernel and bandwidth, and that bandwidth in median distances.

    `descriptor.candidates` holds its numbers of bins. Total variation and earth mover's distance need a histogram.
    """
    for bins in descriptor.candidates:
        values = descriptor.rows(graphs, bins)
        yield Measure(descriptor.name, bins, "linear", np.nan), np.nan
        for metric, kernels in groupby(VALID, lambda kernel: KERNELS[kernel].metric):
            if metric == "euclidean" or descriptor.histogram:
                # Without its last digits, which vary with the processor and could tip the rounding below.
                median = float(f"{median_distance(pair_distances(coordinates(metric, values)[0], metric)):.9g}")
                for kernel, relative in product(kernels, RELATIVE_BANDWIDTHS):
                    yield Measure(descriptor.name, bins, kernel, float(f"{median * relative:.3g}")), relative


def halves(graphs: GraphSet, rng: np.random.Generator) -> tuple[GraphSet, GraphSet]:
    """A random half to keep as the reference, and a spare half to perturb."""
    kept, spare = np.array_split(rng.permutation(len(graphs)), 2)
    return part_of(graphs, kept), part_of(graphs, spare)


def mmd2_curves(
    descriptor: Descriptor, measures: Sequence[Measure], kept: GraphSet, damaged: Sequence[GraphSet]
) -> np.ndarray:
    """d(α): unbiased MMD² from the kept graphs, with a row a candidate and a column a damaged set.

    `measures` must be grouped by their bins, as `candidates` gives them.
    """
    blocks = []
    for bins in reversed(dict.fromkeys(measure.bins for measure in measures)):  # finer bins can serve coarser ones
        x, *others = (descriptor.rows(graphs, bins) for graphs in (kept, *damaged))
        blocks.append(grid_mmd2(x, others, [(m.kernel, m.bandwidth) for m in measures if m.bins == bins]))
    return np.vstack(blocks[::-1])


def correlations(curves: np.ndarray, method: str) -> np.ndarray:
    """r: each curve's correlation with `LEVELS`, by Pearson's or Spearman's method; 0 if it is flat up to rounding."""
    flat = np.ptp(curves, axis=1) <= 1e-9 * np.abs(curves).max(axis=1) + 1e-18
    if method == "spearman":
        curves = pd.DataFrame(curves).rank(axis=1).to_numpy()
    centred, steps = curves - curves.mean(axis=1, keepdims=True), LEVELS - LEVELS.mean()
    norms = np.linalg.norm(centred, axis=1) * np.linalg.norm(steps)
    return centred @ steps / np.where(flat, np.inf, norms)


def mean_correlation(by_perturbation: Iterable[np.ndarray]) -> np.ndarray | float:
    """Each candidate's mean r over the perturbations that move any candidate. If none does, all tie at 0."""
    felt = [r for r in by_perturbation if r.any()]
    return sum(felt) / max(len(felt), 1)


def best_of(table: pd.DataFrame) -> int:
    """The row with the highest correlation; among near-ties, the bandwidth nearest the data's own scale.

    Very wide kernels all tie with the linear one, which sees only means.
    """
    tied = table[table.correlation >= table.correlation.max() - TIE]
    remoteness = np.log2(tied.relative_bandwidth).abs().fillna(np.inf)
    return int(tied.correlation[remoteness == remoteness.min()].idxmax())
